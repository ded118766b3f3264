//! Experiments, alone and as a step.

use rollweir_tests::{App, Endpoint, World, items, json, name_of};

use super::*;

async fn until_taken_down(world: &World) {
    let is_experiments = |object: &Value| object["metadata"]["ownerReferences"][0]["kind"] == "Experiment";
    world.until_list("Service", "none of the Experiment's", |all| !all.iter().any(|it| is_experiments(it))).await;
    assert!(world.list("ReplicaSet").await.iter().all(|it| !is_experiments(it) || it["spec"]["replicas"] == 0));
}

#[tokio::test]
async fn a_standalone_experiment_fails_with_its_analysis_and_can_be_retried() {
    let (world, endpoint) = (World::new("experiment").await, Endpoint::start().await);
    let _controller = full_controller(&world).await;
    let metric = endpoint.metric("check", json!({"provider": {"web": {"url": endpoint.url("check?{{args.pods}}")}}}));
    world.create(object("AnalysisTemplate", "check", json!({"metrics": [metric], "args": [{"name": "pods"}]}))).await;
    let mut app = App::plain("blue").rollout["spec"].take();
    let template =
        json!({"name": "blue", "selector": app["selector"].take(), "template": app["template"].take(), "service": {}});
    let args = [json!({"name": "pods", "value": "{{templates.blue.replicaset.name}}"})];
    let analysis = json!({"name": "check", "templateName": "check", "requiredForCompletion": true, "args": args});
    endpoint.set("check", 0.0);
    let spec = json!({"templates": [template], "analyses": [analysis], "scaleDownDelaySeconds": 0});
    world.create(object("Experiment", "trial", spec)).await;

    assert_says(&ends(&world, "Experiment/trial", "Failed").await["message"], "assessed Failed");
    assert_eq!(endpoint.hits("check")[0].uri.query(), Some("trial-blue"));
    until_taken_down(&world).await;

    endpoint.set("check", 1.0);
    world.patch("Experiment/trial", json!({"status": null})).await;
    assert_eq!(ends(&world, "Experiment/trial", "Successful").await["analysisRuns"][0]["analysisRun"], "trial-check.1");
    until_taken_down(&world).await;
}

fn with_weighted_experiment(app: App) -> App {
    let templates = json!([
        {"name": "baseline", "specRef": "stable", "weight": 20},
        {"name": "candidate", "specRef": "canary", "weight": 30},
    ]);
    let experiment = json!({"templates": templates, "scaleDownDelaySeconds": 2});
    app.replicas(1).steps(json!([{"experiment": experiment}, {"pause": {}}]))
}

/// A user's override, which completes the step.
async fn terminate(world: &World) {
    let experiment = world.list("Experiment").await.remove(0);
    world.patch(&format!("Experiment/{}", name_of(&experiment)), json!({"spec": {"terminate": true}})).await;
    world.until_paused_at("app", 1).await;
    until_taken_down(world).await;
}

#[tokio::test]
async fn a_weighted_experiment_takes_real_traffic_through_a_gateway_and_drops_none() {
    let world = World::new("gateway-experiment").await;
    let _controller = world.controller().start().await;
    world.deploy(&with_weighted_experiment(App::gateway("app"))).await;
    let gateway = world.gateway("app");
    gateway.until_share("v1", 1.0).await;
    let traffic = gateway.steady();

    world.set_image("app", "app:v2").await;
    gateway.until_share("v2", 0.3).await;
    terminate(&world).await;
    gateway.until_share("v1", 1.0).await;
    traffic.assert_none_failed("the experiment");
    assert_eq!(items(&world.get("HTTPRoute/app").await["spec"]["rules"][0]["backendRefs"]).len(), 2);
}

#[tokio::test]
async fn a_weighted_experiment_is_added_to_a_virtual_service_and_removed_again() {
    let world = World::new("istio-experiment").await;
    let _controller = full_controller(&world).await;
    world.deploy(&with_weighted_experiment(App::istio_subset("app"))).await;
    let weights = |service: &Value| -> Vec<u64> {
        items(&service["spec"]["http"][0]["route"]).iter().map(|it| it["weight"].as_u64().unwrap_or(0)).collect()
    };

    world.set_image("app", "app:v2").await;
    world.until("VirtualService/app", "to split", |service| weights(service) == [50, 0, 20, 30]).await;
    terminate(&world).await;
    assert_eq!(weights(&world.get("VirtualService/app").await), [100, 0]);
    world.until("DestinationRule/app", "to have two subsets", |rule| items(&rule["spec"]["subsets"]).len() == 2).await;
}

#[tokio::test]
async fn an_experiment_waits_for_its_services_name_and_shortens_one_that_is_too_long() {
    let world = World::new("experiment-names").await;
    let _controller = full_controller(&world).await;
    let templates = json!([
        {"name": "baseline", "specRef": "stable", "weight": 20},
        {"name": "candidate", "specRef": "canary", "weight": 30, "service": {"name": "trial"}},
    ]);
    let name = "a".repeat(42);
    let step = json!({"experiment": {"templates": templates, "scaleDownDelaySeconds": 2}});
    world.deploy(&App::istio_host(&name).replicas(1).steps(json!([step]))).await;

    let mut owners = Vec::new();
    for image in ["app:v2", "app:v3"] {
        world.set_image(&name, image).await;
        let owner = |service: &Value| service["metadata"]["ownerReferences"][0]["name"].as_str().map(str::to_owned);
        let is_new = |service: &Value| owner(service).is_some_and(|it| !owners.contains(&it));
        let experiment = owner(&world.until("Service/trial", "to be a new Experiment's", is_new).await).unwrap();
        world.until(&format!("Experiment/{experiment}"), "to run", |it| it["status"]["phase"] == "Running").await;
        let has_both = |it: &Value| items(&it["spec"]["http"][0]["route"]).len() == 4;
        world.until(&format!("VirtualService/{name}"), "to lead to both templates", has_both).await;
        owners.push(experiment);
    }
    assert_ne!(world.get(&format!("Rollout/{name}")).await["status"]["abort"], true);
}
