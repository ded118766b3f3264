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
        json!([to("stable", 70), to("canary", 10), to_experiment("trial-a", 15), to_experiment("trial-b", 5)])
    );
}

#[test]
fn from_another_namespace_new_hosts_have_the_clusters_own_domain() {
    let cluster = Cluster(Rehearsal::default());
    let http = json!([{"route": [to("stable.shop.svc.corp.example", 100), to("canary.shop.svc.corp.example", 0)]}]);
    cluster.0.put(&VIRTUAL_SERVICE, json!({"metadata": {"name": "web", "namespace": "edge"}, "spec": {"http": http}}));
    let traffic = Traffic { additional: vec![backend("trial", 5)], ..managed(0, &["testers"]) };
    cluster.0.apply("app", &json!({"virtualService": {"name": "web.edge"}}), &traffic);
    let http = &cluster.0.get(&VIRTUAL_SERVICE, "edge/web")["spec"]["http"];
    assert_eq!(http[0]["route"], json!([to("canary.shop.svc.corp.example", 100)]));
    assert_eq!(http[1]["route"][2], to_experiment("trial.shop.svc.corp.example", 5));
}

#[test]
fn an_experiments_http_port_is_given_to_a_tcp_route_only_if_there_is_no_other() {
    let traffic = Traffic { additional: vec![backend("trial", 5)], ..split(0) };
    for (http, expected) in [(json!([main_route(0)]), to("trial", 5)), (Value::Null, to_experiment("trial", 5))] {
        let cluster = Cluster::with_spec(json!({"http": http, "tcp": [{"route": pair(0)}]}));
        cluster.apply(&traffic);
        assert_eq!(cluster.spec()["tcp"][0]["route"][2], expected);
    }
}

#[test]
fn thousands_of_routes_or_destinations_are_served_and_never_multiplied() {
    let names = Vec::from_iter((0..5000).map(|number| format!("r{number}")));
    let cluster = Cluster::with_http(names.iter().map(|name| json!({"name": name, "route": pair(0)})).collect());
    cluster.0.apply("app", &json!({"virtualService": {"name": "web", "routes": names}}), &split(20));
    assert_eq!(cluster.spec()["http"][4999]["route"], pair(20));

    let mut crowd = vec![to("stable.elsewhere", 0); 10_000];
    crowd.extend([to("stable", 100), to("canary", 0)]);
    let cluster = Cluster::with_http(json!([{"name": "main", "route": crowd}]));
    assert!(cluster.apply(&managed(20, &["shadow"])).reason.ends_with("would make it too large"));
    assert_eq!(cluster.spec()["http"][0]["route"][10_001], to("canary", 20));
}
