//! `kubectl rollweir notifications`.

use super::*;

#[tokio::test]
async fn the_commands_show_try_and_check_a_config_and_fail_when_it_does() {
    let (world, inbox) = (World::new("notifications").await, Inbox::start().await);
    world.set_notification_secret(json!({"path": "very-secret"})).await;
    let data = json!({
        "service.webhook.hook": inbox.webhook("$path"),
        "template.hello": "message: '{{.rollout.metadata.name}} has {{.secrets.path}}'",
        "trigger.on-rollout-paused": "- send: [hello]",
        "trigger.on-large": "- {when: rollout.spec.replicas > 3, oncePer: rollout.metadata.generation, send: [hello]}",
    });
    world.configure_notifications(data).await;
    let subscribe = |name: &str| json!({"annotations": {format!("notifications.argoproj.io/subscribe.{name}"): ""}});
    world
        .create_app(
            &App::plain("app").metadata(subscribe("on-rollout-paused.hook")).metadata(subscribe("on-large.hook")),
        )
        .await;
    let line = |words: &str| format!("notifications --controller-namespace {} {words}", world.namespace);

    for (words, phrases) in [
        ("template get", &["hello {{.rollout.metadata.name}} has"][..]),
        ("trigger get on-large -o yaml", &["oncePer: rollout.metadata.generation"]),
        ("trigger run on-large app", &["rollout.spec.replicas > 3 true"]),
        ("template notify hello app", &["app has *****"]),
        ("template notify hello app --recipient hook", &["sent to hook"]),
        ("check app", &["at each such event", "when rollout.spec.replicas > 3 (now true), once per", "\nok"]),
    ] {
        let printed = run(&world, &line(words)).await;
        assert_says(&printed, phrases);
        assert!(!printed.contains("very-secret"), "{printed}");
    }
    assert_eq!(inbox.messages("very-secret"), ["app has very-secret"]);

    inbox.set_down("very-secret", true);
    world.patch("Rollout/app", json!({"metadata": subscribe("on-large.slack")})).await;
    world
        .patch(&format!("ConfigMap/{NOTIFICATION_CONFIG}"), json!({"data": {"template.bad": "message: '{{nope}}'"}}))
        .await;
    for (words, cause) in [
        ("template notify hello app --recipient hook", "cannot notify hook: the receiver answered 503"),
        ("template notify bad app", "there is no function nope"),
        ("trigger run on-absent app", "has no trigger on-absent"),
        ("check", "template.bad is disabled"),
        ("check app", "never: the config in"),
    ] {
        try_run(&world, &line(words)).await.assert_failed(1, cause);
    }
}

#[tokio::test]
async fn files_need_no_cluster() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let line = "notifications template notify rollout-paused docs/examples/canary.yaml --config-map \
                deploy/helm/rollweir/files/notifications.yaml --secret :empty";
    let mut offline = command(Path::new("/absent"), line);
    offline.current_dir(root);
    assert_says(&outcome(offline).await.succeeded(), &["is paused."]);
}
