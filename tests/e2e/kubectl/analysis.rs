//! AnalysisRuns and Experiments.

use rollweir_tests::*;

use super::{assert_says, run, run_for_json, try_run};

fn template(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "AnalysisTemplate", "metadata": {"name": name}, "spec": spec})
}

#[tokio::test]
async fn a_run_is_made_from_nested_templates_shown_and_terminated() {
    let world = World::new("kubectl-run").await;
    let _controller = world.controller().start().await;
    let web = json!({"url": format!("{}/?v={{{{args.value}}}}", world.sandbox.echo_url().trim_end_matches('/')), "jsonPath": "{$.v}"});
    let metric = json!({"name": "echo", "interval": "1h", "successCondition": "result == 7", "provider": {"web": web}});
    world.create(template("inner", json!({"args": [{"name": "value"}], "metrics": [metric]}))).await;
    let outer =
        world.write("outer.json", &template("outer", json!({"templates": [{"templateName": "inner"}]})).to_string());

    try_run(&world, "create analysisrun --from absent").await.assert_failed(1, "'absent' not found");
    try_run(&world, "create analysisrun --from inner").await.assert_failed(1, "-a value=VALUE");
    try_run(&world, "create analysisrun --from inner -a value=7 -a vlaue=8").await.assert_failed(1, "vlaue");
    let created = run_for_json(&world, &format!("create analysisrun --from-file {} -a value=7", outer.display())).await;
    let name = name_of(&created);
    assert!(name.starts_with("outer-"), "{name}");

    let address = format!("AnalysisRun/{name}");
    world.until(&address, "to measure", |run| run["status"]["metricResults"][0]["successful"] == 1).await;
    assert_says(&run(&world, &format!("get {address}")).await, &["echo Metric Running 1 successful, last value 7"]);
    run(&world, &format!("terminate analysisrun {name}")).await;
    world.until(&address, "to end", |run| run["status"]["phase"] == "Successful").await;
    assert_says(&run(&world, "list analysisruns").await, &[&format!("{name} Successful")]);
}

#[tokio::test]
async fn an_experiment_is_shown_terminated_and_retried() {
    let world = World::new("kubectl-experiment").await;
    let controller = world.controller().start().await;
    let spec = &App::plain("trial").rollout["spec"];
    let templates = json!([{"name": "a", "selector": spec["selector"], "template": spec["template"]}]);
    world.create(json!({"kind": "Experiment", "metadata": {"name": "trial"}, "spec": {"templates": templates}})).await;
    world.until("Experiment/trial", "to run", |experiment| experiment["status"]["phase"] == "Running").await;
    assert_says(&run(&world, "get experiment trial").await, &["└─ trial-a ReplicaSet Healthy", "Pod Ready"]);

    try_run(&world, "terminate trial").await.assert_failed(1, "`experiment NAME`");
    run(&world, "terminate experiment trial").await;
    world.until("Experiment/trial", "to end", |experiment| experiment["status"]["phase"] == "Successful").await;
    drop(controller);
    assert_eq!(run_for_json(&world, "retry experiment trial").await.get("status"), None);
}
