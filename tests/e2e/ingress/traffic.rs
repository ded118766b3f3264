//! Real requests through Traefik, which reads NGINX's annotations.

use super::*;

#[tokio::test]
async fn a_header_a_fine_weight_and_a_new_host_all_reach_the_canary() {
    let world = World::new("nginx-traffic").await;
    let (_controller, ingress) = tokio::join!(world.controller().start(), world.ingress_controller());
    let testers = json!({"headerName": "x-tester", "headerValue": {"prefix": "qa team."}});
    let steps = json!([{"setWeight": 200}, {"setHeaderRoute": {"name": "testers", "match": [testers]}}, {"pause": {}}]);
    let app = Nginx.app("app").replicas(2).steps(steps).strategy(json!({"trafficRouting": {"maxTrafficWeight": 1000}}));
    world.deploy(&with_managed_routes(app, &["testers"])).await;
    update_until_paused(&world, "app", 2).await;
    ingress.host_of("app").header("x-tester", "qa team.eu").until_share("v2", 1.0).await;
    ingress.host_of("app").header("x-tester", "qa teams").until_share("v2", 0.2).await;

    world.patch("Ingress/app", json!([{"op": "replace", "path": "/spec/rules/0/host", "value": "renamed.test"}])).await;
    ingress.host_of("renamed").until_share("v2", 0.2).await;
    world.abort("app").await;
    ingress.host_of("renamed").header("x-tester", "qa team.eu").until_share("v2", 0.0).await;
}

/// The manual's recipe, in the middle of a release.
#[tokio::test]
async fn a_rollout_moves_from_nginx_to_gateway_api_in_place_and_drops_nothing() {
    let world = World::new("moving").await;
    let (_controller, ingress) = tokio::join!(world.controller().start(), world.ingress_controller());
    let steps = json!([{"setWeight": 20}, {"pause": {}}, {"setWeight": 60}, {"pause": {}}]);
    world
        .deploy(&Nginx.app("app").steps(steps).strategy(json!({"scaleDownDelaySeconds": 3})).pod_delays(1.0, 1.0))
        .await;
    let (old, new) = (ingress.host_of("app"), world.gateway("app"));
    old.until_share("v1", 1.0).await;
    let on_old = old.steady();
    update_until_paused(&world, "app", 1).await;
    old.until_share("v2", 0.2).await;

    let moved = App::gateway("app");
    let routing = |routing: &Value| json!({"strategy": {"canary": {"trafficRouting": routing}}});
    world.create(moved.objects(&world.namespace).remove(2)).await;
    world.patch_spec("app", routing(&moved.rollout["spec"]["strategy"]["canary"]["trafficRouting"])).await;
    new.until_share("v2", 0.2).await;
    let on_new = new.steady();
    world.promote("app").await;
    world.until_paused_at("app", 3).await;
    assert_eq!(canary_weight(&world.get("HTTPRoute/app").await), 60);
    assert_eq!(Nginx.canary_weight(&[&world.get("Ingress/app-app-canary").await]), 60);
    on_old.assert_none_failed("a step on both routers");

    world.patch_spec("app", routing(&json!({"nginx": null}))).await;
    world.until_gone("Ingress/app-app-canary").await;
    world.promote("app").await;
    world.until_finished("app").await;
    tokio::join!(old.until_share("v2", 1.0), new.until_share("v2", 1.0));
    on_old.assert_none_failed("the rest of the release, on the router that was left");
    assert!(on_new.assert_none_failed("the move").share("v2") > 0.0);
    assert_eq!(world.list("ReplicaSet").await.len(), 2);
}
