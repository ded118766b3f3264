//! A route's status, written by the test in a gateway's place.

use super::*;

fn holds(kind: &str, status: &str, generation: &Value) -> Value {
    json!({
        "type": kind, "status": status, "reason": "Reason", "message": "",
        "observedGeneration": generation, "lastTransitionTime": "2026-01-01T00:00:00Z",
    })
}

/// Reports on the route as it now is, beside what a replaced controller has left behind.
async fn report(world: &World, programmed: &str) {
    let route = world.get("HTTPRoute/app").await;
    let (parent, generation) = (&route["spec"]["parentRefs"][0], &route["metadata"]["generation"]);
    let conditions = [holds("Accepted", "True", generation), holds("Programmed", programmed, generation)];
    let reports = json!([
        {"parentRef": parent, "controllerName": "example.com/former", "conditions": [holds("Accepted", "True", &json!(1))]},
        {"parentRef": parent, "controllerName": "example.com/test", "conditions": conditions},
    ]);
    world.patch("HTTPRoute/app/status", json!({"status": {"parents": reports}})).await;
}

#[tokio::test]
async fn a_step_waits_until_the_parent_has_accepted_this_generation() {
    let world = World::new("verification").await;
    let _controller = hasty(&world).start().await;
    world.deploy(&unserved("app").steps(pause_at(50))).await;
    report(&world, "True").await;
    world.set_image("app", "app:v2").await;

    let rollout = until_waiting_for(&world, "app", "waits for Gateway absent to accept its latest generation").await;
    assert_eq!(rollout["status"]["currentStepIndex"], 0);
    assert_eq!(canary_weight(&world.get("HTTPRoute/app").await), 50);
    report(&world, "True").await;
    assert_eq!(world.until_paused_at("app", 1).await["status"]["canary"]["weights"]["verified"], true);
}

#[tokio::test]
async fn an_unprogrammed_route_holds_a_step_and_no_abort_and_can_be_left_unverified() {
    let world = World::new("unprogrammed").await;
    let _controller = hasty(&world).start().await;
    world.deploy(&unserved("app").steps(pause_at(50)).strategy(json!({"abortScaleDownDelaySeconds": 1}))).await;
    report(&world, "True").await;
    world.set_image("app", "app:v2").await;
    world.until("HTTPRoute/app", "to be split", |route| canary_weight(route) == 50).await;
    report(&world, "False").await;
    until_waiting_for(&world, "app", "is not Programmed by Gateway absent").await;

    world.abort("app").await;
    world.until("HTTPRoute/app", "to leave the canary", |route| canary_weight(route) == 0).await;
    report(&world, "False").await;
    world.until_rollout("app", "to lose its canary pods", |rollout| rollout["status"]["replicas"] == 2).await;

    world.patch("HTTPRoute/app", json!({"metadata": {"annotations": {"rollweir.io/verify": "false"}}})).await;
    world.retry("app").await;
    assert_ne!(world.until_paused_at("app", 1).await["status"]["canary"]["weights"]["verified"], true);
}
