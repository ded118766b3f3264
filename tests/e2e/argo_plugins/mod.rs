//! Plugins built on Argo's own module, behind the bridge and the proxy. `tests/argo-plugin/build.sh` builds them.

mod budget;
mod faults;
mod metrics_and_steps;
mod traffic;

use rollweir_tests::{App, Launcher, Value, World, binary, eventually, json};

const NEW: &str = "argo-plugin-v1.10.0";
const OLD: &str = "argo-plugin-v1.6.6";
const NAME: &str = "test/echo";

/// The entry of a plugin that records its calls.
fn entry(world: &World, program: &str, arguments: &[&str]) -> Value {
    let command = [binary(program).display().to_string(), calls_flag(world)];
    let command = Vec::from_iter(command.into_iter().chain(arguments.iter().map(|it| (*it).to_owned())));
    json!({"name": NAME, "protocol": "argo", "command": command})
}

fn calls_flag(world: &World) -> String {
    format!("-calls={}", world.folder().join("calls").display())
}

fn controller<'a>(world: &'a World, plugins: &[Value]) -> Launcher<'a> {
    world
        .controller()
        .config(&json!({"traffic": {"settle": "100ms", "drain": "100ms"}, "plugins": plugins}).to_string())
}

fn calls(world: &World, method: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(world.folder().join("calls")).unwrap_or_default();
    let all = text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    all.filter(|call| call["method"] == method).collect()
}

async fn called(world: &World, method: &str) -> Value {
    eventually(method, || async { calls(world, method).pop() }).await
}

/// Its route is the ConfigMap of its name.
fn routed(name: &str, mut config: Value) -> App {
    let mut app = App::gateway(name).replicas(2).steps(json!([{"setWeight": 30}, {"pause": {}}]));
    config["configMap"] = name.into();
    app.rollout["spec"]["strategy"]["canary"]["trafficRouting"] = json!({"plugins": {NAME: config}});
    app.companions.retain(|object| object["kind"] == "Service");
    app.companions.push(json!({"kind": "ConfigMap", "metadata": {"name": name}}));
    app
}

async fn until_weight(world: &World, name: &str, weight: &str) {
    world.until(&format!("ConfigMap/{name}"), &format!("to hold {weight}"), |it| it["data"]["weight"] == weight).await;
}

/// The paths at which `sent` has a value that `echoed` lacks. Gob loses zeros and quantities, under Argo too.
fn lost(sent: &Value, echoed: &Value, path: &str) -> Vec<String> {
    match sent {
        _ if path.ends_with("/managedFields") || path.ends_with("/limits") => Vec::new(),
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, it)| lost(it, &echoed[key], &format!("{path}/{key}"))).collect()
        }
        Value::Array(items) => {
            items.iter().enumerate().flat_map(|(at, it)| lost(it, &echoed[at], &format!("{path}/{at}"))).collect()
        }
        _ if sent == echoed || (echoed.is_null() && [json!(0), json!(false), json!("")].contains(sent)) => Vec::new(),
        _ => vec![format!("{path}: {sent} became {echoed}")],
    }
}
