//! What is written, and what comes of conflicts and failures.

use super::*;

#[test]
fn a_change_costs_one_write_and_its_echo_no_notice() {
    let cluster = cluster(&["a"]);
    let answer = cluster.turn(20);
    assert_eq!((answer.verdict(), answer.verified), (Verdict::Applied, false));
    assert_eq!(answer.changes[0].summary, "canary weight 0 -> 20");
    assert_eq!(answer.observed.unwrap().canary_weight, 0);
    cluster.deliver(&key("a"));
    assert_eq!(cluster.turn(20).changes, []);
    assert_eq!(cluster.sent(), ["patch"]);
    assert_eq!(cluster.messages(), []);
}

#[test]
fn a_dry_run_tells_the_changes_and_sends_nothing() {
    let cluster = cluster(&["a"]);
    let mut request = apply_request("app", &json!({"names": ["a"]}), &split(20));
    request.call = Some(Call { dry_run: true, ..Call::default() });
    let answer = block_on(cluster.reconciler.apply(request.clone()));
    let [before, after] =
        [&answer.previews[0].before_json, &answer.previews[0].after_json].map(|text| text.parse::<Value>().unwrap());
    assert_eq!((answer.changes.len(), &before["spec"], &after["spec"]), (1, &json!({"app": 0}), &json!({"app": 20})));
    assert_eq!(after["metadata"]["labels"], json!({"app": "on"}));
    assert!(cluster.sent().is_empty());

    cluster.turn(20);
    let release = ReleaseRequest { call: request.call, rollout: request.rollout, objects: Vec::new() };
    assert_eq!(block_on(cluster.reconciler.release(release)).changes.len(), 1);
    assert_eq!(cluster.sent(), ["patch"]);
    cluster.edit(&DIAL, "a", |dial| dial["spec"]["app"] = json!(0));
    assert_eq!(cluster.messages(), [], "a Rollout that was handed over is forgotten");
}

#[test]
fn a_late_event_does_not_undo_our_write() {
    let cluster = cluster(&["a"]);
    let old = Packed::new(serde_json::from_value(cluster.get(&DIAL, "a")).unwrap());
    cluster.turn(20);
    cluster.reconciler.with(|state| state.put(&key("a"), old));
    assert_eq!(cluster.turn(0).changes.len(), 1);
}

#[test]
fn an_unseen_status_write_is_no_conflict_and_an_unseen_edit_survives() {
    let cluster = cluster(&["a"]);
    cluster.turn(20);
    cluster.edit_unseen(|dial| dial["status"] = json!({"note": 1}));
    cluster.turn(50);
    assert_eq!(cluster.sent(), ["patch", "patch"]);

    cluster.edit_unseen(|dial| dial["spec"]["theirs"] = json!(1));
    assert_eq!(cluster.turn(70).verdict(), Verdict::Applied);
    assert_eq!(cluster.sent(), ["patch", "get", "patch"]);
    assert_eq!(cluster.get(&DIAL, "a")["spec"], json!({"app": 70, "theirs": 1}));
}

#[test]
fn our_first_label_and_annotation_replace_no_one_elses() {
    let cluster = cluster(&["a"]);
    let applied = "kubectl.kubernetes.io/last-applied-configuration";
    cluster.edit(&DIAL, "a", |dial| dial["metadata"]["annotations"][applied] = json!("{}"));
    cluster.edit_unseen(|dial| dial["metadata"]["labels"]["team"] = json!("blue"));
    cluster.turn(20);
    cluster.turn(0);
    let metadata = &cluster.get(&DIAL, "a")["metadata"];
    assert_eq!((&metadata["labels"], &metadata["annotations"]), (&json!({"team": "blue"}), &json!({applied: "{}"})));
}

#[test]
fn an_unanswered_write_is_looked_up_before_the_next_decision() {
    let cluster = cluster(&["a"]);
    cluster.server().mishap = Some(|_, _| Some(Failure::Unanswered("timed out".into())));
    assert_eq!(cluster.turn(20).verdict(), Verdict::Applied);
    assert_eq!(cluster.sent(), ["patch", "get"]);
}

#[test]
fn a_change_that_the_server_drops_blocks_after_one_write() {
    let cluster = cluster(&["a"]);
    cluster.server().mishap = Some(|server, key| {
        server.store(key, json!({"metadata": {"name": "a"}, "spec": {"app": 0}}));
        None
    });
    let answer = cluster.turn(20);
    assert!(answer.verdict() == Verdict::Blocked && answer.reason.contains("did not keep"), "{answer:?}");
    assert_eq!(cluster.sent(), ["patch"]);
    assert_eq!(cluster.messages(), []);
}

#[test]
fn a_missing_object_is_named_and_holds_up_only_what_goes_last() {
    let cluster = cluster(&["after", "b"]);
    let config = json!({"names": ["after", "b", "c"]});
    let answer = cluster.apply("app", &config, &split(20));
    assert_eq!((answer.verdict(), answer.reason.as_str()), (Verdict::Blocked, "Dial shop/c does not exist"));
    assert_eq!([cluster.weight("after"), cluster.weight("b")], [0, 20]);

    cluster.put(&DIAL, json!({"metadata": {"name": "c"}, "spec": {}}));
    assert_eq!(cluster.messages(), notice());
    let changes = cluster.apply("app", &config, &split(20)).changes;
    assert_eq!(Vec::from_iter(changes.into_iter().map(|change| change.object.unwrap().name)), ["c", "after"]);
}

#[test]
fn an_object_that_panics_the_editor_fails_alone() {
    let cluster = cluster(&["a", "b"]);
    cluster.edit(&DIAL, "a", |dial| dial["spec"] = json!("text"));
    let answer = cluster.apply("app", &json!({"names": ["a", "b"]}), &split(20));
    assert_eq!(answer.reason, "Dial shop/a has a form that the plugin cannot edit");
    assert_eq!(cluster.weight("b"), 20);
}
