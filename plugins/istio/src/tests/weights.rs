//! Weights, and destinations other than stable and canary.

use rollweir_plugin_sdk::routes::testing::backend;

use super::*;

fn destinations_after(before: Value, traffic: &Traffic) -> Value {
    let cluster = Cluster::with_http(json!([{"name": "main", "route": before}]));
    cluster.apply(traffic);
    cluster.spec()["http"][0]["route"].clone()
}

#[test]
fn a_users_destination_keeps_its_weight_at_stables_expense() {
    let route = |stable, canary| json!([to("stable.shop.svc", stable), to("canary", canary), to("stable.bank", 10)]);
    assert_eq!(destinations_after(route(90, 0), &split(20)), route(70, 20));
    assert_eq!(destinations_after(route(90, 0), &split(95)), route(0, 95));
}

#[test]
fn an_absent_weight_is_zero() {
    let route = json!([to("stable", 100), {"destination": {"host": "canary"}}]);
    assert_eq!(destinations_after(route.clone(), &split(0)), route);
}

#[test]
fn experiments_are_appended_in_order_and_dead_ones_go() {
    let before = json!([to("stable", 70), to("canary", 0), to("app-5f77b69544-2-1-baseline", 15), to("listed", 15)]);
    let additional = vec![backend("trial-b", 5), backend("trial-a", 15), backend("not-yet", 0)];
    let traffic = Traffic {
        stable: Some(backend("stable", 70)),
        additional,
        retired_services: vec!["listed".into()],
        ..split(10)
    };
    assert_eq!(
        destinations_after(before, &traffic),
        json!([to("stable", 70), to("canary", 10), to("trial-a", 15), to("trial-b", 5)])
    );
}

#[test]
fn from_another_namespace_new_hosts_are_qualified() {
    let cluster = Cluster(Rehearsal::default());
    let http = json!([{"route": [to("stable.shop.svc.cluster.local", 100), to("canary.shop.svc.cluster.local", 0)]}]);
    cluster.0.put(&VIRTUAL_SERVICE, json!({"metadata": {"name": "web", "namespace": "edge"}, "spec": {"http": http}}));
    let traffic = Traffic { additional: vec![backend("trial", 5)], ..managed(0, &["testers"]) };
    cluster.0.apply("app", &json!({"virtualService": {"name": "web.edge"}}), &traffic);
    let http = &cluster.0.get(&VIRTUAL_SERVICE, "edge/web")["spec"]["http"];
    assert_eq!(http[0]["route"], json!([to("canary.shop.svc.cluster.local", 100)]));
    assert_eq!(http[1]["route"][2], to("trial.shop.svc.cluster.local", 5));
}
