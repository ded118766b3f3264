//! Other controllers, and objects or configs that are huge or odd.

use super::*;
use crate::routes::listed::Listed;
use crate::v1::{Lane, Priority};

impl Rehearsal<Dials> {
    async fn turn_in_runtime(&self, weight: u32) -> ApplyResponse {
        self.reconciler.apply(apply_request("app", &json!({"names": ["a"]}), &split(weight))).await
    }
}

#[tokio::test(start_paused = true)]
async fn a_change_that_is_always_undone_is_written_ever_less_often_and_an_abort_at_once() {
    let cluster = cluster(&["a"]);
    let mut answer = ApplyResponse::default();
    for _ in 0..600 {
        cluster.edit(&DIAL, "a", |dial| dial["spec"]["app"] = json!(7));
        answer = cluster.turn_in_runtime(20).await;
        tokio::time::advance(Duration::from_millis(100)).await;
    }
    // Four at once, and then after 1, 2, 4, 8, 16 and 16 seconds.
    assert_eq!(cluster.sent().len(), 10);
    assert!(answer.verdict() == Verdict::Blocked && answer.reason.contains("another controller"), "{answer:?}");
    assert_eq!((cluster.turn_in_runtime(0).await.verdict(), cluster.weight("a")), (Verdict::Applied, json!(0)));
}

#[tokio::test(start_paused = true)]
async fn a_fight_ends_when_a_write_lasts() {
    let cluster = cluster(&["a"]);
    for expected in [Verdict::Applied, Verdict::Applied, Verdict::Applied, Verdict::Blocked] {
        cluster.edit(&DIAL, "a", |dial| dial["spec"]["app"] = json!(7));
        assert_eq!(cluster.turn_in_runtime(20).await.verdict(), expected);
    }
    tokio::time::advance(Duration::from_secs(1)).await;
    assert_eq!(cluster.turn_in_runtime(20).await.verdict(), Verdict::Applied);
}

#[test]
fn an_object_that_is_costly_to_review_is_spread_over_turns_and_all_its_sharers_hear() {
    let cluster = cluster(&["a", "b"]);
    for sharer in ["x", "y", "z"] {
        cluster.apply(sharer, &json!({"names": ["b"]}), &split(0));
    }
    cluster.turn(20);
    cluster.messages();
    cluster.edit(&DIAL, "b", |dial| dial["spec"] = json!({"x": 1, "y": 1, "z": 1, "cost": 11}));
    cluster.edit(&DIAL, "a", |dial| dial["spec"]["app"] = json!(0));
    assert_eq!(cluster.messages(), ["x", "app", "y", "z"].map(|name| Message::Notice(rollout_ref(name))));
}

#[test]
fn json_too_deep_to_parse_fails_neither_the_list_nor_the_weights() {
    for depth in [120, 126, 127, 128, 5000] {
        let deep = format!("{}{}", "[".repeat(depth), "]".repeat(depth));
        let object = |spec: &str, status: &str| {
            format!(r#"{{"metadata": {{"name": "a"}}, "spec": {spec}, "status": {status}}}"#)
        };
        let event = |object: String| format!(r#"{{"type": "ADDED", "object": {object}}}"#);
        let odd_spec = format!(r#"{{"app": 0, "odd": {deep}}}"#);
        for (object, is_editable) in [(object(r#"{"app": 0}"#, &deep), true), (object(&odd_spec, "{}"), depth == 120)] {
            let kube::core::WatchEvent::<Listed>::Added(listed) = serde_json::from_str(&event(object)).unwrap() else {
                panic!("not an addition")
            };
            let cluster = cluster(&[]);
            cluster.reconciler.with(|state| state.put(&key("a"), listed.packed));
            let expected = if is_editable { "" } else { "Dial shop/a has a form that the plugin cannot edit" };
            assert_eq!(cluster.turn(0).reason, expected, "{depth}");
        }
    }
}

#[test]
fn an_oversized_call_is_refused_in_few_words() {
    let cluster = cluster(&["a"]);
    let answer = cluster.apply("app", &json!({"names": vec!["a"; 20_000]}), &split(20));
    assert_eq!((answer.verdict(), answer.reason.as_str()), (Verdict::Invalid, "it is larger than 64 KiB"));
    assert!(cluster.apply("app", &json!(vec!["é"; 10_000]), &split(20)).reason.len() < 1010);

    let traffic = crate::v1::Traffic { managed_routes: vec!["x".into(); 257], ..split(20) };
    let answer = cluster.apply("app", &json!({"names": ["a"]}), &traffic);
    assert_eq!(answer.reason, "there are 257 managedRoutes, and 256 is the limit");
}

#[test]
fn thousands_of_stray_marks_are_reported_a_few_at_a_time() {
    let cluster = cluster(&["a"]);
    cluster.end_replay();
    let marks: Value = (0..10_000).map(|number| (format!("gone/{number}"), json!({"labels": ["x"]}))).collect();
    cluster.edit(&DIAL, "a", |dial| dial["metadata"]["annotations"][MARKS_ANNOTATION] = json!(marks.to_string()));
    assert_eq!(cluster.messages().len(), 256);
}

#[tokio::test(start_paused = true)]
async fn only_an_abort_overtakes_a_sharers_stuck_write() {
    let cluster = cluster(&["a"]);
    cluster.turn_in_runtime(20).await;
    cluster.reconciler.with(|state| state.writing.insert(key("a"), RolloutName::new(NAMESPACE, "sharer")));
    assert!(tokio::time::timeout(Duration::from_secs(9), cluster.turn_in_runtime(50)).await.is_err());

    let mut abort = apply_request("app", &json!({"names": ["a"]}), &split(0));
    abort.call = Some(Call { priority: Some(Priority { lane: Lane::Recovery.into(), rank: 0 }), ..Call::default() });
    assert_eq!((cluster.reconciler.apply(abort).await.verdict(), cluster.weight("a")), (Verdict::Applied, json!(0)));
}

#[test]
fn an_object_whose_write_went_unanswered_comes_last_in_the_next_call() {
    let cluster = cluster(&["a", "b"]);
    let config = json!({"names": ["a", "b"]});
    cluster.server().mishap = Some(|_, key| (&*key.name == "a").then(|| Failure::Unanswered("timed out".into())));
    cluster.apply("app", &config, &split(20));
    cluster.server().mishap = None;
    let changes = cluster.apply("app", &config, &split(0)).changes;
    assert_eq!(Vec::from_iter(changes.into_iter().map(|change| change.object.unwrap().name)), ["b", "a"]);
}
