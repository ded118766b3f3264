//! `rollweir --dry-run` beside a running controller.

use rollweir_tests::{App, World, json};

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
    let subscription =
        json!({"annotations": {"notifications.argoproj.io/subscribe.on-rollout-completed.slack": "team"}});
    world.deploy(&App::istio_subset("app").replicas(1).steps(two_steps()).metadata(subscription)).await;
    world.set_image("app", "app:v2").await;
    world.until_paused_at("app", 1).await;
    let (passed, printed) = dry_run(&world, "beside").await;
    assert!(passed && printed.contains("writes: 0") && printed.contains("lacks: notifications"), "{printed}");

    drop(controller);
    let route = json!([{"op": "replace", "path": "/spec/http/0/route/1/weight", "value": 70}]);
    world.patch("VirtualService/app", route).await;
    world.create_app(&App::plain("new")).await;
    let nginx = json!({"trafficRouting": {"istio": null, "nginx": {"stableIngress": "app"}}});
    world.create_app(&App::istio_host("other").strategy(nginx)).await;
    let (passed, printed) = dry_run(&world, "alone").await;
    assert!(!passed, "{printed}");
    let unserved = format!("cannot serve Rollout {}/other", world.namespace);
    for line in ["would patch VirtualService", "would create ReplicaSet new-", &unserved] {
        assert!(printed.contains(line), "no {line:?} in {printed}");
    }
}
