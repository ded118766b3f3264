//! Other Rollouts, controllers and webhooks that want a say in a route, and routes of an odd form.

use std::time::Duration;

use super::*;

/// Writes to the route until `acts` says that a new webhook has seen the write.
async fn until_webhook_acts(world: &World, route: &str, acts: impl AsyncFn(Value) -> bool) {
    eventually("the webhook to act", || async { acts(world.get(route).await).await.then_some(()) }).await;
}

fn writes_to(audit: &mut AuditLog, name: &str) -> usize {
    plugin_requests(audit).iter().filter(|request| request.starts_with("patch") && request.ends_with(name)).count()
}

#[tokio::test]
async fn a_second_rollout_on_the_same_routes_is_held_across_restarts_until_the_first_lets_go() {
    let (world, other) = (World::new("rivals").await, World::new("rivals-second").await);
    let start = || hasty(&world).cluster_wide().args(&["--instance-id", &world.namespace]).start();
    let controller = start().await;
    let instance = json!({"labels": {"argo-rollouts.argoproj.io/controller-instance-id": world.namespace}});
    let istio = json!({"virtualService": {"name": format!("mesh.{}", world.namespace)}});
    let apps = [
        with_config(unserved("app"), json!({"namespace": world.namespace})),
        App::istio_host("mesh").replicas(2).strategy(json!({"trafficRouting": {"istio": istio}})),
    ];
    for app in apps.map(|app| app.metadata(instance.clone())) {
        world.deploy(&app.clone().steps(pause_at(50))).await;
        other.create_app(&app.steps(pause_at(80))).await;
    }
    let owner = |name| format!("belongs to another Rollout, {}/{name}", world.namespace);
    for name in ["app", "mesh"] {
        until_waiting_for(&other, name, &owner(name)).await;
    }

    // The first is at rest and the second has work to do, so the second is the one to call first.
    controller.signal(Signal::SIGTERM);
    controller.until_exit().await;
    let mut audit = world.audit();
    tokio::join!(other.set_image("app", "app:v2"), other.set_image("mesh", "app:v2"));
    let controller = start().await;
    tokio::join!(update_until_paused(&world, "app", 1), update_until_paused(&world, "mesh", 1));
    for plugin in ["rollweir-plugin-gateway-api", "rollweir-plugin-istio"] {
        controller.signal_plugin(plugin, Signal::SIGKILL).await;
    }
    let shares = || async {
        let mesh = world.get("VirtualService/mesh").await;
        json!([canary_weight(&world.get("HTTPRoute/app").await), mesh["spec"]["http"][0]["route"][1]["weight"]])
    };
    for name in ["app", "mesh"] {
        until_waiting_for(&other, name, &owner(name)).await;
    }
    assert_eq!(shares().await, json!([50, 50]));
    // Seeing all namespaces, this controller may also clear up after other tests.
    let mut writes = audit.requests().or_fail();
    writes.retain(|it| it.process.starts_with("rollweir-plugin") && it.is_write() && it.namespace == world.namespace);
    assert_eq!(["app", "mesh"].map(|name| writes.iter().filter(|it| it.name == name).count()), [1, 1]);

    for name in ["app", "mesh"] {
        world.delete(&format!("Rollout/{name}")).await;
        other.until_rollout(name, "to go on", |it| it["status"]["phase"] == "Paused" || is_promoted(it)).await;
    }
    assert_ne!(shares().await[0], 50);
}

#[tokio::test]
async fn a_controller_that_keeps_resetting_a_route_is_named_and_not_raced() {
    let world = World::new("reset-loop").await;
    let _controller = hasty(&world).start().await;
    world.deploy(&unserved("app").steps(pause_at(50))).await;
    let from_git = json!({"spec": world.get("HTTPRoute/app").await["spec"]});
    update_until_paused(&world, "app", 1).await;

    let mut audit = world.audit();
    let enforce = async {
        for _ in 0..30 {
            world.until("HTTPRoute/app", "to be split", |route| canary_weight(route) == 50).await;
            world.patch("HTTPRoute/app", from_git.clone()).await;
        }
    };
    tokio::select! {
        () = enforce => panic!("the plugin wrote as fast as it was undone"),
        _ = until_waiting_for(&world, "app", "another controller keeps changing it back") => {}
    }
    assert!(writes_to(&mut audit, " app") < 12);
    world.until("HTTPRoute/app", "to be split", |route| canary_weight(route) == 50).await;
}

#[tokio::test]
async fn a_mirror_whose_percentage_the_server_drops_is_never_stored() {
    let world = World::new("no-percent").await;
    let _controller = hasty(&world).start().await;
    let steps = json!([{"setWeight": 50}, {"pause": {}}, mirror_step("shadow"), {"pause": {}}]);
    world.deploy(&with_managed_routes(unserved("app").steps(steps), &["shadow"])).await;
    update_until_paused(&world, "app", 1).await;
    // It stands in for an older CRD. A write without a mirror is refused, because the patch does not fit it.
    let prune = json!([{"op": "remove", "path": "/spec/rules/0/filters/0/requestMirror/percent"}]);
    world.sandbox.rewriting_webhook(&world.namespace, "UPDATE", "httproutes", &prune).await.or_fail();
    let refuses = async |route| world.cluster.replace("HTTPRoute/app", &route).await.is_err();
    until_webhook_acts(&world, "HTTPRoute/app", refuses).await;

    let before = world.get("HTTPRoute/app").await;
    world.promote("app").await;
    until_waiting_for(&world, "app", "drops the percentage").await;
    assert_eq!(world.get("HTTPRoute/app").await["metadata"]["generation"], before["metadata"]["generation"]);
}

#[tokio::test]
async fn writes_stuck_behind_one_namespaces_webhook_are_named_and_hold_up_no_abort() {
    // Stuck writes take seats of the API server's own, which other tests need.
    let world = World::isolated("stuck").await;
    let slow = World::in_sandbox(world.sandbox.clone(), "stuck-slow").await;
    let controller = hasty(&world).budget(400.0, 400).cluster_wide().start().await;
    let app = |name: &str| unserved(name).replicas(1).steps(pause_at(50));
    let names = Vec::from_iter((0..34).map(|number| format!("app{number}")));
    let to_pause = async |world: &World, name: &str| {
        world.deploy(&app(name)).await;
        update_until_paused(world, name, 1).await;
    };
    tokio::join!(to_pause(&world, "app"), futures::future::join_all(names.iter().map(|name| to_pause(&slow, name))));
    slow.deploy(&app("late").strategy(json!({"abortScaleDownDelaySeconds": 1}))).await;
    slow.sandbox.slow_webhook(&slow.namespace, "UPDATE", "httproutes", Duration::from_secs(25)).await.or_fail();
    let is_slow = async |route| {
        tokio::time::timeout(Duration::from_secs(2), slow.cluster.replace("HTTPRoute/app0", &route)).await.is_err()
    };
    until_webhook_acts(&slow, "HTTPRoute/app0", is_slow).await;

    // An abort cancels its own Rollout's stuck step, which would otherwise have ended as a failed write.
    let mut audit = world.audit();
    slow.set_image("late", "app:v2").await;
    eventually("the step to be stuck", || std::future::ready((writes_to(&mut audit, " late") > 0).then_some(()))).await;
    slow.abort("late").await;
    slow.until_rollout("late", "to lose its canary pod", |it| {
        it["status"]["abort"] == true && it["status"]["replicas"] == 1
    })
    .await;
    assert!(!controller.log().contains("write failed"));

    let mut audit = world.audit();
    futures::future::join_all(names.iter().map(|name| slow.abort(name))).await;
    let mut are_stuck = || plugin_requests(&mut audit).len() >= 16;
    eventually("the aborts to be stuck", || std::future::ready(are_stuck().then_some(()))).await;
    world.abort("app").await;
    world.until("HTTPRoute/app", "to leave the canary", |route| canary_weight(route) == 0).await;
    // Had the abort waited for a stuck write to end, every stuck one would have been sent before it.
    let requests = plugin_requests(&mut audit);
    let ahead = requests.iter().position(|request| request == "patch httproutes app").unwrap();
    assert!((16..32).contains(&ahead), "{requests:?}");

    let names_it = |it: &&Value| {
        condition(it, "Waiting")["message"].as_str().is_some_and(|text| text.contains("webhook may be slow"))
    };
    slow.until_list("Rollout", "to name the webhook", |all| all.iter().any(names_it)).await;
    assert_eq!(canary_weight(&slow.get("HTTPRoute/late").await), 0);
}

#[tokio::test]
async fn a_virtual_service_with_json_too_deep_to_parse_stops_no_other() {
    let world = World::new("deep-json").await;
    let mut odd = App::istio_host("odd");
    world.create(companion(&mut odd, "VirtualService").clone()).await;
    let deep = (0..200).fold(json!(1), |inner, _| json!({"a": inner}));
    // Our own client cannot parse the reply.
    let reply = world.cluster.patch("VirtualService/odd/status", &json!({"status": {"deep": deep}})).await;
    assert!(reply.is_err_and(|error| format!("{error:?}").contains("recursion limit")));

    let _controller = hasty(&world).start().await;
    world.deploy(&App::istio_host("app").replicas(1).steps(pause_at(50))).await;
    update_until_paused(&world, "app", 1).await;
}
