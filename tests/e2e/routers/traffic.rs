//! Real requests through Traefik.

use super::*;

#[tokio::test]
async fn a_step_splits_a_thousand_requests_and_a_header_reaches_the_canary() {
    let world = World::new("split").await;
    let _controller = world.controller().start().await;
    let steps = json!([{"setWeight": 20}, header_step("testers"), {"pause": {}}]);
    world.deploy(&with_managed_routes(App::gateway("app").steps(steps), &["testers"])).await;
    update_until_paused(&world, "app", 2).await;

    let (everyone, testers) = (world.gateway("app"), world.gateway("app").header("x-tester", "yes"));
    testers.until_share("v2", 1.0).await;
    let tally = everyone.sample(1000).await;
    assert!(tally.failures.is_empty() && (tally.share("v2") - 0.2).abs() <= 0.03, "{tally:?}");

    world.abort("app").await;
    testers.until_share("v1", 1.0).await;
    everyone.until_share("v1", 1.0).await;
}

#[tokio::test]
async fn a_grpc_route_splits_calls_and_takes_a_header_rule() {
    let world = World::new("grpc").await;
    let _controller = world.controller().start().await;
    let steps = json!([{"setWeight": 40}, header_step("testers"), {"pause": {}}]);
    let app = with_managed_routes(App::gateway("app").steps(steps), &["testers"]);
    let mut app = with_config(app, json!({"httpRoute": null, "grpcRoute": "app"}));
    let everyone = world.gateway("app").path("/shop.Cart/Add");
    let route = companion(&mut app, "HTTPRoute");
    route["kind"] = json!("GRPCRoute");
    route["spec"]["hostnames"] = json!([everyone.host]);
    world.deploy(&app).await;
    update_until_paused(&world, "app", 2).await;

    for (gateway, share) in [(everyone.clone().header("x-tester", "yes"), 1.0), (everyone, 0.4)] {
        let holds = || async {
            let mut tally = Tally::default();
            for _ in 0..50 {
                tally.add(gateway.grpc().await);
            }
            (tally.failures.is_empty() && (tally.share("v2") - share).abs() <= 0.03).then_some(())
        };
        eventually(&format!("the canary to answer {share} of the calls"), holds).await;
    }
}

/// Traefik accepts a `RequestMirror` filter and then answers 500.
#[tokio::test]
async fn a_mirror_step_is_held_on_a_gateway_that_cannot_mirror_and_the_split_goes_on() {
    let world = World::new("no-mirror").await;
    let _controller = world.controller().start().await;
    let steps = json!([{"setWeight": 20}, mirror_step("shadow"), {"pause": {}}]);
    world.deploy(&with_managed_routes(App::gateway("app").steps(steps), &["shadow"])).await;
    world.until("HTTPRoute/app", "to be reported on", |route| !items(&route["status"]["parents"]).is_empty()).await;
    world.set_image("app", "app:v2").await;

    let rollout = until_waiting_for(&world, "app", "does not list HTTPRouteRequestMirror").await;
    assert_eq!(rollout["status"]["currentStepIndex"], 1);
    assert_eq!(items(&world.get("HTTPRoute/app").await["spec"]["rules"]).len(), 1);
    world.gateway("app").until_share("v2", 0.2).await;
}
