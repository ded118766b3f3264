//! Specs, replies and webhooks that must cost no one else anything, and must not keep a run from ending.

use rollweir_tests::{App, Endpoint, World, eventually, json};

use super::*;

fn asking(endpoint: &Endpoint, path: &str, count: usize, settings: Value) -> Vec<Value> {
    let metric = |index| {
        let mut metric = json!({"name": format!("m-{index}"), "provider": {"web": {"url": endpoint.url(path)}}});
        json_patch::merge(&mut metric, &settings);
        metric
    };
    (0..count).map(metric).collect()
}

/// The most that the process has had in memory, less what it has now of its program's file.
fn peak_mib(controller: &Controller) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", controller.pid())).unwrap();
    let kib = |field| status.split_once(field).unwrap().1.split_whitespace().next().unwrap().parse::<u64>().unwrap();
    kib("VmHWM:").saturating_sub(kib("RssFile:")) / 1024
}

#[tokio::test]
async fn large_and_endless_replies_take_bounded_memory_and_hold_up_no_other_run() {
    let (world, endpoint) = (World::new("large-replies").await, Endpoint::start().await);
    let controller = analysis_controller(&world).await;
    let hanging = asking(&endpoint, "hang", 200, json!({"provider": {"web": {"timeoutSeconds": 3600}}}));
    world.create(object("AnalysisRun", "hanging", json!({"metrics": hanging}))).await;
    let dense = asking(&endpoint, "dense", 1, json!({"successCondition": "len(result) > 9 && result[9].a == 1"}));
    for index in 0..30 {
        world.create(object("AnalysisRun", &format!("dense-{index}"), json!({"metrics": dense}))).await;
    }
    eventually("the large replies to be asked for", || async { (endpoint.hits("dense").len() == 30).then_some(()) })
        .await;

    let patterns: Vec<_> =
        (150..153).map(|most| json!({"metricName": format!(r"^[\w-]{{1,{most}}}$"), "limit": 5})).collect();
    let dry_run: Vec<_> = patterns.iter().map(|rule| json!({"metricName": rule["metricName"]})).collect();
    let metric = endpoint.metric("v1", json!({"provider": {"web": {"url": endpoint.url("{{args.path}}")}}}));
    let args = [json!({"name": "path", "value": "v1/ready"})];
    let spec = json!({"metrics": [metric], "args": args, "dryRun": dry_run, "measurementRetention": patterns});
    world.create(object("AnalysisRun", "small", spec)).await;
    assert_eq!(ends(&world, "AnalysisRun/small", "Successful").await["dryRunSummary"]["successful"], 1);
    assert_eq!(endpoint.hits("v1/ready").len(), 1);

    for index in 0..30 {
        ends(&world, &format!("AnalysisRun/dense-{index}"), "Successful").await;
    }
    assert_eq!(endpoint.hits("hang").len(), 32);
    let peak = peak_mib(&controller);
    println!("the peak was {peak} MiB");
    assert!(peak < 90, "{peak} MiB");
    world.patch("AnalysisRun/hanging", json!({"spec": {"terminate": true}})).await;
    ends(&world, "AnalysisRun/hanging", "Successful").await;
}

#[tokio::test]
async fn two_hundred_pages_fit_in_the_status_and_a_failed_metric_stays_in_the_scrape() {
    let (world, endpoint) = (World::new("large-status").await, Endpoint::start().await);
    let controller = analysis_controller(&world).await;
    let metrics = asking(&endpoint, "page", 200, json!({"interval": "1h"}));
    world.create(object("AnalysisRun", "pages", json!({"metrics": metrics}))).await;
    world.until("AnalysisRun/pages", "to hold all", |run| run["status"]["metricResults"][199]["count"] == 1).await;
    world.patch("AnalysisRun/pages", json!({"spec": {"terminate": true}})).await;
    assert_eq!(ends(&world, "AnalysisRun/pages", "Successful").await["runSummary"]["successful"], 200);

    endpoint.set("bad", 0.0);
    world.create(run_of("failing", endpoint.metric("bad", json!({})))).await;
    ends(&world, "AnalysisRun/failing", "Failed").await;
    let is_wanted = |line: &str| {
        let parts = ["analysis_run_metric_phase{", r#"metric="bad""#, r#"phase="Failed""#, r#"type="Web""#, "} 1"];
        parts.iter().all(|part| line.contains(part))
    };
    eventually("the series", || async { controller.get("/metrics").await.lines().any(is_wanted).then_some(()) }).await;
}

#[tokio::test]
async fn what_a_webhook_undoes_and_an_invalid_spec_end_with_the_cause() {
    let (world, endpoint) = (World::new("undone-analysis").await, Endpoint::start().await);
    let set = |path: &str, value: Value| json!([{"op": "add", "path": path, "value": value}]);
    let (sandbox, namespace) = (&world.sandbox, &world.namespace);
    let no_results = set("/status/metricResults", json!([]));
    sandbox.rewriting_webhook(namespace, "UPDATE", "analysisruns", &no_results).await.unwrap();
    for operation in ["CREATE", "UPDATE"] {
        sandbox.rewriting_webhook(namespace, operation, "replicasets", &set("/spec/replicas", json!(0))).await.unwrap();
    }
    let mut app = App::plain("blue").rollout["spec"].take();
    let template = json!({"name": "blue", "selector": app["selector"].take(), "template": app["template"].take()});
    let sample = json!({"selector": template["selector"], "template": template["template"]});
    world.create(object("ReplicaSet", "sample", sample)).await;
    eventually("the webhooks to act", || async {
        let patched = world.patch("ReplicaSet/sample", json!({"spec": {"replicas": 1}})).await;
        (patched["spec"]["replicas"] == 0).then_some(())
    })
    .await;
    world.delete("ReplicaSet/sample").await;
    let _controller = full_controller(&world).await;

    world.create(run_of("undone", endpoint.metric("m", json!({"interval": "1h"})))).await;
    world.create(object("Experiment", "undone", json!({"templates": [template]}))).await;
    world.create(object("Experiment", "twins", json!({"templates": [template, template]}))).await;
    assert_says(&ends(&world, "AnalysisRun/undone", "Error").await["message"], "does not stick");
    assert_says(&ends(&world, "Experiment/undone", "Error").await["message"], "does not stick");
    assert_says(&ends(&world, "Experiment/twins", "Error").await["message"], "is used by an earlier template");
}
