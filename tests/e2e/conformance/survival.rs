//! A plugin that fails the check harms no Rollout but its own.

use rollweir_tests::{App, Value, World, condition, json};

const STUCK: [(&str, &str); 3] =
    [("hang", "does not answer"), ("mute", "plugin test/mute"), ("wrong-version", "protocol version 99")];
const WORKING: [&str; 4] = ["none", "overspend", "stale-sequence", "flood"];

async fn create_app_routed_by(world: &World, fault: &str) {
    let mut app = App::gateway(fault).replicas(1).steps(json!([{"setWeight": 50}]));
    app.companions.retain(|object| object["kind"] == "Service");
    app.companions.push(json!({"kind": "ConfigMap", "metadata": {"name": fault}}));
    let routing = json!({"plugins": {format!("test/{fault}"): {"configMap": fault}}});
    app.rollout["spec"]["strategy"]["canary"]["trafficRouting"] = routing;
    world.create_app(&app).await;
}

#[tokio::test]
async fn the_controller_serves_on_beside_every_faulty_plugin() {
    let world = World::new("survival").await;
    let mut plugins = Vec::new();
    for fault in STUCK.map(|(fault, _)| fault).into_iter().chain(WORKING) {
        create_app_routed_by(&world, fault).await;
        let budget = json!({"mode": "reserved", "maxQps": 5, "burst": 2});
        plugins.push(
            json!({"name": format!("test/{fault}"), "command": ["rollweir-test-plugin", fault], "budget": budget}),
        );
    }
    let config =
        json!({"budget": {"qps": 100, "burst": 100}, "traffic": {"settle": "0s", "drain": "0s"}, "plugins": plugins});
    let controller = world.controller().config(&config.to_string()).start().await;

    for (fault, cause) in STUCK {
        let names_it =
            |it: &Value| condition(it, "Waiting")["message"].as_str().is_some_and(|text| text.contains(cause));
        world.until(&format!("Rollout/{fault}"), &format!("to say {cause:?}"), names_it).await;
    }
    for fault in WORKING {
        world.until_promoted(fault).await;
        world.set_image(fault, "app:v2").await;
    }
    for fault in WORKING {
        world.until_promoted(fault).await;
    }
    controller.until_logged("floods its output").await;
    controller.until_ready().await;
}
