//! `rollweir --dry-run` beside a running controller.

use std::collections::BTreeMap;

use rollweir_tests::{App, Value, World, json};

use super::{hasty_controller, two_steps};

/// Whether it passed, and what it printed. It must have written nothing.
async fn dry_run(world: &World, user: &str) -> (bool, String) {
    let identity = world.sandbox.identity(&world.namespace, user).await.unwrap();
    let mut audit = world.sandbox.audit_log(&identity.user).unwrap();
    let run = world.controller().kubeconfig(&identity.kubeconfig).args(&["--dry-run"]).spawn();
    let passed = run.until_exit().await.success();
    let requests = audit.requests().unwrap();
    assert!(!requests.is_empty() && requests.iter().all(|it| !it.is_write()));
    (passed, run.log())
}

#[tokio::test]
async fn a_dry_run_prints_writes_and_gaps_and_fails_on_what_it_cannot_serve() {
    let world = World::new("dry-run").await;
    let controller = hasty_controller(&world).await;
    world.configure_notifications(json!({"template.odd": "message: '{{genCA}}'"})).await;
    world.deploy(&App::istio_subset("app").replicas(1).steps(two_steps())).await;
    world.set_image("app", "app:v2").await;
    world.until_paused_at("app", 1).await;
    let (passed, printed) = dry_run(&world, "beside").await;
    assert!(
        passed && printed.contains("writes: 0") && printed.contains("lacks: template.odd of the notification"),
        "{printed}"
    );

    drop(controller);
    let route = json!([{"op": "replace", "path": "/spec/http/0/route/1/weight", "value": 70}]);
    world.patch("VirtualService/app", route).await;
    world.create_app(&App::plain("new")).await;
    let nginx = json!({"trafficRouting": {"istio": null, "nginx": {"stableIngress": "app"}}});
    world.create_app(&App::istio_host("other").strategy(nginx)).await;
    let (passed, printed) = dry_run(&world, "alone").await;
    assert!(!passed, "{printed}");
    let unserved = format!("cannot serve Rollout {}/other", world.namespace);
    for line in ["would patch VirtualService", "\n  @@ ", "weight: 70", "would create ReplicaSet new-", &unserved] {
        assert!(printed.contains(line), "no {line:?} in {printed}");
    }
}

/// The causes of a JSON report, each with its findings as text.
async fn causes(world: &World, more: &[&str]) -> (bool, BTreeMap<String, String>) {
    let run = world.controller().args(&["--dry-run", "-o", "json"]).args(more).spawn();
    let (passed, printed) = (run.until_exit().await.success(), run.log());
    // The log, which goes to standard error, is in the same file.
    let start = printed.find("{\n  \"safe\"").expect(&printed);
    let report = serde_json::Deserializer::from_str(&printed[start..]).into_iter::<Value>().next().unwrap().unwrap();
    assert_eq!(report["safe"], passed);
    let entry = |group: &Value| (group["cause"].as_str().unwrap().to_owned(), group["findings"].to_string());
    (passed, report["causes"].as_array().unwrap().iter().map(entry).collect())
}

#[tokio::test]
async fn a_dry_run_that_checks_no_rollout_is_not_safe() {
    let world = World::new("dry-run-empty").await;
    let labels = json!({"labels": {"argo-rollouts.argoproj.io/controller-instance-id": "blue"}});
    world.create_app(&App::plain("app").metadata(labels)).await;
    let (passed, found) = causes(&world, &[]).await;
    assert!(
        !passed && found["nothing-checked"].contains(&world.namespace) && found["other-instance"].contains("blue"),
        "{found:?}"
    );
    assert_eq!(causes(&world, &["--instance-id", "blue"]).await, (true, BTreeMap::new()));
}

#[tokio::test]
async fn a_dry_run_fails_on_a_pending_route_and_on_a_step_that_the_gateway_cannot_take() {
    let world = World::new("dry-run-routes").await;
    let mirror = json!({"setMirrorRoute": {"name": "shadow", "match": [{"method": {"exact": "GET"}}]}});
    let managed = json!({"trafficRouting": {"managedRoutes": [{"name": "shadow"}]}});
    let controller = hasty_controller(&world).await;
    world.deploy(&App::gateway("mirrored").replicas(1).strategy(managed).steps(json!([mirror]))).await;
    world.deploy(&App::gateway("refused").unserved().replicas(1).steps(two_steps())).await;
    drop(controller);
    let accepted = json!({"type": "Accepted", "status": "False", "reason": "NoMatchingListenerHostname", "message": "", "lastTransitionTime": "2025-01-01T00:00:00Z"});
    let parent =
        json!({"parentRef": {"name": "absent"}, "controllerName": "example.com/gateway", "conditions": [accepted]});
    world.patch("HTTPRoute/refused/status", json!({"status": {"parents": [parent]}})).await;

    let (passed, found) = causes(&world, &[]).await;
    assert!(!passed && found.keys().eq(["mirror-begins", "route-pending", "step-held"]), "{found:?}");
    assert!(
        found["route-pending"].contains("NoMatchingListenerHostname") && found["step-held"].contains("steps[0]"),
        "{found:?}"
    );
}

#[tokio::test]
async fn a_dry_run_foresees_what_templates_and_routes_will_do_at_the_next_release() {
    let world = World::new("dry-run-next").await;
    let template = |name: &str, condition: &str| {
        let web = json!({"url": "http://127.0.0.1/?q={{args.q}}", "jsonPath": "{$.v}"});
        let metrics = json!([{"name": "m", "successCondition": condition, "provider": {"web": web}}]);
        json!({"kind": "AnalysisTemplate", "metadata": {"name": name}, "spec": {"args": [{"name": "q"}], "metrics": metrics}})
    };
    world.create(template("gate", "result > 1")).await;
    world.create(template("broken", "result >= 0.95 and (")).await;
    let step =
        json!({"analysis": {"templates": [{"templateName": "gate"}], "args": [{"name": "q", "value": "a%20b"}]}});
    let mut app = App::gateway("app").unserved().steps(json!([step]));
    let backends = ["app-stable", "legacy"].map(|name| json!({"name": name, "port": 80, "weight": 50}));
    let route = app.companions.iter_mut().find(|object| object["kind"] == "HTTPRoute").unwrap();
    route["spec"]["rules"].as_array_mut().unwrap().push(json!({"backendRefs": backends}));
    world.create_app(&app).await;

    let (passed, found) = causes(&world, &[]).await;
    assert!(!passed && found.keys().eq(["argument-escaped", "broken-analysis", "rule-left-alone"]), "{found:?}");
    world.delete("AnalysisTemplate/broken").await;
    assert!(causes(&world, &["--accept", "argument-escaped,rule-left-alone"]).await.0);
}

#[tokio::test]
async fn a_dry_run_finds_rivals_for_a_subset_and_what_argo_does_in_another_cluster() {
    let world = World::new("dry-run-elsewhere").await;
    let app = App::istio_subset("app");
    world.create_app(&app).await;
    world.create_app(&App::plain("rival").spec(json!({"strategy": app.rollout["spec"]["strategy"]}))).await;
    let labels = json!({"istio.argoproj.io/primary-cluster": "true"});
    world.create(json!({"kind": "Secret", "metadata": {"name": "primary", "labels": labels}})).await;
    let job = json!({"spec": {"template": app.rollout["spec"]["template"]}});
    let metrics = json!([{"name": "m", "provider": {"job": job}}]);
    world.create(json!({"kind": "AnalysisTemplate", "metadata": {"name": "job"}, "spec": {"metrics": metrics}})).await;

    let elsewhere = world.controller().env("ARGO_ROLLOUTS_ANALYSIS_JOB_KUBECONFIG", "absent");
    let run = elsewhere.args(&["--dry-run"]).spawn();
    let (passed, printed) = (run.until_exit().await.success(), run.log());
    for words in ["steers the same backends of DestinationRule", "problem istio-elsewhere", "problem jobs-elsewhere"] {
        assert!(!passed && printed.contains(words), "no {words:?} in {printed}");
    }
}
