//! The keeper's rules, shown on an editor that keeps one weight and one label.

use futures::executor::block_on;
use serde_json::{Value, json};

use super::link::Failure;
use super::object::Packed;
use super::store::Availability;
use super::testing::{Message, NAMESPACE, Rehearsal, Server, apply_request, rollout_ref, split};
use super::*;
use crate::v1::{ApplyResponse, Call, Capability, ReleaseRequest, Verdict};

const DIAL: Kind = Kind { name: "Dial", plural: "dials", group: "example.com", versions: &["v1"] };

struct Dials;

impl RouteEditor for Dials {
    const NAME: &'static str = "dials";
    const VERSION: &'static str = "1";
    const CAPABILITIES: &'static [Capability] = &[];
    const KINDS: &'static [&'static Kind] = &[&DIAL];
    type Settings = ();

    fn targets(config_json: &str, _: &Wanted) -> Result<Vec<Target<()>>, Problem> {
        let config: Value = parse_config(config_json)?;
        let named = json::items(&config["names"]).iter().map(|name| Pick::Name(json::text(name).into()));
        let selected = serde_json::from_value(config["selector"].clone()).ok().map(Pick::Labels);
        let target = |pick| {
            let goes_last = matches!(&pick, Pick::Name(name) if name == "after");
            Target { kind: &DIAL, namespace: NAMESPACE.into(), pick, settings: (), goes_last }
        };
        Ok(named.chain(selected).map(target).collect())
    }

    fn edit(draft: &mut Draft, (): &(), wanted: &Wanted) -> Result<Seen, Problem> {
        let (name, mut seen) = (&wanted.rollout.name, Seen::default());
        seen.add_weights(0, json::whole_number(&draft.object.spec[name]).unwrap_or_default());
        draft.object.spec[name] = json!(wanted.canary.weight);
        Self::release(draft);
        if wanted.canary.weight > 0 {
            draft.object.metadata.labels.insert(name.clone(), "on".into());
            draft.own.labels.insert(name.clone());
        }
        Ok(seen)
    }

    fn release(draft: &mut Draft) {
        let own = std::mem::take(&mut draft.own);
        draft.object.metadata.labels.retain(|key, _| !own.labels.contains(key));
    }

    fn acknowledgement(object: &Object, _: &Wanted) -> Acknowledgement {
        match object.status["seen"].as_i64() {
            None => Acknowledgement::Unreported,
            Some(seen) if seen == object.metadata.generation => Acknowledgement::Accepted,
            Some(_) => Acknowledgement::Pending("is not seen yet".into()),
        }
    }
}

fn key(name: &str) -> Key {
    Key::new(&DIAL, NAMESPACE, name)
}

fn cluster(names: &[&str]) -> Rehearsal<Dials> {
    let cluster = Rehearsal::default();
    for name in names {
        cluster.put(&DIAL, json!({"metadata": {"name": name}, "spec": {"app": 0}}));
    }
    cluster
}

impl Rehearsal<Dials> {
    fn turn(&self, weight: u32) -> ApplyResponse {
        self.apply("app", &json!({"names": ["a"]}), &split(weight))
    }

    fn requests(&self) -> Vec<&'static str> {
        std::mem::take(&mut self.server().requests)
    }

    fn weight(&self, name: &str) -> Value {
        self.get(&DIAL, name)["spec"]["app"].clone()
    }

    /// An outside edit whose watch event is still on its way.
    fn edit_unseen(&self, edit: impl FnOnce(&mut Value)) {
        let mut object = self.get(&DIAL, "a");
        edit(&mut object);
        self.server().store(&key("a"), object);
    }

    fn acknowledge(&self) {
        self.edit(&DIAL, "a", |dial| dial["status"]["seen"] = dial["metadata"]["generation"].clone());
    }
}

fn notice() -> [Message; 1] {
    [Message::Notice(rollout_ref("app"))]
}

#[test]
fn a_change_costs_one_write_and_its_echo_no_notice() {
    let cluster = cluster(&["a"]);
    let answer = cluster.turn(20);
    assert_eq!((answer.verdict(), answer.verified), (Verdict::Applied, false));
    assert_eq!(answer.changes[0].summary, "canary weight 0 -> 20");
    assert_eq!(answer.observed.unwrap().canary_weight, 0);
    cluster.deliver(&key("a"));
    assert_eq!(cluster.turn(20).changes, []);
    assert_eq!(cluster.requests(), ["patch"]);
    assert_eq!(cluster.messages(), []);
}

#[test]
fn a_dry_run_tells_the_changes_and_sends_nothing() {
    let cluster = cluster(&["a"]);
    let mut request = apply_request("app", &json!({"names": ["a"]}), &split(20));
    request.call = Some(Call { dry_run: true, ..Call::default() });
    assert_eq!(block_on(cluster.keeper.apply(request.clone())).changes.len(), 1);
    assert!(cluster.requests().is_empty());

    cluster.turn(20);
    let release = ReleaseRequest { call: request.call, rollout: request.rollout, objects: Vec::new() };
    assert_eq!(block_on(cluster.keeper.release(release)).changes.len(), 1);
    assert_eq!(cluster.requests(), ["patch"]);
    cluster.edit(&DIAL, "a", |dial| dial["spec"]["app"] = json!(0));
    assert_eq!(cluster.messages(), [], "a Rollout that was handed over is forgotten");
}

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
fn a_late_event_does_not_undo_our_write() {
    let cluster = cluster(&["a"]);
    let old = Packed::new(serde_json::from_value(cluster.get(&DIAL, "a")).unwrap());
    cluster.turn(20);
    cluster.keeper.with(|state| state.put(&key("a"), old));
    assert_eq!(cluster.turn(0).changes.len(), 1);
}

#[test]
fn an_unseen_status_write_is_no_conflict_and_an_unseen_edit_survives() {
    let cluster = cluster(&["a"]);
    cluster.turn(20);
    cluster.edit_unseen(|dial| dial["status"] = json!({"note": 1}));
    cluster.turn(50);
    assert_eq!(cluster.requests(), ["patch", "patch"]);

    cluster.edit_unseen(|dial| dial["spec"]["theirs"] = json!(1));
    assert_eq!(cluster.turn(70).verdict(), Verdict::Applied);
    assert_eq!(cluster.requests(), ["patch", "get", "patch"]);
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
    assert_eq!(cluster.requests(), ["patch", "get"]);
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
    assert_eq!(cluster.requests(), ["patch"]);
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
    cluster.keeper.with(|state| assert!(state.claims.holds(&key("a")).is_empty()));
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

    block_on(cluster.keeper.release(ReleaseRequest { call: None, rollout: Some(rollout), objects }));
    let metadata = &cluster.get(&DIAL, "b")["metadata"];
    assert_eq!((&metadata["labels"], &metadata["annotations"]), (&Value::Null, &Value::Null));
}

#[test]
fn a_late_release_spares_a_new_rollout_of_that_name() {
    let cluster = cluster(&["a"]);
    cluster.turn(20);
    let rollout = Some(RolloutName::new(NAMESPACE, "app").to_ref("an-older-uid"));
    let answer = block_on(cluster.keeper.release(ReleaseRequest { rollout, ..Default::default() }));
    assert_eq!((answer.verdict(), answer.changes.len()), (Verdict::Applied, 0));
}

#[test]
fn what_cannot_be_read_is_blocked_with_the_cause() {
    let scoped = Rehearsal::<Dials>::start(Server::default(), Some("other".into()));
    assert!(scoped.turn(20).reason.contains("--namespaced and sees only the namespace other"));

    let cluster = cluster(&["a"]);
    cluster.keeper.with(|state| state.set_availability(&DIAL, Availability::Unavailable("no CRD".into())));
    assert_eq!(cluster.turn(20).reason, "Dial shop/a cannot be read: no CRD");
    cluster.keeper.with(|state| state.end_listing(&DIAL, Availability::Served("v1")));
    assert_eq!(cluster.messages(), notice());
}

#[test]
fn a_new_list_drops_what_went_while_the_watch_was_down() {
    let cluster = cluster(&["a"]);
    cluster.turn(0);
    cluster.keeper.with(|state| {
        state.store.begin_listing(&DIAL);
        state.end_listing(&DIAL, Availability::Served("v1"));
    });
    assert_eq!(cluster.messages(), notice());
    assert_eq!(cluster.turn(0).reason, "Dial shop/a does not exist");
}
