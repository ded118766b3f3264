//! Two Rollouts that name the same route and destinations.

use super::*;

#[test]
fn the_second_writes_neither_the_route_nor_its_own_subsets_until_the_first_lets_go() {
    let mut cluster =
        Cluster::with_http(json!([{"name": "main", "route": [to_subset("old", 100), to_subset("new", 0)]}]));
    let subsets = json!([{"name": "old"}, {"name": "new"}]);
    cluster.put_subsets(subsets.clone());
    cluster.0.put(&DESTINATION_RULE, json!({"metadata": {"name": "own"}, "spec": {"subsets": subsets}}));
    let mut second = by_subset();
    second["destinationRule"]["name"] = json!("own");

    cluster.0.apply("owner", &by_subset(), &split(20));
    cluster.0.sent();
    for _ in 0..2 {
        let held = "the destination web/new in the http route main of VirtualService shop/web belongs to another Rollout, shop/owner";
        assert_eq!(cluster.0.apply("app", &second, &split(50)).reason, held);
        cluster.0.restart();
    }
    assert!(cluster.0.sent().is_empty());
    cluster.0.release("owner");
    assert_eq!(cluster.0.apply("app", &second, &split(50)).changes.len(), 2);
}

#[test]
fn the_same_hosts_in_routes_of_their_own_are_no_conflict() {
    let cluster = Cluster::with_http(json!([main_route(0), {"name": "other", "route": pair(0)}]));
    cluster.apply(&split(20));
    cluster.0.apply("b", &json!({"virtualService": {"name": "web", "routes": ["other"]}}), &split(50));
    assert_eq!(cluster.spec()["http"], json!([main_route(20), {"name": "other", "route": pair(50)}]));
}
