use super::*;
use crate::ambassador::{Ambassador, MAPPING};

fn config() -> Value {
    json!({"mappings": ["web"]})
}

fn cluster(service: &str) -> Rehearsal<Ambassador> {
    let cluster = Rehearsal::default();
    cluster.put(
        &MAPPING,
        json!({"metadata": {"name": "web", "labels": {"a": "b"}}, "spec": {"prefix": "/", "service": service}}),
    );
    cluster
}

#[test]
fn the_copy_exists_only_while_the_canary_has_weight() {
    let cluster = cluster("http://stable.stable:80");
    applied(cluster.apply("app", &config(), &split(0)));
    applied(cluster.apply("app", &config(), &split(20)));
    let copy = cluster.get(&MAPPING, "web-canary");
    assert_eq!(copy["spec"], json!({"prefix": "/", "service": "http://canary.stable:80", "weight": 20}));
    assert!(copy["metadata"]["labels"].is_null());
    applied(cluster.apply("app", &config(), &split(0)));
    assert_eq!(cluster.sent(), ["create", "delete"]);
}

#[test]
fn argos_copy_has_no_owner_and_is_taken_over_but_a_namesake_is_not() {
    let copy = |service| json!({"metadata": {"name": "web-canary"}, "spec": {"prefix": "/", "service": service, "weight": 20}});
    let cluster = cluster("stable");
    cluster.put(&MAPPING, copy("other"));
    assert!(refused(Verdict::Blocked, cluster.apply("app", &config(), &split(0))).contains("does not belong"));
    cluster.release("app");
    cluster.put(&MAPPING, copy("canary"));
    assert_eq!(applied(cluster.apply("app", &config(), &split(20))).observed.unwrap().canary_weight, 20);
    assert!(cluster.sent().is_empty());
    cluster.release("app");
    assert_eq!(cluster.sent(), ["delete"]);
}

#[test]
fn a_copy_that_a_finalizer_keeps_loses_its_weight() {
    let cluster = cluster("stable");
    applied(cluster.apply("app", &config(), &split(20)));
    cluster.edit(&MAPPING, "web-canary", |it| it["metadata"]["finalizers"] = json!(["theirs"]));
    assert!(refused(Verdict::Pending, cluster.apply("app", &config(), &split(0))).contains("finalizer"));
    assert_eq!(cluster.get(&MAPPING, "web-canary")["spec"]["weight"], 0);
    cluster.messages();
    cluster.delete(&MAPPING, "web-canary");
    assert_eq!(cluster.messages(), notice());
}

#[test]
fn a_base_that_cannot_be_split_is_refused_and_an_abort_still_lands() {
    assert!(
        refused(Verdict::Invalid, cluster("other").apply("app", &config(), &split(0))).contains("does not lead to")
    );
    let cluster = cluster("stable");
    applied(cluster.apply("app", &config(), &split(20)));
    cluster.edit(&MAPPING, "web", |it| it["spec"]["weight"] = json!(50));
    let message = refused(Verdict::Invalid, cluster.apply("app", &config(), &split(0)));
    assert_eq!(message, "mappings[0]: Mapping shop/web must not have a weight");
    assert!(cluster.get(&MAPPING, "web-canary").is_null());
}
