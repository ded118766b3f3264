//! A Rollout that cannot be served says why in its status, and stops no other.

use rollweir_tests::{App, Value, World, condition, json};

use super::hasty_controller;

async fn until_invalid(world: &World, name: &str) -> String {
    let is_invalid = |it: &Value| it["status"]["phase"] == "Degraded" && !condition(it, "InvalidSpec").is_null();
    let rollout = world.until_rollout(name, "to be invalid", is_invalid).await;
    condition(&rollout, "InvalidSpec")["message"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn what_we_lack_is_refused_by_name_and_creates_nothing() {
    let world = World::new("lacking").await;
    let _controller = hasty_controller(&world).await;
    let routed = |name, routing| App::istio_host(name).strategy(json!({"trafficRouting": routing}));
    let refused = [
        (
            routed("router", json!({"istio": null, "plugins": {"acme/router": {}}})),
            "trafficRouting.plugins.acme/router",
        ),
        (routed("mesh", json!({"istio": null, "appMesh": {}})), "trafficRouting.appMesh: AWS shut App Mesh down"),
        (App::plain("step").steps(json!([{"plugin": {"name": "acme/step"}}])), "steps[0].plugin"),
        (App::plain("service").strategy(json!({"stableService": "absent"})), "stableService"),
    ];
    for (app, field) in refused {
        world.create_app(&app).await;
        let message = until_invalid(&world, &app.name).await;
        assert!(message.contains(field), "{message}");
    }
    world.deploy(&App::plain("sound").replicas(1)).await;
    assert_eq!(world.list("ReplicaSet").await.len(), 1);
}

#[tokio::test]
async fn a_bad_pod_template_gets_the_server_s_own_words_until_it_is_mended() {
    let world = World::new("bad-template").await;
    let _controller = hasty_controller(&world).await;
    let containers = |name: &str| json!({"template": {"spec": {"containers": [{"name": name, "image": "app:v1"}]}}});
    world.create_app(&App::plain("app").replicas(1).spec(containers("Not_A_Name"))).await;
    let message = until_invalid(&world, "app").await;
    assert!(message.contains("spec.template.spec.containers[0].name") && message.contains("RFC 1123"), "{message}");

    world.patch_spec("app", containers("app")).await;
    assert!(condition(&world.until_promoted("app").await, "InvalidSpec").is_null());
}
