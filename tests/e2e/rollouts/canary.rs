//! The main job, and the user's commands, through each kind of routing.

use rollweir_tests::{App, Value, World, canary_weight, condition, json};

use super::{HASH, hasty_controller, two_steps, until_sizes};

async fn obeys_every_command(app: App, route: &str) -> (World, Value) {
    let world = World::new("commands").await;
    let _controller = hasty_controller(&world).await;
    let weight = async || canary_weight(&world.get(route).await);
    world.deploy(&app.steps(two_steps()).strategy(json!({"abortScaleDownDelaySeconds": 1}))).await;

    world.set_image("app", "app:v2").await;
    world.until_paused_at("app", 1).await;
    assert_eq!(weight().await, 20);
    until_sizes(&world, &[("app:v1", 5), ("app:v2", 1)]).await;

    world.promote("app").await;
    world.until_paused_at("app", 3).await;
    assert_eq!(weight().await, 60);

    world.abort("app").await;
    until_sizes(&world, &[("app:v1", 5)]).await;
    assert_eq!(weight().await, 0);
    let aborted = world.until_phase("app", "Degraded").await;
    assert_eq!(condition(&aborted, "Progressing")["reason"], "RolloutAborted");

    world.retry("app").await;
    world.until_paused_at("app", 1).await;
    world.set_image("app", "app:v3").await;
    until_sizes(&world, &[("app:v1", 5), ("app:v3", 1)]).await;
    world.until_paused_at("app", 1).await;
    assert_eq!(weight().await, 20);

    world.promote_full("app").await;
    let finished = world.until_finished("app").await;
    until_sizes(&world, &[("app:v3", 5)]).await;
    assert_eq!(weight().await, 0);
    (world, finished["status"]["stableRS"].clone())
}

async fn assert_services_select(world: &World, hash: &Value) {
    for service in ["Service/app-stable", "Service/app-canary"] {
        assert_eq!(world.get(service).await["spec"]["selector"][HASH], *hash);
    }
}

#[tokio::test]
async fn an_http_route_canary_obeys_every_command() {
    let (world, hash) = obeys_every_command(App::gateway("app").unserved(), "HTTPRoute/app").await;
    assert_services_select(&world, &hash).await;
}

#[tokio::test]
async fn an_istio_host_canary_obeys_every_command() {
    let (world, hash) = obeys_every_command(App::istio_host("app"), "VirtualService/app").await;
    assert_services_select(&world, &hash).await;
}

#[tokio::test]
async fn an_istio_subset_canary_obeys_every_command() {
    let (world, hash) = obeys_every_command(App::istio_subset("app"), "VirtualService/app").await;
    let subsets = &world.get("DestinationRule/app").await["spec"]["subsets"];
    assert_eq!([&subsets[0]["labels"][HASH], &subsets[1]["labels"][HASH]], [&hash, &hash]);
}

#[tokio::test]
async fn a_pod_template_reaches_its_replica_set_whole() {
    let world = World::new("template").await;
    let _controller = hasty_controller(&world).await;
    let pod = json!({
        "hostUsers": false,
        "securityContext": {"supplementalGroupsPolicy": "Strict", "appArmorProfile": {"type": "RuntimeDefault"}},
        "initContainers": [{"name": "sidecar", "image": "proxy:v1", "restartPolicy": "Always"}],
        "topologySpreadConstraints":
            [{"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "ScheduleAnyway", "nodeTaintsPolicy": "Honor"}],
    });
    world.deploy(&App::plain("app").replicas(0).spec(json!({"template": {"spec": pod}}))).await;

    let written = world.list("ReplicaSet").await.remove(0)["spec"]["template"]["spec"].take();
    for field in ["hostUsers", "securityContext", "topologySpreadConstraints"] {
        assert_eq!(written[field], pod[field]);
    }
    assert_eq!(written["initContainers"][0]["restartPolicy"], "Always");
}

#[tokio::test]
async fn milestones_are_recorded_as_events_from_argo_s_source() {
    let world = World::new("events").await;
    let _controller = hasty_controller(&world).await;
    world.deploy(&App::plain("app").replicas(1).steps(json!([{"pause": {}}]))).await;
    world.set_image("app", "app:v2").await;
    world.until_paused_at("app", 0).await;
    world.abort("app").await;

    let has = |events: &[&Value], kind: &str, reason: &str| {
        events.iter().any(|event| {
            event["type"] == kind && event["reason"] == reason && event["source"]["component"] == "rollouts-controller"
        })
    };
    let recorded =
        |events: &[&Value]| has(events, "Normal", "RolloutPaused") && has(events, "Warning", "RolloutAborted");
    world.until_list("Event?fieldSelector=involvedObject.kind=Rollout", "a pause and an abort", recorded).await;
}
