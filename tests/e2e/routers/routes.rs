//! Gateway API routes as objects: writes, verification, drift and sharing.

use super::*;

#[tokio::test]
async fn each_change_to_each_kind_of_route_costs_one_write_and_no_read() {
    let world = World::new("route-kinds").await;
    let _controller = hasty(&world).start().await;
    let config = json!({"grpcRoutes": [{"name": "app"}], "tcpRouteSelector": {"matchLabels": {"pick": "me"}}, "tlsRoute": "app"});
    let mut app = with_config(unserved("app").steps(pause_at(250)), config);
    app = app.strategy(json!({"trafficRouting": {"maxTrafficWeight": 1000}}));
    let route = companion(&mut app, "HTTPRoute");
    route["spec"]["rules"][0]["backendRefs"][0]["weight"] = json!(1000);
    let spec = route["spec"].clone();
    for kind in ["GRPCRoute", "TCPRoute", "TLSRoute"] {
        app.companions.push(json!({"kind": kind, "metadata": {"name": "app", "labels": {"pick": "me"}}, "spec": spec}));
    }
    companion(&mut app, "TLSRoute")["spec"]["hostnames"] = json!(["app.test"]);
    let mut audit = world.audit();
    world.deploy(&app).await;
    let kinds = ["GRPCRoute", "HTTPRoute", "TCPRoute", "TLSRoute"];
    let read_all = || futures::future::join_all(kinds.map(|kind| world.list(kind)));
    let before = read_all().await.concat();

    update_until_paused(&world, "app", 1).await;
    for route in read_all().await.concat() {
        let weights =
            Vec::from_iter(items(&route["spec"]["rules"][0]["backendRefs"]).iter().map(|it| it["weight"].clone()));
        assert_eq!(json!([weights, route["metadata"]["labels"][IN_PROGRESS]]), json!([[750, 250], "in-progress"]));
        assert!(managers(&route).contains(&"gatewayAPI"));
    }
    world.abort("app").await;
    for route in &before {
        let address = format!("{}/app", route["kind"].as_str().unwrap());
        world.until(&address, "to be as it was", |now| users_part(now) == users_part(route)).await;
    }
    let writes = kinds.map(|kind| format!("patch {}s app", kind.to_lowercase()));
    // A route that was made a moment before its Rollout may not have reached the plugin's cache, and is then looked up.
    let requests = Vec::from_iter(plugin_requests(&mut audit).into_iter().skip_while(|it| it.starts_with("get ")));
    assert_eq!(requests, [writes.clone(), writes].concat());
}

#[tokio::test]
async fn a_sync_that_resets_the_route_is_repaired_with_one_write() {
    let world = World::new("drift").await;
    let _controller = hasty(&world).start().await;
    let steps = json!([{"setWeight": 50}, header_step("testers"), mirror_step("shadow"), {"pause": {}}]);
    world.deploy(&with_managed_routes(unserved("app").steps(steps), &["testers", "shadow"])).await;
    let mut from_git = world.get("HTTPRoute/app").await;
    update_until_paused(&world, "app", 3).await;
    let mid_canary = world.get("HTTPRoute/app").await;
    let mirror = &mid_canary["spec"]["rules"][0]["filters"][0]["requestMirror"];
    assert_eq!((&mirror["backendRef"]["name"], &mirror["percent"]), (&json!("app-canary"), &json!(35)));

    let mut audit = world.audit();
    from_git["metadata"]["resourceVersion"] = mid_canary["metadata"]["resourceVersion"].clone();
    world.cluster.replace("HTTPRoute/app", &from_git).await.or_fail();
    world.until("HTTPRoute/app", "to be repaired", |route| users_part(route) == users_part(&mid_canary)).await;
    assert_eq!(plugin_requests(&mut audit), ["patch httproutes app"]);

    world.promote("app").await;
    world.until_finished("app").await;
    assert_eq!(users_part(&world.get("HTTPRoute/app").await), users_part(&from_git));
}

#[tokio::test]
async fn two_rollouts_share_a_route_and_one_leaves_while_no_controller_runs() {
    let world = World::new("shared-route").await;
    let controller = hasty(&world).start().await;
    let steps = json!([{"setWeight": 50}, header_step("testers"), {"pause": {}}]);
    let [mut first, mut second] =
        ["app", "other"].map(|name| with_managed_routes(unserved(name).steps(steps.clone()), &["testers"]));
    let mut rule = second.companions.pop().unwrap()["spec"]["rules"][0].take();
    rule["matches"] = json!([{"path": {"type": "PathPrefix", "value": "/other"}}]);
    companion(&mut first, "HTTPRoute")["spec"]["rules"].as_array_mut().unwrap().push(rule);
    world.deploy(&first).await;
    world.deploy(&with_config(second, json!({"httpRoute": "app"}))).await;

    let mut audit = world.audit();
    tokio::join!(update_until_paused(&world, "app", 2), update_until_paused(&world, "other", 2));
    assert_eq!(plugin_requests(&mut audit), ["patch httproutes app"; 4]);
    let backends = |route: &Value| {
        Vec::from_iter(items(&route["spec"]["rules"]).iter().map(|rule| rule["backendRefs"][0].clone()))
    };
    let route = world.get("HTTPRoute/app").await;
    assert_eq!(Vec::from_iter(backends(&route).iter().map(|it| it["weight"].clone())), [50, 50, 1, 1]);

    controller.signal(Signal::SIGTERM);
    controller.until_exit().await;
    world.delete("Rollout/other").await;
    let _controller = hasty(&world).start().await;
    let route = world.until("HTTPRoute/app", "to lose a header rule", |route| backends(route).len() == 3).await;
    assert_eq!(backends(&route)[2]["name"], "app-canary");
    assert_eq!(route["metadata"]["labels"][IN_PROGRESS], "in-progress");
}

#[tokio::test]
async fn a_route_that_is_missing_or_lacks_a_backend_is_named_and_nothing_is_scaled_down() {
    let world = World::new("missing-route").await;
    let _controller = hasty(&world).start().await;
    let mut app = unserved("app").steps(json!([{"setWeight": 50}]));
    world.deploy(&app).await;
    world.delete("HTTPRoute/app").await;
    world.set_image("app", "app:v2").await;
    until_waiting_for(&world, "app", &format!("HTTPRoute {}/app does not exist", world.namespace)).await;

    let route = companion(&mut app, "HTTPRoute");
    let whole = route["spec"].clone();
    route["spec"]["rules"][0]["backendRefs"].as_array_mut().unwrap().pop();
    world.create(route.clone()).await;
    let rollout = until_waiting_for(&world, "app", "has no backendRef to the canary Service app-canary").await;
    let stable = world.get(&format!("ReplicaSet/app-{}", rollout["status"]["stableRS"].as_str().unwrap())).await;
    assert_eq!((&rollout["status"]["currentStepIndex"], &stable["spec"]["replicas"]), (&json!(0), &json!(2)));

    world.patch("HTTPRoute/app", json!({"spec": whole})).await;
    world.until_finished("app").await;
}

#[tokio::test]
async fn ping_and_pong_swap_roles_and_an_experiment_comes_and_goes() {
    let world = World::new("gateway-ping-pong").await;
    let _controller = hasty(&world).start().await;
    let experiment = json!({"experiment": {"templates": [{"name": "trial", "specRef": "canary", "weight": 15}]}});
    let services = json!({"pingService": "app-stable", "pongService": "app-canary"});
    let ping_pong = json!({"pingPong": services, "stableService": null, "canaryService": null});
    world.deploy(&unserved("app").steps(json!([{"setWeight": 10}, experiment])).strategy(ping_pong)).await;
    let weights = |route: &Value| {
        items(&route["spec"]["rules"][0]["backendRefs"]).iter().map(|it| it["weight"].clone()).collect::<Value>()
    };

    world.set_image("app", "app:v2").await;
    let route = world.until("HTTPRoute/app", "to have the trial", |route| weights(route) == json!([75, 10, 15])).await;
    assert_eq!(route["spec"]["rules"][0]["backendRefs"][2]["port"], SERVICE_PORT);
    world.promote_full("app").await;
    world.until_finished("app").await;
    assert_eq!(weights(&world.get("HTTPRoute/app").await), json!([0, 100]));
}
