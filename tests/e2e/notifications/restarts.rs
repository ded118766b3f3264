//! Receivers that are down, and controllers that die or hand over.

use super::*;

const OUTCOMES: [&str; 2] = ["rollout-completed", "rollout-aborted"];

async fn successor(world: &World, earlier: Controller) -> Controller {
    drop(earlier);
    world.delete("Lease").await;
    hasty(world).start().await
}

#[tokio::test]
async fn outcomes_outlast_a_dead_receiver_and_a_killed_controller_and_nobody_is_told_twice() {
    let (world, inbox) = (World::new("owed").await, Inbox::start().await);
    let services = json!({
        "service.webhook.up": inbox.webhook("up"),
        "service.webhook.down": inbox.webhook("down"),
        "defaultTriggers": "[on-rollout-completed, on-rollout-aborted]",
    });
    world.configure_notifications(config_of(&OUTCOMES, services)).await;
    inbox.set_down("down", true);
    let controller = hasty(&world).start().await;
    world.deploy(&subscribed(pausing("app"), &[("up", ""), ("down", "")])).await;
    world.set_image("app", "app:v2").await;
    world.until_paused_at("app", 0).await;
    world.abort("app").await;
    world.until_phase("app", "Degraded").await;
    world.set_image("app", "app:v3").await;
    world.until_paused_at("app", 0).await;
    world.promote("app").await;
    let is_recorded = |it: &Value| {
        condition(it, "NotificationsOwed")["message"].as_str().is_some_and(|it| it.matches("told").count() == 3)
    };
    world.until_rollout("app", "to have recorded the first receiver", is_recorded).await;
    assert!(inbox.refusals() > 0);

    let controller = successor(&world, controller).await;
    inbox.set_down("down", false);
    until_nothing_is_owed(&world, "app").await;
    let _controller = successor(&world, controller).await;
    world.set_image("app", "app:v4").await;
    world.until_paused_at("app", 0).await;
    world.promote("app").await;
    let expected =
        ["rollout-completed app:v1", "rollout-aborted app:v2", "rollout-completed app:v3", "rollout-completed app:v4"];
    assert_eq!([inbox.until("up", "v4").await, inbox.until("down", "v4").await], [expected, expected]);
}

#[tokio::test]
async fn controllers_that_are_killed_amid_a_fleet_lose_no_outcome_and_repeat_one_each_at_most() {
    const APPS: usize = 24;
    const KILLS: usize = 4;
    let (world, inbox) = (World::new("killed").await, Inbox::start().await);
    let mut data = config_of(&OUTCOMES, json!({"service.webhook.all": inbox.webhook("all")}));
    data["template.rollout-completed"] = "message: '{{.rollout.metadata.name}}'".into();
    data["subscriptions"] = "[{recipients: [all], triggers: [on-rollout-completed]}]".into();
    world.configure_notifications(data).await;
    for index in 0..APPS {
        world.create_app(&App::plain(&format!("app-{index}")).replicas(0)).await;
    }
    for _ in 0..KILLS {
        let (before, controller) = (inbox.messages("all").len(), hasty(&world).budget(20.0, 5).spawn());
        eventually("more messages", || async { (inbox.messages("all").len() >= APPS.min(before + 3)).then_some(()) })
            .await;
        drop(controller);
        world.delete("Lease").await;
    }
    let _controller = hasty(&world).start().await;
    let is_done = |it: &&Value| is_promoted(it) && condition(it, "NotificationsOwed").is_null();
    world.until_list("Rollout", "all told of", |all| all.len() == APPS && all.iter().all(is_done)).await;
    let told = inbox.messages("all");
    assert!(
        told.iter().collect::<std::collections::BTreeSet<_>>().len() == APPS && told.len() <= APPS + KILLS,
        "{told:?}"
    );
}

#[tokio::test]
async fn a_standby_sends_nothing_and_takes_over_threads_and_once_per_records() {
    let (world, inbox) = (World::new("threads").await, Inbox::start().await);
    let data = json!({
        "service.slack": format!("{{apiURL: '{}', token: a}}", inbox.url),
        "trigger.on-healthy": json!([{"when": "rollout.status.phase == 'Healthy'", "oncePer": "rollout.metadata.labels.once", "send": ["t"]}]).to_string(),
        "template.t": "{message: '{{.rollout.metadata.labels.once}}', slack: {groupingKey: '{{.rollout.metadata.name}}'}}",
    });
    world.configure_notifications(data).await;
    let by_argo = json!({"a:on-healthy:[0].qYwPqtSSDQgdyGN38qWobdZi5qc:slack:team": 1}).to_string();
    let metadata = json!({"labels": {"once": "a"}, "annotations": {"notified.notifications.argoproj.io": by_argo}});
    let leader = hasty(&world).start().await;
    let _standby = hasty(&world).spawn();
    world.deploy(&subscribed(pausing("app").metadata(metadata), &[("on-healthy.slack", "team")])).await;
    let label = async |value: &str| world.patch("Rollout/app", json!({"metadata": {"labels": {"once": value}}})).await;
    label("b").await;
    inbox.until("chat.postMessage", "text=b").await;
    leader.signal(Signal::SIGTERM);
    leader.until_exit().await;
    label("c").await;
    let [first, reply] = &inbox.until("chat.postMessage", "text=c").await[..] else { panic!("two messages are due") };
    assert!(!first.contains("thread_ts") && reply.ends_with("thread_ts=1"), "{first} {reply}");
    assert!(!world.list("ReplicaSet").await[0].to_string().contains("notification-threads"));
}
