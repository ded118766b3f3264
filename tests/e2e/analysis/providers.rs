//! A provider's keys and limits.

use rollweir_tests::eventually;

use super::vendor::{Vendor, datadog};
use super::*;

async fn scene(topic: &str, config: &str) -> (World, Vendor, Controller) {
    let (world, vendor) = (World::new(topic).await, Vendor::start("first-api-key").await);
    world.create(vendor.secret("first-api-key")).await;
    let controller = world.controller().args(&["--controllers=analysis"]).config(config).start().await;
    (world, vendor, controller)
}

async fn until_it_says(world: &World, run: &str, words: &str) {
    let says = |run: &Value| first_result(run)["message"].as_str().is_some_and(|text| text.contains(words));
    world.until(&format!("AnalysisRun/{run}"), words, says).await;
}

#[tokio::test]
async fn keys_are_read_once_follow_a_rotation_without_an_error_and_are_never_shown() {
    let (world, vendor, controller) = scene("provider-keys", "").await;
    let mut audit = world.audit();
    for name in ["a", "b", "absent"] {
        world.create(run_of(name, datadog(name))).await;
        let status = ends(&world, &format!("AnalysisRun/{name}"), "Successful").await;
        assert_eq!(status.to_string().contains("no data"), name == "absent", "{status}");
    }
    assert_eq!(audit.requests().unwrap().iter().filter(|request| request.name == "datadog").count(), 1);

    vendor.state.lock().key = "second-api-key".to_owned();
    world.patch("Secret/datadog", vendor.secret("second-api-key")).await;
    world.create(run_of("rotated", datadog("q"))).await;
    ends(&world, "AnalysisRun/rotated", "Successful").await;
    assert_eq!(vendor.count(403), 1);

    vendor.state.lock().key = "third-api-key".to_owned();
    world.create(run_of("revoked", datadog("q"))).await;
    assert_says(
        &ends(&world, "AnalysisRun/revoked", "Error").await["message"],
        r#"403: {"errors":["***** is not valid"]}"#,
    );
    assert!(!controller.log().contains("api-key"));

    world.delete("Secret/datadog").await;
    world.create(run_of("keyless", datadog("q"))).await;
    assert_says(&ends(&world, "AnalysisRun/keyless", "Error").await["message"], "secret 'datadog' not found");
}

#[tokio::test]
async fn a_throttled_measurement_waits_and_says_so_and_fails_only_after_the_stated_time() {
    let (world, vendor, controller) = scene("provider-throttled", "").await;
    vendor.state.lock().is_throttling = true;
    world.create(run_of("patient", datadog("q"))).await;
    until_it_says(&world, "patient", "datadog says that its rate limit is spent").await;
    assert!(
        controller
            .get("/metrics")
            .await
            .contains(r#"rollweir_provider_wait_seconds_count{provider="datadog",cause="throttled"}"#)
    );
    vendor.state.lock().is_throttling = false;
    assert!(!ends(&world, "AnalysisRun/patient", "Successful").await.to_string().contains("rate limit"));

    vendor.state.lock().is_throttling = true;
    world.create(run_of("given-up", datadog("q"))).await;
    world.write("config.yaml", "analysis: {throttledFor: 1s}");
    assert_says(&ends(&world, "AnalysisRun/given-up", "Error").await["message"], "429");
}

#[tokio::test]
async fn a_limit_holds_a_fleet_back_and_no_other_provider_and_identical_queries_are_sent_once() {
    let (world, vendor, controller) =
        scene("provider-limit", "analysis: {limits: [{provider: datadog, qps: 0.0001}]}").await;
    world.create(run_of("first", datadog("first"))).await;
    ends(&world, "AnalysisRun/first", "Successful").await;

    // More than the namespace has seats.
    let named = |number: usize| {
        let mut metric = datadog(&format!("q{}", number % 3));
        metric["name"] = format!("m{number}").into();
        metric
    };
    let runs = ["a", "b", "c", "d", "e"];
    for name in runs {
        world.create(object("AnalysisRun", name, json!({"metrics": Vec::from_iter((0..30).map(named))}))).await;
    }
    until_it_says(&world, "e", "analysis.limits").await;
    let all_have_joined =
        || async { controller.get("/metrics").await.contains(r#"shared_total{provider="datadog"} 147"#).then_some(()) };
    eventually("all to share three requests", all_have_joined).await;
    let endpoint = rollweir_tests::Endpoint::start().await;
    world.create(run_of("other", endpoint.metric("m", json!({})))).await;
    ends(&world, "AnalysisRun/other", "Successful").await;
    assert_eq!(vendor.count(200), 1);

    // The run whose measurements asked first goes, and the others take its place.
    world.delete("AnalysisRun/a").await;
    world.write("config.yaml", "analysis: {limits: []}");
    for name in &runs[1..] {
        ends(&world, &format!("AnalysisRun/{name}"), "Successful").await;
    }
    assert!((4..=7).contains(&vendor.count(200)), "{:?}", vendor.state.lock().served);
}

#[tokio::test]
async fn jobs_can_be_sent_to_another_cluster() {
    let (world, other) = (World::new("jobs-here").await, World::isolated("jobs-there").await);
    let _controller = world
        .controller()
        .args(&["--controllers=analysis"])
        .env("ARGO_ROLLOUTS_ANALYSIS_JOB_KUBECONFIG", &other.identity.kubeconfig.to_string_lossy())
        .env("ARGO_ROLLOUTS_ANALYSIS_JOB_NAMESPACE", &other.namespace)
        .start()
        .await;
    world.create(run_of("check", job_metric("check:v1", "true"))).await;
    ends(&world, "AnalysisRun/check", "Successful").await;
    let jobs = other.list("Job").await;
    assert!(jobs.len() == 1 && jobs[0]["metadata"]["ownerReferences"].is_null(), "{jobs:?}");
}
