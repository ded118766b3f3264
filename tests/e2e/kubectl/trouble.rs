//! The commonest failures, as `list` finds them and `explain` tells them.

use rollweir_tests::*;

use super::{assert_says, command, outcome, run, run_for_json};

async fn until_says(world: &World, line: &str, words: &str) -> String {
    eventually(words, || async { Some(run(world, line).await).filter(|output| output.contains(words)) }).await
}

#[tokio::test]
async fn pods_that_do_not_come_up_are_found_and_explained() {
    let world = World::new("kubectl-pods").await;
    let _controller = world.controller().start().await;
    let (namespace, faults) = (&world.namespace, ["crashing", "missing", "unschedulable"]);
    let all = ["crashing", "missing", "unschedulable", "refused", "fine"];
    for name in all {
        world.create_app(&App::plain(name).replicas(2).steps(json!([{"setWeight": 50}]))).await;
    }
    for name in all {
        world.until_promoted(name).await;
    }
    for fault in faults {
        world.set_image(fault, &format!("app:v2-{fault}")).await;
    }

    until_says(&world, "explain crashing", "Deadline: ").await;
    let crashing = until_says(&world, "explain crashing", "Pods: CrashLoopBackOff: pod crashing-").await;
    let logs = format!("-n {namespace} -c app --previous");
    assert_says(
        &crashing,
        &["Last exit: code 137 (OOMKilled)", "See: kubectl logs crashing-", &logs, "Deadline: no earlier than 2"],
    );
    assert_says(&run(&world, "get crashing").await, &["Weight: 0 (set to 50)"]);
    let missing = until_says(&world, "explain missing", "Pods: ErrImagePull: pod missing-").await;
    assert_says(&missing, &["the image does not exist", "See: kubectl describe pod missing-"]);
    assert_says(&until_says(&world, "explain unschedulable", "Pods: Unschedulable").await, &["Insufficient cpu"]);

    let enforce = json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "baseline"}}});
    world.patch(&format!("Namespace/{namespace}"), enforce).await;
    world.patch_spec("refused", json!({"template": {"spec": {"hostPID": true}}})).await;
    assert_says(
        &until_says(&world, "explain refused", "Pods: FailedCreate").await,
        &["violates PodSecurity", "hostPID"],
    );

    let reasons = ["CrashLoopBackOff: pod", "ErrImagePull: pod", "Unschedulable: pod", "FailedCreate"];
    for reason in reasons {
        until_says(&world, "list --stuck", reason).await;
    }
    assert_eq!(run_for_json(&world, "list --stuck").await["items"].as_array().unwrap().len(), reasons.len());
    let healthy = run(&world, "list --status healthy,degraded").await;
    assert!(healthy.lines().count() == 2 && healthy.contains("\nfine Canary Healthy"), "{healthy}");
}

#[tokio::test]
async fn an_analysis_that_fails_errs_or_is_inconclusive_is_explained_to_a_viewer() {
    let world = World::new("kubectl-metrics").await;
    let _controller = world.controller().start().await;
    let url = format!("{}/?v=7", world.sandbox.echo_url().trim_end_matches('/'));
    let metric = |path: &str, failure: &str| {
        let provider = json!({"web": {"url": url, "jsonPath": path}});
        json!({"name": "echo", "successCondition": "result < {{args.most}}", "failureCondition": failure, "consecutiveErrorLimit": 0, "provider": provider})
    };
    let cases = [
        ("failed", metric("{$.v}", "")),
        ("erring", metric("{$.absent}", "")),
        ("unsure", metric("{$.v}", "result > 9")),
    ];
    for (name, metric) in &cases {
        let spec = json!({"args": [{"name": "most", "value": "5"}], "metrics": [metric]});
        world.create(json!({"kind": "AnalysisTemplate", "metadata": {"name": name}, "spec": spec})).await;
        world
            .deploy(&App::plain(name).replicas(1).steps(json!([{"analysis": {"templates": [{"templateName": name}]}}])))
            .await;
        world.set_image(name, "app:v2").await;
    }
    for (name, phase) in [("failed", "Degraded"), ("erring", "Degraded"), ("unsure", "Paused")] {
        world.until_phase(name, phase).await;
    }

    let viewer = world.sandbox.service_account(&world.namespace, "viewer").await.or_fail();
    let rule =
        json!({"apiGroups": ["argoproj.io"], "resources": ["rollouts", "analysisruns"], "verbs": ["get", "list"]});
    world.create(json!({"kind": "Role", "metadata": {"name": "viewer"}, "rules": [rule]})).await;
    let role = json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "viewer"});
    let subjects = json!([{"kind": "ServiceAccount", "name": "viewer"}]);
    world
        .create(json!({"kind": "RoleBinding", "metadata": {"name": "viewer"}, "roleRef": role, "subjects": subjects}))
        .await;
    let as_viewer = async |line: &str| outcome(command(&viewer.kubeconfig, line)).await;
    eventually("the viewer's rights", || async { (as_viewer("list --stuck").await.code == 0).then_some(()) }).await;

    let failed = as_viewer("explain failed").await.succeeded();
    assert_says(
        &failed,
        &["Analysis: run failed-", "Metric: echo is Failed", "Passes if: result < 5\n", "Measured: 7 (Failed)"],
    );
    assert_says(
        &failed,
        &["Not read: Pods: pods is forbidden", "Not read: analysis templates", "rollweir retry failed"],
    );
    let erring: Value = serde_json::from_str(&as_viewer("explain erring -o json").await.succeeded()).or_fail();
    assert_says(erring["analysis"][0]["metrics"][0]["error"].as_str().unwrap(), &["absent"]);
    assert_says(
        &as_viewer("explain unsure").await.succeeded(),
        &["Fails if: result > 9", "Measured: 7 (Inconclusive)"],
    );
}
