//! Analysis as a gate of an update.

use rollweir_tests::{App, Endpoint, World, condition, json, name_of};

use super::*;

fn using(template: &str) -> Value {
    json!({"templates": [{"templateName": template}]})
}

async fn until_aborted(world: &World, by: &str) {
    let rollout = world.until_phase("app", "Degraded").await;
    assert_says(&rollout["status"]["message"], &format!("Metric \"{by}\" assessed Failed"));
}

#[tokio::test]
async fn a_step_passes_on_its_templates_and_a_background_run_aborts_and_old_runs_are_pruned() {
    let (world, endpoint) = (World::new("canary-analysis").await, Endpoint::start().await);
    let _controller = full_controller(&world).await;
    let url = endpoint.url("step") + "?hash={{args.hash}}&name={{args.name}}";
    let metric = endpoint.metric("step", json!({"provider": {"web": {"url": url}}}));
    let mut shared = object("ClusterAnalysisTemplate", &world.namespace, json!({"metrics": [metric]}));
    shared["spec"]["args"] = json!([{"name": "hash"}, {"name": "name"}]);
    world.create(shared).await;
    let nested = json!({"templates": [{"templateName": world.namespace, "clusterScope": true}]});
    world.create(object("AnalysisTemplate", "outer", nested)).await;
    world.create(template_of("watch", endpoint.metric("watch", json!({"interval": "1s"})))).await;

    let mut step = using("outer");
    step["args"] = json!([
        {"name": "hash", "valueFrom": {"podTemplateHashValue": "Latest"}},
        {"name": "name", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
    ]);
    let app = App::plain("app").replicas(2).steps(json!([{"setWeight": 50}, {"analysis": step}, {"pause": {}}]));
    let limits = json!({"analysis": {"successfulRunHistoryLimit": 1, "unsuccessfulRunHistoryLimit": 0}});
    world.deploy(&app.strategy(json!({"analysis": using("watch")})).spec(limits)).await;
    assert!(world.list("AnalysisRun").await.is_empty());

    world.set_image("app", "app:v2").await;
    let hash = world.until_paused_at("app", 2).await["status"]["currentPodHash"].take();
    assert_eq!(endpoint.hits("step")[0].uri.query(), Some(&*format!("hash={}&name=app", hash.as_str().unwrap())));
    endpoint.set("watch", 0.0);
    until_aborted(&world, "watch").await;

    endpoint.set("watch", 1.0);
    world.set_image("app", "app:v3").await;
    world.until_paused_at("app", 2).await;
    world.promote("app").await;
    world.until_promoted("app").await;
    world
        .until_list("AnalysisRun", "one success", |runs| runs.len() == 1 && runs[0]["status"]["phase"] == "Successful")
        .await;
    world.delete(&format!("ClusterAnalysisTemplate/{}", world.namespace)).await;
}

#[tokio::test]
async fn a_run_that_an_abort_cut_short_does_not_pass_the_retry() {
    let (world, endpoint) = (World::new("cut-short").await, Endpoint::start().await);
    let _controller = full_controller(&world).await;
    world.create(template_of("long", endpoint.metric("long", json!({"count": 2, "interval": "1h"})))).await;
    world.deploy(&App::plain("app").replicas(1).steps(json!([{"analysis": using("long")}]))).await;
    world.set_image("app", "app:v2").await;
    let first = world.until_list("AnalysisRun", "one", |runs| runs.len() == 1).await.remove(0);
    world.abort("app").await;
    ends(&world, &format!("AnalysisRun/{}", name_of(&first)), "Successful").await;

    endpoint.set("long", 0.0);
    world.until_phase("app", "Degraded").await;
    world.retry("app").await;
    ends(&world, &format!("AnalysisRun/{}.1", name_of(&first)), "Failed").await;
    let status = world.until_phase("app", "Degraded").await["status"].take();
    assert_ne!(status["stableRS"], status["currentPodHash"]);
}

#[tokio::test]
async fn blue_green_switches_only_after_the_first_analysis_and_back_if_the_second_fails() {
    let (world, endpoint) = (World::new("blue-green-analysis").await, Endpoint::start().await);
    let _controller = full_controller(&world).await;
    for name in ["pre", "post"] {
        world.create(template_of(name, endpoint.metric(name, json!({})))).await;
        endpoint.set(name, 0.0);
    }
    let gates = json!({"prePromotionAnalysis": using("pre"), "postPromotionAnalysis": using("post")});
    world.deploy(&App::blue_green("app").replicas(1).strategy(gates)).await;
    let stable = world.get("Service/app-active").await;

    world.set_image("app", "app:v2").await;
    until_aborted(&world, "pre").await;
    assert_eq!(
        world.get("Service/app-active").await["metadata"]["resourceVersion"],
        stable["metadata"]["resourceVersion"]
    );

    endpoint.set("pre", 1.0);
    world.set_image("app", "app:v3").await;
    until_aborted(&world, "post").await;
    world.until("Service/app-active", "to return", |it| it["spec"]["selector"] == stable["spec"]["selector"]).await;

    endpoint.set("post", 1.0);
    world.retry("app").await;
    world.until_promoted("app").await;
}

#[tokio::test]
async fn a_provider_we_lack_holds_the_rollout_until_its_template_is_mended() {
    let (world, endpoint) = (World::new("lacking").await, Endpoint::start().await);
    let _controller = full_controller(&world).await;
    world.create(template_of("check", json!({"name": "m", "provider": {"plugin": {"acme/x": {}}}}))).await;
    world.create_app(&App::plain("app").replicas(1).steps(json!([{"analysis": using("check")}]))).await;
    let held = world.until_phase("app", "Degraded").await;
    assert_says(&condition(&held, "InvalidSpec")["message"], "acme/x");
    assert!(held["status"]["abort"].is_null());

    world.patch("AnalysisTemplate/check", json!({"spec": {"metrics": [endpoint.metric("m", json!({}))]}})).await;
    world.until_promoted("app").await;
}
