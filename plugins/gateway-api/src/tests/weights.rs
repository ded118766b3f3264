//! Weights, additional backends and the in-progress label.

use rollweir_plugin_sdk::routes::testing::backend;

use super::*;
use crate::kinds::GRPC_ROUTE;

fn with_experiment() -> Traffic {
    Traffic { stable: Some(backend("stable", 60)), additional: vec![backend("trial", 30)], ..split(10) }
}

#[test]
fn a_rule_with_one_backend_is_never_starved() {
    let alone = |name| json!({"backendRefs": [service(name, 1)]});
    let cluster = Cluster::with_rules(json!([splitting_rule("/", 0), alone("stable"), alone("canary")]));
    for (weight, expected) in [(100, json!([[0, 100], [1], [1]])), (0, json!([[100, 0], [100], [1]]))] {
        cluster.apply(&split(weight));
        assert_eq!(cluster.rules().as_array().unwrap().iter().map(weights).collect::<Value>(), expected);
    }
}

#[test]
fn a_split_between_stable_and_another_backend_is_the_users() {
    let own = json!({"backendRefs": [service("stable", 90), service("legacy", 10)]});
    let cluster = Cluster::with_rules(json!([splitting_rule("/", 0), own]));
    cluster.apply(&split(100));
    assert_eq!(cluster.rules().as_array().unwrap().iter().map(weights).collect::<Value>(), json!([[0, 100], [90, 10]]));
}

#[test]
fn weights_may_add_up_to_more_than_100() {
    let cluster = Cluster::with_rules(json!([splitting_rule("/", 0)]));
    cluster.apply(&Traffic { stable: Some(backend("stable", 9995)), total_weight: 10000, ..split(5) });
    assert_eq!(weights(&cluster.rules()[0]), json!([9995, 5]));
}

#[test]
fn a_service_of_the_same_name_in_another_namespace_is_left_alone() {
    let mut theirs = splitting_rule("/theirs", 0);
    theirs["backendRefs"].as_array_mut().unwrap().iter_mut().for_each(|backend| backend["namespace"] = json!("bank"));
    let cluster = Cluster::with_rules(json!([theirs, splitting_rule("/", 0)]));
    cluster.apply(&split(20));
    assert_eq!(cluster.rules(), json!([theirs, splitting_rule("/", 20)]));
}

#[test]
fn an_experiment_takes_its_share_from_stable_and_only_on_http() {
    let cluster = Cluster::with_rules(json!([splitting_rule("/", 0)]));
    cluster.0.put(&GRPC_ROUTE, route("rpc", json!([{"backendRefs": [service("stable", 100), service("canary", 0)]}])));
    cluster.0.apply("app", &json!({"httpRoute": "web", "grpcRoute": "rpc"}), &with_experiment());
    let trial =
        json!({"group": "", "kind": "Service", "name": "trial", "namespace": "shop", "port": 8080, "weight": 30});
    assert_eq!(cluster.rules()[0]["backendRefs"], json!([service("stable", 60), service("canary", 10), trial]));
    assert_eq!(weights(&cluster.0.get(&GRPC_ROUTE, "rpc")["spec"]["rules"][0]), json!([90, 10]));
}

#[test]
fn an_experiment_that_argo_added_goes_once_it_is_retired() {
    let backends = [service("stable", 60), service("canary", 10), service("trial", 30), service("legacy", 5)];
    let cluster = Cluster::with_rules(json!([{"backendRefs": backends}]));
    cluster.apply(&Traffic { retired_services: vec!["trial".into()], ..split(0) });
    assert_eq!(weights(&cluster.rules()[0]), json!([100, 0, 5]));
}

#[test]
fn the_label_follows_the_config() {
    let cluster = Cluster::with_rules(json!([splitting_rule("/", 0)]));
    for (config, labels) in [
        (json!({"httpRoute": "web"}), json!({"rollouts.argoproj.io/gatewayapi-canary": "in-progress"})),
        (
            json!({"httpRoute": "web", "inProgressLabelKey": "busy", "inProgressLabelValue": "yes"}),
            json!({"busy": "yes"}),
        ),
        (json!({"httpRoute": "web", "disableInProgressLabel": true}), Value::Null),
    ] {
        cluster.0.apply("app", &config, &split(20));
        assert_eq!(cluster.route()["metadata"]["labels"], labels);
    }
}

#[test]
fn a_shared_route_keeps_the_label_until_both_rollouts_are_done() {
    let theirs = json!({"matches": [under("/b")], "backendRefs": [service("b-stable", 100), service("b-canary", 0)]});
    let cluster = Cluster::with_rules(json!([splitting_rule("/", 0), theirs]));
    let is_labelled = || !cluster.route()["metadata"]["labels"].is_null();
    cluster.apply(&split(20));
    assert_eq!(cluster.apply_for("b", &for_sharer(split(0))).changes, []);
    cluster.apply_for("b", &for_sharer(split(50)));
    cluster.apply(&split(0));
    assert!(is_labelled());
    cluster.apply_for("b", &for_sharer(split(0)));
    assert!(!is_labelled());
    assert_eq!(cluster.0.messages(), []);
}
