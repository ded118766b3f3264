//! Configs that change, are half wrong, or are a tenant's.

use super::*;

const SECRET: &str = "very-secret-path";

#[tokio::test]
async fn a_config_is_taken_up_live_and_its_faults_are_named_without_its_secrets() {
    let (world, inbox) = (World::new("live").await, Inbox::start().await);
    let controller = hasty(&world).args(&["--loglevel=trace"]).start().await;
    let subscriptions =
        [("on-rollout-paused.hook", ""), ("on-rollout-paused.broken", ""), ("on-rollout-deleted.hook", "")];
    world.deploy(&subscribed(pausing("app"), &subscriptions)).await;
    world.set_notification_secret(json!({"path": format!("{SECRET}\n")})).await;
    let services = json!({"service.webhook.hook": inbox.webhook("$path"), "service.webhook.broken": "url: $path"});
    world.configure_notifications(config_of(&["rollout-paused", "rollout-deleted"], services)).await;
    controller.until_logged("service.webhook.broken of the notification config").await;

    inbox.set_down(SECRET, true);
    world.set_image("app", "app:v2").await;
    controller.until_logged("will try again").await;
    let metrics = controller.get("/metrics").await;
    let config = format!(r#"config="{}""#, world.namespace);
    for series in [
        format!("rollweir_notification_entries_disabled{{{config}}} 1"),
        format!(r#"queue_depth{{{config},service="hook"}} 1"#),
    ] {
        assert!(metrics.contains(&series), "no {series} in {metrics}");
    }
    world.patch("Secret/argo-rollouts-notification-secret", json!({"stringData": {"path": "mended"}})).await;
    assert_eq!(inbox.until("mended", "paused").await, ["rollout-paused app:v2"]);

    let events =
        world.until_list("Event?fieldSelector=reason=NotificationFailed", "a warning", |all| !all.is_empty()).await;
    let [event] = &events[..] else { panic!("one delivery has failed: {events:?}") };
    assert!(
        event["message"].as_str().unwrap().contains("service.webhook.broken is disabled") && event["type"] == "Warning"
    );
    world.delete("Rollout/app").await;
    inbox.until("mended", "rollout-deleted app:v2").await;
    assert!(!controller.log().contains(SECRET) && !event.to_string().contains(SECRET));
}

#[tokio::test]
async fn a_tenant_has_its_own_secret_and_only_the_listed_hosts_and_cannot_hold_up_others() {
    let (central, tenant, inbox) = (World::new("central").await, World::new("tenant").await, Inbox::start().await);
    central.set_notification_secret(json!({"central": SECRET})).await;
    let services =
        json!({"service.webhook.hook": inbox.webhook("central"), "service.webhook.audit": inbox.webhook("audit")});
    central.configure_notifications(config_of(&["rollout-completed"], services)).await;
    tenant.set_notification_secret(json!({"own": "mine"})).await;
    let data = json!({
        "service.webhook.hook": inbox.webhook("$own-$central").replace("-$", "/$"),
        "service.webhook.other": inbox.webhook("other").replace("127.0.0.1", "localhost"),
        "trigger.on-rollout-completed": "[{send: [endless]}, {send: [t]}]",
        "template.endless": "message: '{{range 100000}}{{range 100000}}{{end}}{{end}}'",
        "template.t": "message: 'secrets {{keys .secrets}}'",
    });
    tenant.configure_notifications(data).await;
    let flags = ["--namespaced", "--namespace", &tenant.namespace, "--self-service-notification-enabled"];
    let controller = central
        .controller()
        .cluster_wide()
        .args(&flags)
        .config("notifications: {tenantHosts: [127.0.0.1]}")
        .start()
        .await;
    let subscriptions = ["hook", "audit", "other"].map(|service| format!("on-rollout-completed.{service}"));
    tenant.deploy(&subscribed(pausing("app"), &subscriptions.each_ref().map(|name| (name.as_str(), "")))).await;

    assert_eq!(inbox.until("audit", "completed").await.len(), 1);
    assert_eq!(inbox.until("mine/$central", "secrets").await, ["secrets [own]"]);
    until_nothing_is_owed(&tenant, "app").await;
    assert!(inbox.messages("central").is_empty() && inbox.messages("other").is_empty());
    controller.until_logged("the host localhost is not in notifications.tenantHosts").await;
    controller.until_logged("template.endless: message: it ").await;
}
