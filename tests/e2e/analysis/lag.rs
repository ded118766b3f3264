//! A cache that trails gives no verdict. A controller that may list a kind and not watch it has such a cache for good.

use rollweir_tests::{App, Endpoint, World, eventually, json};

use super::*;

async fn controller_that_cannot_watch(world: &World, kinds: &[&str]) -> Controller {
    let identity = world.sandbox.service_account(&world.namespace, "trailing").await.unwrap();
    let all =
        ["rollouts", "experiments", "analysisruns", "analysistemplates", "replicasets", "services", "pods", "jobs"];
    let watched: Vec<_> = all.into_iter().filter(|kind| !kinds.contains(kind)).collect();
    let rules = json!([
        {"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list", "create", "update", "patch", "delete"]},
        {"apiGroups": ["*"], "resources": watched, "verbs": ["watch"]},
    ]);
    let rbac = "rbac.authorization.k8s.io";
    let of_kind = |kind: &str, mut fields: Value| {
        let head = json!({"apiVersion": format!("{rbac}/v1"), "kind": kind, "metadata": {"name": "trailing"}});
        json_patch::merge(&mut fields, &head);
        fields
    };
    world.create(of_kind("Role", json!({"rules": rules}))).await;
    let subjects = json!([{"kind": "ServiceAccount", "namespace": world.namespace, "name": "trailing"}]);
    let role = json!({"apiGroup": rbac, "kind": "Role", "name": "trailing"});
    world.create(of_kind("RoleBinding", json!({"roleRef": role, "subjects": subjects}))).await;
    let access = json!({"namespace": world.namespace, "verb": "list", "resource": "pods"});
    let review = json!({"kind": "SubjectAccessReview", "spec": {"user": identity.user, "resourceAttributes": access}});
    let is_allowed = || async { (world.create(review.clone()).await["status"]["allowed"] == true).then_some(()) };
    eventually("the role to take effect", is_allowed).await;
    world.controller().kubeconfig(&identity.kubeconfig).config("plugins: []").start().await
}

#[tokio::test]
async fn templates_and_a_job_that_no_watch_has_brought_are_found() {
    let (world, endpoint) = (World::new("analysis-lag").await, Endpoint::start().await);
    let _controller = controller_that_cannot_watch(&world, &["analysistemplates", "jobs"]).await;
    let mut app = App::plain("blue").rollout["spec"].take();
    let pods = json!({"name": "blue", "selector": app["selector"].take(), "template": app["template"].take()});
    let experiment = |name: &str| {
        let analysis = json!({"name": "check", "templateName": name, "requiredForCompletion": true});
        object("Experiment", name, json!({"templates": [pods], "analyses": [analysis]}))
    };
    // These two have the controller list the kinds, before what follows exists.
    world.create(experiment("absent")).await;
    world.create(run_of("first", job_metric("check:v1", "sleep"))).await;
    assert_says(&ends(&world, "Experiment/absent", "Error").await["message"], "AnalysisTemplate 'absent' not found");
    world.until("AnalysisRun/first", "to have a Job", |run| run["status"]["phase"] == "Running").await;

    world.create(template_of("inner", endpoint.metric("m", json!({})))).await;
    world.create(object("AnalysisTemplate", "outer", json!({"templates": [{"templateName": "inner"}]}))).await;
    world.create(experiment("outer")).await;
    ends(&world, "Experiment/outer", "Successful").await;

    // As a former leader leaves a run: its Job exists, and its status names it.
    let metric = job_metric("check:v1", "true");
    let mut job = object("Job", "left", metric["provider"]["job"]["spec"].clone());
    job["metadata"]["labels"] = json!({"analysisrun.argoproj.io/uid": "left"});
    job["metadata"]["annotations"] =
        json!({"analysisrun.argoproj.io/name": "left", "analysisrun.argoproj.io/namespace": world.namespace});
    world.create(job).await;
    world.until("Job/left", "to complete", |job| job["status"]["completionTime"].is_string()).await;
    let measurement =
        json!({"phase": "Running", "startedAt": "2020-01-01T00:00:00Z", "metadata": {"job-name": "left"}});
    let result = json!({"name": "job", "phase": "Running", "measurements": [measurement]});
    let mut run = run_of("left", metric);
    run["spec"]["metrics"][0]["consecutiveErrorLimit"] = 0.into();
    run["status"] = json!({"phase": "Running", "metricResults": [result]});
    world.create(run).await;
    ends(&world, "AnalysisRun/left", "Successful").await;
}
