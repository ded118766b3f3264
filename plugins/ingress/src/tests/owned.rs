//! How an object that a Rollout owns comes and goes, shown on the canary Ingress.

use rollweir_plugin_sdk::v1::Call;

use super::*;
use crate::nginx::Nginx;

const CANARY: &str = "app-web-canary";

fn config() -> Value {
    json!({"stableIngress": "web"})
}

fn at_20() -> Rehearsal<Nginx> {
    let cluster = Rehearsal::default();
    cluster.put(&INGRESS, ingress("web", "stable"));
    applied(cluster.apply("app", &config(), &split(20)));
    cluster.messages();
    cluster.sent();
    cluster
}

#[test]
fn it_follows_its_source_and_is_repaired_on_a_notice_and_otherwise_left_alone() {
    let cluster = at_20();
    cluster.edit(&INGRESS, "web", |it| it["status"] = json!({"loadBalancer": {}}));
    assert_eq!((cluster.messages(), applied(cluster.apply("app", &config(), &split(20))).changes), (vec![], vec![]));

    cluster.edit(&INGRESS, "web", |it| it["spec"]["rules"][0]["host"] = json!("new.test"));
    assert_eq!(cluster.messages(), notice());
    applied(cluster.apply("app", &config(), &split(20)));
    assert_eq!(cluster.get(&INGRESS, CANARY)["spec"]["rules"][0]["host"], "new.test");

    cluster.messages();
    cluster.delete(&INGRESS, CANARY);
    assert_eq!(cluster.messages(), notice());
    assert_eq!(applied(cluster.apply("app", &config(), &split(20))).observed.unwrap().canary_weight, 0);
    assert_eq!(cluster.sent(), ["patch", "create"]);
}

#[test]
fn one_that_belongs_to_something_else_is_never_written() {
    let earlier = json!([{"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout", "name": "other", "uid": "x", "controller": true}]);
    for owners in [json!([]), earlier] {
        let cluster = at_20();
        cluster.edit(&INGRESS, CANARY, |it| it["metadata"]["ownerReferences"] = owners.clone());
        assert!(refused(Verdict::Blocked, cluster.apply("app", &config(), &split(0))).contains("does not belong"));
        cluster.release("app");
        assert!(cluster.sent().is_empty());
    }
}

#[test]
fn it_goes_when_it_is_no_longer_named_even_if_that_was_while_no_plugin_ran() {
    let mut cluster = at_20();
    cluster.put(&INGRESS, ingress("next", "stable"));
    cluster.restart();
    cluster.end_replay();
    assert!(
        matches!(&cluster.messages()[..], [Message::Unclaimed(rollout, objects)] if rollout.name == "app" && objects[0].name == CANARY)
    );
    applied(cluster.apply("app", &json!({"stableIngress": "next"}), &split(20)));
    assert_eq!(cluster.sent(), ["create", "delete"], "the new one comes first");
    cluster.release("app");
    assert!(cluster.get(&INGRESS, CANARY).is_null() && cluster.get(&INGRESS, "app-next-canary").is_null());
}

#[test]
fn a_dry_run_shows_it_and_creates_nothing() {
    let cluster = Rehearsal::<Nginx>::default();
    cluster.put(&INGRESS, ingress("web", "stable"));
    let response = applied(cluster.apply_as(Call { dry_run: true, ..Call::default() }, "app", &config(), &split(20)));
    assert!(response.changes[0].summary == "created" && response.previews[0].after_json.contains("canary-weight"));
    assert!(cluster.sent().is_empty());
}

#[test]
fn what_admission_adds_to_a_new_one_is_taken_out_again() {
    let cluster = Rehearsal::<Nginx>::default();
    cluster.put(&INGRESS, ingress("web", "stable"));
    cluster.admit_with(|it| {
        if it["metadata"]["uid"].is_null() {
            it["spec"]["ingressClassName"] = json!("default");
        }
    });
    applied(cluster.apply("app", &config(), &split(20)));
    assert_eq!(cluster.sent(), ["create", "patch"]);
}

#[test]
fn a_mark_of_albs_on_the_same_ingress_is_not_ours() {
    let cluster = at_20();
    let marks = json!({"rollweir.io/owned": r#"{"shop/app":{"stakes":["the action stable"]}}"#});
    cluster.edit(&INGRESS, "web", |it| it["metadata"]["annotations"] = marks.clone());
    cluster.release("app");
    assert_eq!(cluster.sent(), ["delete"]);
}
