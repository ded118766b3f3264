//! What is told of a release, and what that costs.

use super::*;

#[tokio::test]
async fn the_stock_triggers_tell_of_each_transition_once_and_in_order() {
    let (world, inbox, endpoint) = (World::new("told").await, Inbox::start().await, Endpoint::start().await);
    let mut data = inbox.stock_config();
    data["service.webhook.more"] = inbox.webhook("more").into();
    data["trigger.on-traffic-weight-updated"] = "- send: [weight]".into();
    data["template.weight"] = "message: weight {{.rollout.status.canary.weights.canary.weight}}".into();
    data["trigger.on-analysis-run-failed"] =
        "- send: [analysis-run-failed]\n- {when: len(analysisRuns) > 9, send: [weight]}".into();
    data["template.analysis-run-failed"] =
        "message: '{{range .analysisRuns}}measured {{(index (index .status.metricResults 0).measurements 0).value}}{{end}}'".into();
    world.configure_notifications(data).await;
    let spec = json!({"metrics": [endpoint.metric("m", json!({}))]});
    world.create(json!({"kind": "AnalysisTemplate", "metadata": {"name": "check"}, "spec": spec})).await;
    let controller = hasty(&world).start().await;
    let steps = json!([{"setWeight": 20}, {"pause": {}}, {"analysis": {"templates": [{"templateName": "check"}]}}]);
    world
        .deploy(&subscribed(
            App::istio_subset("app").replicas(1).steps(steps),
            &[("on-traffic-weight-updated.more", "")],
        ))
        .await;
    for (image, measured, phase) in [("app:v2", 1.0, "Healthy"), ("app:v3", 0.0, "Degraded")] {
        endpoint.set("m", measured);
        world.set_image("app", image).await;
        world.until_paused_at("app", 1).await;
        world.promote("app").await;
        world.until_phase("app", phase).await;
    }
    world.set_image("app", "app:v2").await;
    let told = inbox.until("all", "rolled back").await;
    until_nothing_is_owed(&world, "app").await;

    let prefix = format!("{}/app ", world.namespace);
    let told = told
        .iter()
        .map(|it| it.trim_start_matches(&prefix))
        .filter(|it| !it.contains("scaling") && !it.contains("being analysed"));
    let told: Vec<_> = told.map(|it| it.split(" Rollout aborted").next().unwrap()).collect();
    let [first_step, pause, second_step] =
        ["is past step 1 of 3.", "is paused (CanaryPauseStep).", "is past step 2 of 3."];
    #[rustfmt::skip]
    assert_eq!(told, [
        "has begun to release revision 1.", "has released revision 1.",
        "has begun to release revision 2.", first_step, pause, second_step, "is past step 3 of 3.", "has released revision 2.",
        "has begun to release revision 3.", first_step, pause, second_step, "measured 0", "is going back to its stable revision.",
        "has begun to release revision 4.", "is being rolled back, as revision 4.",
    ]);
    assert_eq!(inbox.messages("more")[0], "weight 20");
    assert!(inbox.messages("all").iter().any(|it| it.contains("is scaling. Scaled")));
    let series = format!(
        r#"notification_send_success{{name="app",namespace="{}",reason="RolloutAborted",type="Warning"}} 1"#,
        world.namespace
    );
    assert!(controller.get("/metrics").await.contains(&series));
}

#[tokio::test]
async fn a_rollout_that_waits_for_long_is_told_of_as_stuck_once() {
    let (world, inbox) = (World::new("stuck").await, Inbox::start().await);
    world.configure_notifications(inbox.stock_config()).await;
    let _controller = world.controller().config("notifications: {stuckAfter: 7s}").start().await;
    world.create_app(&App::plain("app").replicas(1).pod_delays(600.0, 0.0)).await;
    inbox.until("all", "are not available").await;
    world.scale("app", 2).await;
    let told = inbox.until("all", "from 1 to 2").await;
    assert_eq!(told.iter().filter(|it| it.contains("is stuck since")).count(), 1);
}

#[tokio::test]
async fn with_no_config_a_subscribed_rollout_is_written_to_as_any_other() {
    let world = World::new("untold").await;
    let mut audit = world.audit();
    let controller = hasty(&world).start().await;
    world.deploy(&subscribed(pausing("app"), &[("on-rollout-completed.slack", "team")])).await;
    let requests = audit.requests().or_fail();
    let for_config = requests.iter().filter(|it| it.uri.contains("notification") && !it.is_upkeep());
    assert_eq!(for_config.map(|it| format!("{} {}", it.verb, it.resource)).collect::<Vec<_>>(), ["list configmaps"]);
    assert!(!world.get("Rollout/app").await.to_string().contains("NotificationsOwed"));
    assert!(!controller.get("/metrics").await.contains("notification"));
}
