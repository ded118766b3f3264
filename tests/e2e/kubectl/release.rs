//! Releases steered from start to end with the plugin alone.

use rollweir_tests::*;

use super::{assert_says, command, command_in, outcome, run, run_for_json, try_run};

fn image(holder: &Value) -> &Value {
    &holder["spec"]["template"]["spec"]["containers"][0]["image"]
}

#[tokio::test]
async fn a_canary_is_watched_aborted_retried_promoted_and_undone() {
    let world = World::new("kubectl-canary").await;
    let _controller = world.controller().start().await;
    let roles =
        json!({"canaryMetadata": {"labels": {"role": "canary"}}, "stableMetadata": {"labels": {"role": "stable"}}});
    let steps = json!([{"setWeight": 50}, {"pause": {}}, {"pause": {"duration": "1h"}}]);
    world.create_app(&App::plain("app").replicas(2).steps(steps).strategy(roles)).await;
    assert!(run(&world, "status app --timeout 3m").await.ends_with("Healthy\n"));
    let first = world.get("Rollout/app").await["status"]["stableRS"].clone();

    let tree = world.spawn("get-watch", command_in(&world, "get rollout app --watch").as_std_mut());
    let rows = world.spawn("list-watch", command_in(&world, "list rollouts --watch").as_std_mut());
    assert_eq!(run(&world, "set image app app=app:v2").await, "rollout.argoproj.io/app image updated\n");
    world.until_paused_at("app", 1).await;
    for (watch, words) in [(&tree, "canary, 1/1 available"), (&rows, "Paused")] {
        eventually(words, || async { watch.log().contains(words).then_some(()) }).await;
    }
    assert_says(&run(&world, "get ro/app").await, &["Step: 1/3", "app:v2 (canary)", "├─ revision 2", "Pod Ready"]);
    assert_says(
        &run(&world, "list -A --name app").await,
        &[&format!("{} app Canary Paused 1/3 50 2 1", world.namespace)],
    );
    assert_says(
        &run(&world, "explain app").await,
        &["a pause step until promoted", "Since: 2", "rollweir promote app"],
    );
    assert_eq!(run(&world, "status app --watch=false").await, "Paused - CanaryPauseStep\n");
    try_run(&world, "status app -t 1s").await.assert_failed(3, "timed out");

    run(&world, "abort app").await;
    try_run(&world, "status app").await.assert_failed(1, "Degraded - RolloutAborted");
    try_run(&world, "promote app").await.assert_failed(1, "retry");
    run(&world, "retry rollout app").await;
    world.until_paused_at("app", 1).await;
    run(&world, "promote app").await;
    world.until_paused_at("app", 2).await;
    assert!(run_for_json(&world, "explain app").await["waiting"]["until"].is_string());
    run(&world, "promote app --full").await;
    run(&world, "status app").await;

    assert_says(&run(&world, "undo app").await, &["is going back to revision 1"]);
    let undone = world.until_paused_at("app", 1).await;
    assert_eq!((image(&undone), &undone["status"]["currentPodHash"]), (&json!("app:v1"), &first));
    assert_eq!(undone["spec"]["template"]["metadata"]["labels"], json!({"app": "app"}));
    try_run(&world, "undo app --to-revision 9").await.assert_failed(1, "which has: 2, 3");
}

#[tokio::test]
async fn a_workload_reference_is_updated_paused_and_restarted() {
    let world = World::new("kubectl-workload").await;
    let _controller = world.controller().start().await;
    let app = App::plain("app").replicas(1);
    let (selector, template) = (&app.rollout["spec"]["selector"], &app.rollout["spec"]["template"]);
    let spec = json!({"replicas": 0, "selector": selector, "template": template});
    world.create(json!({"kind": "Deployment", "metadata": {"name": "app"}, "spec": spec})).await;
    let reference = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "app"});
    world.deploy(&app.spec(json!({"template": null, "workloadRef": reference}))).await;

    assert_eq!(run(&world, "set image app *=app:v2").await, "deployment.apps/app image updated\n");
    run(&world, "status app").await;
    assert_says(&run(&world, "get app").await, &["app:v2 (stable)"]);

    run(&world, "pause app").await;
    world.until_phase("app", "Paused").await;
    assert_eq!(run(&world, "promote app").await, "rollout.argoproj.io/app resumed\n");
    let restarting = run_for_json(&world, "restart app").await;
    let is_restarted = |rollout: &Value| rollout["status"]["restartedAt"] == restarting["spec"]["restartAt"];
    world.until_rollout("app", "to restart", is_restarted).await;

    run(&world, "undo app").await;
    assert_eq!(image(&world.get("Deployment/app").await), "app:v1");
}

#[tokio::test]
async fn explain_names_the_controller_the_spec_the_pods_or_nothing() {
    let world = World::new("kubectl-explain").await;
    world.create_app(&App::istio_host("app").replicas(2).steps(json!([{"setWeight": 150}]))).await;
    assert_says(&run(&world, "explain app").await, &["the controller has not acted on the new spec", "Since: 2"]);

    let controller = world.controller().start().await;
    world.until_phase("app", "Degraded").await;
    assert_says(&run(&world, "explain app").await, &["steps[0].setWeight", "mend the spec"]);

    world.patch_spec("app", json!({"strategy": {"canary": {"steps": [{"setWeight": 50}]}}})).await;
    world.until_finished("app").await;
    assert_says(&run(&world, "explain app").await, &["Waiting: for nothing"]);

    world.set_image("app", "app:v2-unready").await;
    world.until_rollout("app", "to have a canary pod", |rollout| rollout["status"]["updatedReplicas"] == 1).await;
    // With the controller gone, the answer can come only from the plugin's own run of the engine.
    drop(controller);
    let waiting = &run_for_json(&world, "explain app").await["waiting"];
    let hash = world.get("Rollout/app").await["status"]["currentPodHash"].as_str().unwrap().to_owned();
    assert_says(waiting["cause"].as_str().unwrap(), &[&format!("app-{hash}"), "available"]);
    assert!(waiting["since"].is_string(), "{waiting}");
}

#[tokio::test]
async fn it_keeps_kubectls_conventions_and_says_what_went_wrong() {
    let world = World::new("kubectl-conventions").await;
    world.create_app(&App::plain("app")).await;
    assert_eq!(run_for_json(&world, "get app").await["spec"], world.get("Rollout/app").await["spec"]);
    let listed = from_yaml(&try_run(&world, "list -o yaml").await.stdout);
    assert_eq!((&listed[0]["kind"], &listed[0]["items"][0]["kind"]), (&json!("List"), &json!("Rollout")));
    let completions =
        outcome(command(&world.sandbox.kubeconfig(), &format!("__complete -n {} abort a", world.namespace)));
    assert_eq!(completions.await.succeeded(), "app\n:4\n");

    for verb in ["get", "status", "explain", "promote", "abort", "undo"] {
        try_run(&world, &format!("{verb} absent")).await.assert_failed(1, "\"absent\" not found");
    }
    try_run(&world, "pause absent app").await.assert_failed(1, "app paused");
    try_run(&world, "set image app wrong=app:v2").await.assert_failed(1, "the template has: app");
    try_run(&world, "list --context absent").await.assert_failed(1, "absent");
    try_run(&world, "list --as nobody").await.assert_failed(1, "forbidden");
    let relay = world.relay().await;
    relay.cut();
    outcome(command(&relay.kubeconfig, "status app")).await.assert_failed(1, "cannot reach the API server");
}
