//! The plugin in plugins/examples/nginx, which must have been built into the folder of the other binaries.

use rollweir_tests::{App, SERVICE_PORT, Value, World, binary, json};

use super::{Checked, fixture_of};

const PLUGIN: &str = "rollweir-plugin-nginx";
const CANARY: &str = "Ingress/app-app-canary";

#[tokio::test]
#[ignore = "needs the example built with Go"]
async fn it_passes_the_check() {
    let world = World::new("nginx-check").await;
    Checked::run(&world, &fixture_of("examples/nginx"), &["--", PLUGIN]).await.assert_passed();
}

fn path_to(path: &str, service: &str) -> Value {
    json!({"path": path, "pathType": "Prefix", "backend": {"service": {"name": service, "port": {"number": SERVICE_PORT}}}})
}

async fn until_weight(world: &World, weight: &str) -> Value {
    let has_it = |it: &Value| it["metadata"]["annotations"]["nginx.ingress.kubernetes.io/canary-weight"] == weight;
    world.until(CANARY, &format!("to have the weight {weight}"), has_it).await
}

#[tokio::test]
#[ignore = "needs the example built with Go"]
async fn it_completes_a_canary() {
    let world = World::new("nginx").await;
    let plugin = json!({"name": "nginx", "command": [binary(PLUGIN)]});
    let _controller = world.controller().config(&json!({"plugins": [plugin]}).to_string()).start().await;
    let mut app = App::gateway("app").replicas(2).steps(json!([{"setWeight": 30}, {"pause": {}}]));
    app.rollout["spec"]["strategy"]["canary"]["trafficRouting"] = json!({"nginx": {"stableIngress": "app"}});
    app.companions.retain(|object| object["kind"] == "Service");
    let rule = json!({"host": "app.test", "http": {"paths": [path_to("/", "app-stable"), path_to("/docs", "docs")]}});
    app.companions.push(json!({"kind": "Ingress", "metadata": {"name": "app"}, "spec": {"rules": [rule]}}));
    world.deploy(&app).await;

    world.set_image("app", "app:v2").await;
    world.until_paused_at("app", 1).await;
    let canary = until_weight(&world, "30").await;
    assert_eq!(canary["spec"]["rules"], json!([{"host": "app.test", "http": {"paths": [path_to("/", "app-canary")]}}]));

    world.promote("app").await;
    world.until_finished("app").await;
    until_weight(&world, "0").await;
    assert_eq!(world.get("Ingress/app").await["metadata"]["generation"], 1);

    world
        .patch_spec("app", json!({"strategy": {"canary": {"trafficRouting": null, "scaleDownDelaySeconds": null}}}))
        .await;
    world.until_gone(CANARY).await;
}
