//! The bundled plugins on a real API server, and for Gateway API behind a real gateway.

mod both;
mod connection;
mod discovery;
mod istio;
mod namespaces;
mod neighbours;
mod routes;
mod traffic;
mod verification;

use rollweir_tests::*;

const GATEWAY_API: &str = "argoproj-labs/gatewayAPI";
const IN_PROGRESS: &str = "rollouts.argoproj.io/gatewayapi-canary";

/// For tests that send no traffic, and so need no time for it to settle or drain.
pub fn hasty(world: &World) -> Launcher<'_> {
    world.controller().config("traffic: {settle: 100ms, drain: 100ms}")
}

fn unserved(name: &str) -> App {
    App::gateway(name).unserved().replicas(2)
}

pub fn pause_at(weight: u32) -> Value {
    json!([{"setWeight": weight}, {"pause": {}}])
}

fn with_config(app: App, config: Value) -> App {
    app.strategy(json!({"trafficRouting": {"plugins": {GATEWAY_API: config}}}))
}

pub fn with_managed_routes(app: App, names: &[&str]) -> App {
    let routes = Vec::from_iter(names.iter().map(|name| json!({"name": name})));
    app.strategy(json!({"trafficRouting": {"managedRoutes": routes}}))
}

pub fn header_step(name: &str) -> Value {
    json!({"setHeaderRoute": {"name": name, "match": [{"headerName": "x-tester", "headerValue": {"exact": "yes"}}]}})
}

fn mirror_step(name: &str) -> Value {
    json!({"setMirrorRoute": {"name": name, "percentage": 35, "match": [{"method": {"exact": "GET"}, "path": {"prefix": "/"}}]}})
}

fn companion<'a>(app: &'a mut App, kind: &str) -> &'a mut Value {
    app.companions.iter_mut().find(|object| object["kind"] == kind).unwrap()
}

/// What a user would find changed.
fn users_part(object: &Value) -> [&Value; 3] {
    [&object["spec"], &object["metadata"]["labels"], &object["metadata"]["annotations"]]
}

fn managers(object: &Value) -> Vec<&str> {
    items(&object["metadata"]["managedFields"]).iter().filter_map(|entry| entry["manager"].as_str()).collect()
}

pub async fn update_until_paused(world: &World, rollout: &str, step: u32) {
    world.set_image(rollout, "app:v2").await;
    world.until_paused_at(rollout, step).await;
}

pub async fn until_waiting_for(world: &World, rollout: &str, cause: &str) -> Value {
    let names_it = |it: &Value| condition(it, "Waiting")["message"].as_str().is_some_and(|text| text.contains(cause));
    world.until_rollout(rollout, &format!("to wait because {cause}"), names_it).await
}

/// The plugins' requests as `verb resource name`, without the lists and watches that fill their caches.
pub fn plugin_requests(audit: &mut AuditLog) -> Vec<String> {
    let requests = audit.requests().or_fail().into_iter();
    let requests =
        requests.filter(|it| it.process.starts_with("rollweir-plugin") && !matches!(&*it.verb, "list" | "watch"));
    requests.map(|it| format!("{} {} {}", it.verb, it.resource, it.name)).collect()
}
