//! Notices, marks and releases.

use super::*;

#[test]
fn only_an_edit_of_our_fields_sends_a_notice() {
    let cluster = cluster(&["a"]);
    cluster.turn(20);
    cluster.edit(&DIAL, "a", |dial| dial["spec"]["theirs"] = json!(1));
    cluster.apply("sharer", &json!({"names": ["a"]}), &split(50));
    assert_eq!(cluster.messages(), []);
    for _ in 0..2 {
        cluster.edit(&DIAL, "a", |dial| dial["spec"]["app"] = json!(0));
        assert_eq!(cluster.messages(), notice());
        assert_eq!(cluster.turn(20).changes.len(), 1);
    }
}

#[test]
fn only_an_awaited_acknowledgement_sends_a_notice() {
    let cluster = cluster(&["a"]);
    cluster.acknowledge();
    let answer = cluster.turn(20);
    assert_eq!((answer.verdict(), answer.reason.as_str()), (Verdict::Pending, "Dial shop/a is not seen yet"));
    cluster.acknowledge();
    assert_eq!(cluster.messages(), notice());
    assert!(cluster.turn(20).verified);

    cluster.edit(&DIAL, "a", |dial| dial["spec"]["theirs"] = json!(1));
    cluster.acknowledge();
    assert_eq!(cluster.messages(), []);
}

#[test]
fn objects_join_and_leave_a_selector() {
    let cluster = cluster(&["a", "b"]);
    let config = json!({"selector": {"matchLabels": {"pick": "yes"}}});
    assert_eq!(cluster.apply("app", &config, &split(20)).reason, "the selector matches no Dial in the namespace shop");
    for (name, label) in [("a", "yes"), ("b", "yes"), ("a", "no")] {
        cluster.edit(&DIAL, name, |dial| dial["metadata"]["labels"]["pick"] = json!(label));
        assert_eq!(cluster.messages(), notice());
        assert_eq!(cluster.apply("app", &config, &split(20)).changes.len(), 1);
    }
    assert_eq!(cluster.get(&DIAL, "a")["metadata"]["labels"], json!({"pick": "no"}));
    cluster.edit(&DIAL, "a", |dial| dial["spec"]["app"] = json!(0));
    assert_eq!(cluster.messages(), []);
}

#[test]
fn a_takeover_writes_no_mark_and_is_still_released() {
    let cluster = cluster(&[]);
    cluster.put(&DIAL, json!({"metadata": {"name": "a", "labels": {"app": "on"}}, "spec": {"app": 20}}));
    assert_eq!(cluster.turn(20).changes, []);
    assert_eq!(cluster.release("app").changes.len(), 1);
    assert_eq!(cluster.get(&DIAL, "a")["metadata"]["labels"], Value::Null);
    cluster.reconciler.with(|state| assert!(state.claims.holds(&key("a")).is_empty()));
}

#[test]
fn marks_that_no_replay_claims_are_reported_and_released() {
    let mut cluster = cluster(&["a", "b"]);
    cluster.turn(20);
    cluster.apply("gone", &json!({"names": ["b"]}), &split(20));
    cluster.restart();
    cluster.turn(20);
    assert_eq!(cluster.messages(), []);
    cluster.end_replay();
    let (rollout, objects) = (RolloutName::new(NAMESPACE, "gone").to_ref(""), vec![key("b").to_ref()]);
    assert_eq!(cluster.messages(), [Message::Unclaimed(rollout.clone(), objects.clone())]);

    block_on(cluster.reconciler.release(ReleaseRequest { call: None, rollout: Some(rollout), objects }));
    let metadata = &cluster.get(&DIAL, "b")["metadata"];
    assert_eq!((&metadata["labels"], &metadata["annotations"]), (&Value::Null, &Value::Null));
}

#[test]
fn a_late_release_spares_a_new_rollout_of_that_name() {
    let cluster = cluster(&["a"]);
    cluster.turn(20);
    let rollout = Some(RolloutName::new(NAMESPACE, "app").to_ref("an-older-uid"));
    let answer = block_on(cluster.reconciler.release(ReleaseRequest { rollout, ..Default::default() }));
    assert_eq!((answer.verdict(), answer.changes.len()), (Verdict::Applied, 0));
}

#[test]
fn what_cannot_be_read_is_blocked_with_the_cause() {
    let scoped = Rehearsal::<Dials>::start(Server::default(), Some("other".into()));
    assert!(scoped.turn(20).reason.contains("--namespaced and sees only the namespace other"));

    let cluster = cluster(&["a"]);
    cluster.reconciler.with(|state| state.set_availability(&DIAL, Availability::Unavailable("no CRD".into())));
    assert_eq!(cluster.turn(20).reason, "Dial shop/a cannot be read: no CRD");
    cluster.reconciler.with(|state| state.end_listing(&DIAL, Availability::Served("v1")));
    assert_eq!(cluster.messages(), notice());
}

#[test]
fn a_new_list_drops_what_went_while_the_watch_was_down() {
    let cluster = cluster(&["a"]);
    cluster.turn(0);
    cluster.server().objects.clear();
    cluster.reconciler.with(|state| {
        state.store.begin_listing(&DIAL);
        state.end_listing(&DIAL, Availability::Served("v1"));
    });
    assert_eq!(cluster.messages(), notice());
    assert_eq!(cluster.turn(0).reason, "Dial shop/a does not exist");
}
