//! Argo's metric and step plugins.

use rollweir_tests::{World, condition, json};

use super::*;

fn run(name: &str, answers: Value, more: Value) -> Value {
    let mut metric = json!({"name": "m", "successCondition": "false", "provider": {"plugin": {NAME: answers}}});
    json_patch::merge(&mut metric, &more);
    let key = json!({"name": "key", "valueFrom": {"secretKeyRef": {"name": "key", "key": "key"}}});
    let spec = json!({"args": [key], "metrics": [metric], "measurementRetention": [{"metricName": "m", "limit": 1}]});
    json!({"kind": "AnalysisRun", "metadata": {"name": name}, "spec": spec})
}

#[tokio::test]
#[ignore = "needs the test plugins built with Go"]
async fn a_metric_plugin_of_either_version_judges_resumes_and_is_terminated() {
    let test = async |program: &str| {
        let world = World::new("argo-metric").await;
        let plugins = [entry(&world, program, &["-kind=metricprovider"])];
        let _controller = controller(&world, &plugins).args(&["--controllers=analysis"]).start().await;
        world.create(json!({"kind": "Secret", "metadata": {"name": "key"}, "stringData": {"key": "hunter2"}})).await;
        let running = json!({"phase": "Running", "metadata": {"job": "7"}});
        let done = json!({"phase": "Successful", "value": "[1]", "message": "with {{args.key}}"});
        let twice = json!({"count": 2, "interval": "1s", "failureLimit": "1"});
        let sent = world.create(run("twice", json!({"run": running, "resume": done}), twice)).await;
        let ended = world.until("AnalysisRun/twice", "to pass", |it| it["status"]["phase"] == "Successful").await;
        let result = &ended["status"]["metricResults"][0];
        assert_eq!((&result["count"], &result["metadata"]), (&json!(2), &json!({"asked": "m"})));
        assert_eq!(result["measurements"][0]["value"], "[1]");
        assert!(!ended["status"].to_string().contains("hunter2"), "{ended}");
        let resumed = called(&world, "Resume").await;
        assert_eq!(lost(&json!({"spec": sent["spec"], "kind": "AnalysisRun"}), &resumed["run"], program), [""; 0]);
        assert_eq!(resumed["metric"]["provider"]["plugin"][NAME]["resume"]["message"], "with hunter2");
        assert_eq!(lost(&running, &resumed["measurement"], program), [""; 0]);
        assert_eq!(called(&world, "GarbageCollect").await["limit"], 1);

        world.create(run("endless", json!({"run": running, "resume": running}), json!({}))).await;
        world.until("AnalysisRun/endless", "to measure", |it| it["status"]["metricResults"][0].is_object()).await;
        world.patch("AnalysisRun/endless", json!({"spec": {"terminate": true}})).await;
        assert_eq!(called(&world, "Terminate").await["measurement"]["metadata"]["job"], "7");
    };
    tokio::join!(test(NEW), test(OLD));
}

fn step(config: Value) -> Value {
    json!({"plugin": {"name": NAME, "config": config}})
}

fn records(rollout: &Value) -> Vec<String> {
    let all = rollweir_tests::items(&rollout["status"]["canary"]["stepPluginStatuses"]).iter();
    all.map(|it| format!("{} {} {}", it["index"], it["operation"], it["phase"]).replace('"', "")).collect()
}

#[tokio::test]
#[ignore = "needs the test plugins built with Go"]
async fn steps_run_terminate_and_abort_and_a_hung_one_does_not_hold_the_traffic() {
    let world = World::new("argo-step").await;
    let mut plugin = entry(&world, NEW, &["-kind=step"]);
    plugin["callTimeout"] = "5m".into();
    let gateway = json!({"name": "argoproj-labs/gatewayAPI", "command": ["rollweir-plugin-gateway-api"]});
    let _controller = controller(&world, &[plugin, gateway]).start().await;
    let passes = step(json!({"Run": {"phase": "Successful", "status": {"id": 7}}}));
    let runs = step(json!({"Run": {"phase": "Running", "seconds": 90, "message": "busy"}}));
    let apps = [
        App::plain("skipped").steps(json!([runs])),
        App::plain("fails").steps(json!([passes, step(json!({"Run": {"phase": "Failed", "message": "no"}}))])),
        App::gateway("hangs").unserved().steps(json!([{"setWeight": 30}, step(json!({"Run": {"hangs": true}}))])),
    ];
    for app in apps {
        world.deploy(&app.clone().replicas(2)).await;
        world.set_image(&app.name, "app:v2").await;
    }

    let failed = world.until("Rollout/fails", "to be undone", |it| records(it).len() == 3).await;
    assert_eq!(records(&failed), ["0 Run Successful", "1 Run Failed", "0 Abort Successful"]);
    assert!(
        condition(&failed, "Progressing")["message"]
            .as_str()
            .unwrap()
            .ends_with("Step Plugin 2 (test/echo) failed: no")
    );
    let undone = called(&world, "Abort").await;
    assert_eq!(
        undone["context"],
        json!({"PluginName": NAME, "Config": passes["plugin"]["config"], "Status": {"id": 7}})
    );
    assert_eq!(lost(&failed["spec"], &undone["rollout"]["spec"], "spec"), [""; 0]);

    let has_run = |it: &Value| it["status"]["canary"]["stepPluginStatuses"][0]["executions"] == 1;
    let running = world.until("Rollout/skipped", "to have run", has_run).await;
    assert_eq!(running["status"]["canary"]["stepPluginStatuses"][0]["backoff"], "90s");
    world.promote_full("skipped").await;
    world
        .until("Rollout/skipped", "to terminate", |it| records(it) == ["0 Run Running", "0 Terminate Successful"])
        .await;

    let hangs = || calls(&world, "Run").into_iter().find(|call| call["rollout"]["metadata"]["name"] == "hangs");
    eventually("the call that hangs", || async { hangs() }).await;
    world.abort("hangs").await;
    world.until("HTTPRoute/hangs", "to lose its weight", |route| rollweir_tests::canary_weight(route) == 0).await;
}

#[tokio::test]
#[ignore = "needs the test plugins built with Go"]
async fn a_disabled_step_passes_and_one_whose_plugin_is_not_configured_is_refused_until_it_is() {
    let world = World::new("argo-disabled").await;
    let data = json!({"stepPlugins": "- {name: test/off, location: file:///nowhere, disabled: true}"});
    world.create(json!({"kind": "ConfigMap", "metadata": {"name": "argo-rollouts-config"}, "data": data})).await;
    let _controller = controller(&world, &[]).start().await;
    let steps = json!([{"plugin": {"name": "test/off"}}, step(json!({"Run": {"phase": "Successful"}}))]);
    world.create_app(&App::plain("app").replicas(1).steps(steps)).await;
    let refused = world.until_phase("app", "Degraded").await;
    assert!(
        refused["status"]["message"].as_str().unwrap().contains("steps[1].plugin: the step plugin test/echo is not")
    );
    world.write("config.yaml", &json!({"plugins": [entry(&world, NEW, &["-kind=step"])]}).to_string());
    world.until_promoted("app").await;
    world.set_image("app", "app:v2").await;
    let promoted = world.until_promoted("app").await;
    assert_eq!(promoted["status"]["canary"]["stepPluginStatuses"][0]["disabled"], true);
    assert_eq!(calls(&world, "Run").len(), 1);
}
