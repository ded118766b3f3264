//! Admission webhooks that hold writes or change them.

use std::time::Duration;

use rollweir_tests::{App, HASH_LABEL, OrFail, Request, Value, World, eventually, json, name_of};

use super::{abort_and_see_it_land, hasty, hold_replica_set_updates, pause_a_canary, until_condition};

#[tokio::test]
async fn an_abort_overtakes_a_write_that_a_webhook_holds() {
    let world = World::new("held").await;
    let _controller = hasty(&world).start().await;
    pause_a_canary(&world, "app").await;
    hold_replica_set_updates(&world, name_of(&world.list("ReplicaSet").await[0]), Duration::from_secs(29)).await;
    world.scale("app", 4).await;
    until_condition(&world, "app", "Waiting", "cannot patch ReplicaSet").await;

    abort_and_see_it_land(&world, "app").await;
    assert!(world.list("ReplicaSet").await.iter().all(|set| set["spec"]["replicas"] != 4), "a held write came first");
}

/// Waits until the webhook changes an object that is made or changed by `try_it`.
async fn until_rewritten<F: Future<Output = Value>>(try_it: impl Fn() -> F, is_rewritten: impl Fn(&Value) -> bool) {
    eventually("the webhook to take effect", || async { is_rewritten(&try_it().await).then_some(()) }).await;
}

#[tokio::test]
async fn a_write_that_does_not_stick_backs_off_is_named_and_holds_up_nothing() {
    let world = World::new("unsticky").await;
    let _controller = hasty(&world).start().await;
    world.deploy(&App::plain("app").replicas(1).metadata(json!({"annotations": {"team": "shop"}}))).await;
    let rewrite = json!([{"op": "add", "path": "/metadata/annotations/team", "value": "other"}]);
    world.sandbox.rewriting_webhook(&world.namespace, "UPDATE", "replicasets", &rewrite).await.or_fail();
    let address = format!("ReplicaSet/{}", name_of(&world.list("ReplicaSet").await[0]));
    let mut audit = world.audit();
    let touch = || world.patch(&address, json!({"metadata": {"labels": {"touched": "yes"}}}));
    until_rewritten(touch, |set| set["metadata"]["annotations"]["team"] == "other").await;

    until_condition(&world, "app", "Waiting", "changes metadata.annotations.team back").await;
    let is_try = |request: &&Request| request.is_write() && request.resource == "replicasets";
    let tries = audit.requests().or_fail().iter().filter(is_try).count();
    assert!(tries <= 10, "{tries} tries");
    world.scale("app", 2).await;
    world.until(&address, "to grow", |set| set["spec"]["replicas"] == 2).await;
    world.set_image("app", "app:v2").await;
    world.until_finished("app").await;
}

#[tokio::test]
async fn a_replica_set_that_loses_its_hash_label_is_made_only_once() {
    let world = World::new("unlabelled").await;
    let _controller = hasty(&world).start().await;
    world.deploy(&App::plain("app").replicas(1)).await;
    let strip = json!([{"op": "remove", "path": format!("/metadata/labels/{HASH_LABEL}")}]);
    world.sandbox.rewriting_webhook(&world.namespace, "CREATE", "replicasets", &strip).await.or_fail();
    let mut probe = world.list("ReplicaSet").await.remove(0);
    probe["metadata"] = json!({"name": "probe", "labels": {HASH_LABEL: "probe"}});
    (probe["apiVersion"], probe["kind"]) = ("apps/v1".into(), "ReplicaSet".into());
    let try_it = || async { world.cluster.post("ReplicaSet?dryRun=All", &probe).await.or_fail() };
    until_rewritten(try_it, |set| set["metadata"]["labels"][HASH_LABEL] != "probe").await;

    world.set_image("app", "app:v2").await;
    until_condition(&world, "app", "Waiting", "took its owner or hash label away").await;
    assert_eq!(world.list("ReplicaSet").await.len(), 2);
}
