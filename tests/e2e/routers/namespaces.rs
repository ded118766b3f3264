//! Routes in another namespace than their Rollout's.

use super::*;

/// An app whose HTTPRoute and VirtualService are in `edge`, and that only the controller with this instance id serves.
async fn create_with_routes_in(world: &World, edge: &World, instance: Option<&str>) {
    let mut app = App::gateway("app").unserved().replicas(2).steps(pause_at(50));
    let mut route = app.companions.pop().unwrap();
    route["spec"]["rules"][0]["backendRefs"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|it| it["namespace"] = json!(world.namespace));
    edge.create(route).await;
    let to = |role, weight| json!({"destination": {"host": format!("app-{role}.{}.svc.cluster.local", world.namespace)}, "weight": weight});
    let spec = json!({"hosts": ["app"], "http": [{"route": [to("stable", 100), to("canary", 0)]}]});
    edge.create(json!({"kind": "VirtualService", "metadata": {"name": "app"}, "spec": spec})).await;

    let istio = json!({"virtualServices": [{"name": format!("app.{}", edge.namespace)}]});
    let app =
        with_config(app, json!({"namespace": edge.namespace})).strategy(json!({"trafficRouting": {"istio": istio}}));
    let labels = instance.map(|id| json!({"argo-rollouts.argoproj.io/controller-instance-id": id}));
    world.create_app(&app.metadata(json!({"labels": labels}))).await;
}

#[tokio::test]
async fn both_plugins_reach_routes_in_another_namespace() {
    let (world, edge) = (World::new("across").await, World::new("across-edge").await);
    let _controller = hasty(&world).cluster_wide().args(&["--instance-id", &world.namespace]).start().await;
    create_with_routes_in(&world, &edge, Some(&world.namespace)).await;
    world.until_promoted("app").await;
    update_until_paused(&world, "app", 1).await;
    assert_eq!(canary_weight(&edge.get("HTTPRoute/app").await), 50);
    assert_eq!(edge.get("VirtualService/app").await["spec"]["http"][0]["route"][1]["weight"], 50);
}

#[tokio::test]
async fn a_namespaced_controller_says_that_it_cannot() {
    let (world, edge) = (World::new("confined").await, World::new("confined-edge").await);
    let mut audit = world.audit();
    let _controller = hasty(&world).start().await;
    create_with_routes_in(&world, &edge, None).await;
    until_waiting_for(&world, "app", "the controller runs with --namespaced").await;
    let requests = audit.requests().or_fail();
    let mut strays =
        requests.iter().filter(|it| it.process.starts_with("rollweir-plugin") && it.namespace != world.namespace);
    assert_eq!(strays.next().map(ToString::to_string), None);
}
