//! Notifications, from the real controller to local receivers.

mod config;
mod receivers;
mod release;
mod restarts;

use rollweir_tests::*;

const HASTY: &str = "traffic: {settle: 100ms, drain: 100ms}\n";

fn hasty(world: &World) -> Launcher<'_> {
    world.controller().config(HASTY)
}

/// Takes what follows `subscribe.`, and the recipients.
fn subscribed(app: App, subscriptions: &[(&str, &str)]) -> App {
    let annotations =
        subscriptions.iter().map(|(name, to)| (format!("notifications.argoproj.io/subscribe.{name}"), *to));
    app.metadata(json!({"annotations": annotations.collect::<Value>()}))
}

fn pausing(name: &str) -> App {
    App::plain(name).replicas(1).steps(json!([{"pause": {}}]))
}

/// A config in which each of these triggers sends the message `<trigger> <image>`.
fn config_of(triggers: &[&str], more: Value) -> Value {
    let mut data = more;
    for trigger in triggers {
        data[format!("trigger.on-{trigger}")] = format!("- send: [{trigger}]").into();
        data[format!("template.{trigger}")] =
            format!("message: {trigger} {{{{(index .rollout.spec.template.spec.containers 0).image}}}}").into();
    }
    data
}

async fn until_nothing_is_owed(world: &World, name: &str) -> Value {
    world.until_rollout(name, "to owe nothing", |rollout| condition(rollout, "NotificationsOwed").is_null()).await
}
