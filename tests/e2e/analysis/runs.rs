//! Standalone runs.

use jiff::Timestamp;
use rollweir_tests::{App, Endpoint, World, items, json, name_of};

use super::*;

#[tokio::test]
async fn a_measurement_costs_one_write_and_a_stuck_endpoint_holds_up_no_other_run() {
    let (world, endpoint) = (World::new("runs").await, Endpoint::start().await);
    let controller = analysis_controller(&world).await;
    // It is ready as a standby already, before the requests of a leader's start.
    controller.until_logged("the caches are filled").await;
    world.create_app(&App::plain("ignored")).await;
    let mut audit = world.audit();
    for index in 0..40 {
        let patient = json!({"provider": {"web": {"timeoutSeconds": 3600}}});
        world.create(run_of(&format!("stuck-{index}"), endpoint.metric("hang", patient))).await;
    }
    endpoint.set("bad", 0.0);
    world.create(run_of("good", endpoint.metric("good", json!({"count": 3, "interval": "1s"})))).await;
    world.create(run_of("bad", endpoint.metric("bad", json!({})))).await;
    ends(&world, "AnalysisRun/good", "Successful").await;
    let failed = ends(&world, "AnalysisRun/bad", "Failed").await;
    assert_eq!(failed["message"], "Metric \"bad\" assessed Failed due to failed (1) > failureLimit (0)");

    let requests = audit.requests().unwrap();
    let work: Vec<_> = requests.iter().filter(|it| !it.is_upkeep() && it.verb != "list").collect();
    assert!(work.len() <= 4 && work.iter().all(|it| it.verb == "patch" && it.resource == "analysisruns"), "{work:?}");
    assert_eq!([endpoint.hits("good").len(), endpoint.hits("hang").len()], [3, 40]);
    assert!(world.get("Rollout/ignored").await["status"].is_null());
    let series = format!("analysis_run_info{{name=\"bad\",namespace=\"{}\",phase=\"Failed\"}} 1", world.namespace);
    assert!(controller.get("/metrics").await.contains(&series));

    world.patch("AnalysisRun/stuck-0", json!({"spec": {"terminate": true}})).await;
    assert_eq!(ends(&world, "AnalysisRun/stuck-0", "Successful").await["message"], "Run Terminated");
}

#[tokio::test]
async fn what_cannot_be_measured_is_named() {
    let (world, endpoint) = (World::new("unmeasurable").await, Endpoint::start().await);
    let _controller = analysis_controller(&world).await;
    let once = json!({"consecutiveErrorLimit": 0});
    let hasty = json!({"consecutiveErrorLimit": 0, "provider": {"web": {"timeoutSeconds": 1}}});
    let cases = [
        ("lacking", json!({"name": "m", "provider": {"plugin": {"acme/x": {}}}}), "Error", "acme/x"),
        ("large", endpoint.metric("large", once), "Error", "MiB"),
        ("silent", endpoint.metric("hang", hasty), "Error", "timeout of 1s"),
        ("imageless", job_metric("check:v1-missing", "true"), "Inconclusive", "cannot get its image"),
    ];
    for (name, metric, ..) in &cases {
        world.create(run_of(name, metric.clone())).await;
    }
    for (name, _, phase, cause) in cases {
        assert_says(&ends(&world, &format!("AnalysisRun/{name}"), phase).await["message"], cause);
    }
}

#[tokio::test]
async fn after_a_kill_counts_and_schedule_carry_on_and_no_job_is_doubled() {
    let (world, endpoint) = (World::new("run-restart").await, Endpoint::start().await);
    let start = || world.controller().args(&["--controllers=analysis", "--leader-elect=false"]).start();
    let controller = start().await;
    world.create(run_of("often", endpoint.metric("often", json!({"count": 5, "interval": "1s"})))).await;
    world.create(run_of("seldom", endpoint.metric("seldom", json!({"count": 2, "interval": "8s"})))).await;
    world.create(run_of("job", job_metric("check:v1", "sleep"))).await;
    world.until("AnalysisRun/often", "to count 2", |run| first_result(run)["count"].as_u64() >= Some(2)).await;
    let seldom = world.until("AnalysisRun/seldom", "to measure", |run| first_result(run).is_object()).await;
    let job = world.until_list("Job", "one", |jobs| jobs.len() == 1).await.remove(0);
    drop(controller);
    // As if the kill had come between the Job's creation and the write that records it.
    world.patch("AnalysisRun/job", json!({"status": null})).await;

    let _controller = start().await;
    assert_eq!(ends(&world, "AnalysisRun/often", "Successful").await["metricResults"][0]["count"], 5);
    // The kill may have cost the result of one measurement.
    assert!(matches!(endpoint.hits("often").len(), 5 | 6));
    ends(&world, "AnalysisRun/seldom", "Successful").await;
    let finished: Timestamp = first_result(&seldom)["measurements"][0]["finishedAt"].as_str().unwrap().parse().unwrap();
    assert!(endpoint.hits("seldom")[1].at.duration_since(finished).as_secs() >= 8);

    let run = world.until("AnalysisRun/job", "to find its Job", |run| first_result(run).is_object()).await;
    let measurements = items(&first_result(&run)["measurements"]);
    assert_eq!((measurements.len(), measurements[0]["metadata"]["job-name"].as_str()), (1, Some(name_of(&job))));
    assert_eq!(world.list("Job").await.len(), 1);
    world.patch("AnalysisRun/job", json!({"spec": {"terminate": true}})).await;
    ends(&world, "AnalysisRun/job", "Inconclusive").await;
    world.until_list("Pod", "none", |pods| pods.is_empty()).await;
}

#[tokio::test]
async fn jobs_can_be_sent_to_another_namespace() {
    let (world, elsewhere) = (World::new("job-home").await, World::new("job-away").await);
    let launcher = world.controller().args(&["--controllers=analysis"]);
    let _controller = launcher.env("ARGO_ROLLOUTS_ANALYSIS_JOB_NAMESPACE", &elsewhere.namespace).start().await;
    world.create(run_of("job", job_metric("check:v1", "true"))).await;
    ends(&world, "AnalysisRun/job", "Successful").await;
    assert!(elsewhere.list("Job").await[0]["metadata"]["ownerReferences"].is_null());
}

#[tokio::test]
async fn a_dry_run_names_jobs_and_missing_providers_and_measures_nothing() {
    let (world, endpoint) = (World::new("runs-dry").await, Endpoint::start().await);
    world.create(template_of("foreign", json!({"name": "m", "provider": {"plugin": {"acme/x": {}}}}))).await;
    world.create(run_of("job", job_metric("check:v1", "true"))).await;
    world.create(run_of("web", endpoint.metric("web", json!({})))).await;
    let dry_run = world.controller().args(&["--dry-run", "--controllers=analysis"]).spawn();
    assert!(dry_run.until_exit().await.success());
    let printed = dry_run.log();
    assert!(
        printed.contains("would create Job")
            && printed.contains("foreign: metric \"m\" needs the metric plugin acme/x"),
        "{printed}"
    );
    assert!(endpoint.hits("web").is_empty() && world.list("Job").await.is_empty());
}
