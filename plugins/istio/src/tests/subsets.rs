//! The DestinationRule.

use rollweir_plugin_sdk::routes::MANAGED_BY_ANNOTATION;
use rollweir_plugin_sdk::routes::testing::{Message, backend};
use rollweir_plugin_sdk::v1::Verdict;

use super::*;

fn hashed(name: &str, hash: &str) -> Value {
    json!({"name": name, "labels": {"rollouts-pod-template-hash": hash}})
}

fn cluster(subsets: Value) -> Cluster {
    let cluster = Cluster::with_http(
        json!([{"name": "main", "route": [to_subset("old", 90), to_subset("new", 0), to_subset("pinned", 10)]}]),
    );
    cluster.put_subsets(subsets);
    cluster
}

#[test]
fn subsets_get_hashes_and_the_users_own_stay() {
    let original = json!([{"name": "old"}, {"name": "new"}, hashed("pinned", "theirs")]);
    let cluster = cluster(original.clone());
    cluster.0.apply("app", &by_subset(), &Traffic { additional: vec![backend("trial", 0)], ..split(20) });
    let subsets = [
        hashed("old", "stable-hash"),
        hashed("new", "canary-hash"),
        hashed("pinned", "theirs"),
        hashed("trial", "trial-hash"),
    ];
    assert_eq!(cluster.rule()["spec"]["subsets"], json!(subsets));
    assert_eq!(cluster.rule()["metadata"]["annotations"][MANAGED_BY_ANNOTATION], "app");
    assert_eq!(
        cluster.spec()["http"][0]["route"],
        json!([to_subset("old", 70), to_subset("new", 20), to_subset("pinned", 10)])
    );

    let keeping_hashes = Traffic { canary: Some(Backend { weight: 20, ..Backend::default() }), ..split(20) };
    let observed = cluster.0.apply("app", &by_subset(), &keeping_hashes).observed.unwrap();
    assert_eq!((observed.stable_weight, observed.canary_hash.as_str()), (80, "canary-hash"));
    assert_eq!(cluster.rule()["spec"]["subsets"], json!(subsets[..3]));

    cluster.0.release("app");
    assert_eq!(
        (&cluster.rule()["spec"]["subsets"], &cluster.rule()["metadata"]["annotations"]),
        (&original, &Value::Null)
    );
}

#[test]
fn a_rule_that_only_argo_marked_is_reported_and_cleaned() {
    let mut cluster = cluster(json!([hashed("old", "a"), hashed("new", "b")]));
    cluster
        .0
        .edit(&DESTINATION_RULE, "web", |rule| rule["metadata"]["annotations"][MANAGED_BY_ANNOTATION] = json!("gone"));
    cluster.0.restart();
    cluster.0.end_replay();
    assert!(matches!(&cluster.0.messages()[..], [Message::Unclaimed(rollout, _)] if rollout.name == "gone"));
    cluster.0.release("gone");
    assert_eq!(cluster.rule()["spec"]["subsets"], json!([{"name": "old"}, {"name": "new"}]));
}

#[test]
fn a_missing_or_taken_subset_blocks() {
    let cluster = cluster(json!([{"name": "old"}]));
    let answer = cluster.0.apply("app", &by_subset(), &split(0));
    assert_eq!(
        (answer.verdict(), answer.reason.as_str()),
        (Verdict::Blocked, "DestinationRule shop/web has no subset new")
    );

    cluster.put_subsets(json!([{"name": "old"}, {"name": "new"}]));
    cluster.0.apply("app", &by_subset(), &split(0));
    assert!(cluster.0.apply("b", &by_subset(), &split(0)).reason.contains("belongs to another Rollout, shop/app"));
    cluster.0.release("app");
    assert_eq!(cluster.0.apply("b", &by_subset(), &split(0)).verdict(), Verdict::Applied);
}
