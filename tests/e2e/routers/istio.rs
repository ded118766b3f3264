//! Istio's objects on a real API server. Nothing serves them.

use super::*;

fn route_names(service: &Value) -> Value {
    items(&service["spec"]["http"]).iter().map(|route| route["name"].clone()).collect()
}

fn weights(route: &Value) -> Value {
    items(&route["route"]).iter().map(|entry| json!(entry["weight"].as_u64().unwrap_or(0))).collect()
}

#[tokio::test]
async fn every_section_and_managed_route_follows_the_steps_with_one_write_each() {
    let world = World::new("istio-routes").await;
    let _controller = hasty(&world).start().await;
    let steps = json!([{"setWeight": 50}, header_step("testers"), mirror_step("shadow"), {"pause": {}}]);
    let mut app = with_managed_routes(App::istio_host("app").replicas(2).steps(steps), &["shadow", "testers"]);
    let spec = &mut companion(&mut app, "VirtualService")["spec"];
    let split = spec["http"][0]["route"].clone();
    spec["tls"] = json!([{"match": [{"port": 443, "sniHosts": ["app"]}], "route": split}]);
    spec["tcp"] = json!([{"match": [{"port": 9000}], "route": split}]);
    spec["http"][0]["retries"] = json!({"attempts": 3});
    let preview = json!({"name": "preview", "match": [{"uri": {"prefix": "/preview"}}], "route": [split[1]]});
    spec["http"].as_array_mut().unwrap().insert(0, preview);
    let mut audit = world.audit();
    world.deploy(&app).await;
    let before = world.get("VirtualService/app").await;

    update_until_paused(&world, "app", 3).await;
    let service = world.get("VirtualService/app").await;
    assert_eq!(route_names(&service), json!(["shadow", "testers", "preview", "primary"]));
    for route in ["/http/0", "/http/3", "/tls/0", "/tcp/0"] {
        assert_eq!(weights(service["spec"].pointer(route).unwrap()), json!([50, 50]), "{route}");
    }
    assert_eq!(plugin_requests(&mut audit), ["patch virtualservices app"; 3]);
    assert!(managers(&service).contains(&"rollouts-controller"));

    world.abort("app").await;
    world.until("VirtualService/app", "to be as it was", |now| users_part(now) == users_part(&before)).await;
}

#[tokio::test]
async fn subsets_are_repaired_and_the_users_own_outlast_an_experiment() {
    let world = World::new("istio-subsets").await;
    let _controller = hasty(&world).start().await;
    let experiment = json!({"experiment": {"templates": [{"name": "trial", "specRef": "canary", "weight": 15}]}});
    let app = App::istio_subset("app").replicas(2).steps(json!([{"setWeight": 10}, experiment]));
    let mut app =
        app.strategy(json!({"trafficRouting": {"istio": {"destinationRule": {"additionalSubsetNames": ["pinned"]}}}}));
    let pinned = json!({"name": "pinned", "labels": {"version": "old"}, "trafficPolicy": {"loadBalancer": {"simple": "RANDOM"}}});
    companion(&mut app, "DestinationRule")["spec"]["subsets"].as_array_mut().unwrap().push(pinned);
    let destinations = companion(&mut app, "VirtualService")["spec"]["http"][0]["route"].as_array_mut().unwrap();
    destinations.push(json!({"destination": {"host": "app", "subset": "pinned"}, "weight": 5}));
    let from_git = companion(&mut app, "DestinationRule")["spec"].clone();
    world.deploy(&app).await;

    world.set_image("app", "app:v2").await;
    let has_weights = |expected: Value| move |service: &Value| weights(&service["spec"]["http"][0]) == expected;
    world.until("VirtualService/app", "to have the trial", has_weights(json!([70, 10, 5, 15]))).await;
    let rule =
        world.until("DestinationRule/app", "to have the trial", |it| items(&it["spec"]["subsets"]).len() == 4).await;
    world.patch("DestinationRule/app", json!({"spec": from_git})).await;
    world.until("DestinationRule/app", "to be repaired", |now| now["spec"] == rule["spec"]).await;

    world.promote_full("app").await;
    world.until_finished("app").await;
    world.until("VirtualService/app", "to be back on stable", has_weights(json!([95, 0, 5]))).await;
    world.delete("Rollout/app").await;
    let rule = world.until("DestinationRule/app", "to be released", |now| now["spec"] == from_git).await;
    assert_eq!(rule["metadata"]["annotations"], Value::Null);
}

#[tokio::test]
async fn a_missing_virtual_service_is_an_invalid_spec_until_it_appears() {
    let world = World::new("istio-missing").await;
    let _controller = hasty(&world).start().await;
    let mut app = App::istio_host("app").replicas(1);
    let service = app.companions.pop().unwrap();
    let mut audit = world.audit();
    world.create_app(&app).await;
    let names_it = |rollout: &Value| {
        let message = condition(rollout, "InvalidSpec")["message"].as_str().unwrap_or_default();
        message.contains("istio.virtualService.name") && message.contains("/app does not exist")
    };
    world.until_rollout("app", "to be invalid", names_it).await;
    assert_eq!(plugin_requests(&mut audit), ["get virtualservices app"], "the server confirms it, once");
    world.create(service).await;
    world.until_promoted("app").await;
}
