//! Header and mirror routes.

use super::*;

#[test]
fn managed_routes_go_first_in_their_order_and_the_mirror_follows_the_weights() {
    let cluster = Cluster::with_http(json!([main_route(0)]));
    cluster.apply(&managed(25, &["testers"]));
    cluster.apply(&managed(25, &["testers", "shadow"]));
    let answer = cluster.apply(&managed(50, &["testers", "shadow"]));
    assert_eq!(answer.observed.unwrap().managed_rules, ["shadow", "testers"]);
    let shadow = json!({
        "name": "shadow",
        "match": [{"method": {"exact": "GET"}, "uri": {"prefix": "/"}}],
        "route": pair(50),
        "mirror": {"host": "canary"},
        "mirrorPercentage": {"value": 35},
    });
    let testers = json!({"name": "testers", "match": [{"headers": {"x-tester": {"exact": "yes"}}}], "route": [to("canary", 100)]});
    assert_eq!(cluster.spec()["http"], json!([shadow, testers, main_route(50)]));
}

#[test]
fn with_subsets_a_header_route_names_the_canary_subset_and_port() {
    let mut route = json!([to_subset("old", 100), to_subset("new", 0)]);
    route[0]["destination"]["port"] = json!({"number": 80});
    let cluster = Cluster::with_http(json!([{"name": "main", "route": route}]));
    cluster.0.apply("app", &by_subset(), &managed(0, &["testers"]));
    assert_eq!(
        cluster.spec()["http"][0]["route"][0]["destination"],
        json!({"host": "web", "subset": "new", "port": {"number": 80}})
    );
}

#[test]
fn argos_wording_of_a_route_is_taken_over_as_it_is() {
    let mut main = main_route(0);
    main["route"][0]["headers"] = json!({"request": {"set": {"x-side": "stable"}}});
    let shadow = json!({
        "name": "shadow",
        "match": [{"method": {"exact": "GET"}, "uri": {"prefix": "/"}}],
        "route": [to("stable", 100), {"destination": {"host": "canary"}}],
        "mirror": {"host": "canary"},
        "mirrorPercentage": {"value": 35},
    });
    let cluster = Cluster::with_http(json!([shadow, main]));
    assert_eq!(cluster.apply(&managed(0, &["shadow"])).changes, []);
    cluster.0.release("app");
    assert_eq!(cluster.spec()["http"], json!([main]));
}

#[test]
fn two_rollouts_keep_their_routes_on_one_virtual_service_without_a_fight() {
    let cluster = Cluster::with_http(json!([sharers_route(), main_route(0)]));
    cluster.apply(&managed(20, &["testers"]));
    assert_eq!(cluster.apply_for_sharer(managed(0, &[])).changes, []);
    cluster.apply_for_sharer(managed(0, &["testers"]));
    assert_eq!(cluster.route_names(), json!(["testers-1", "testers", "b-main", "main"]));
    assert_eq!(cluster.0.messages(), []);
}

#[test]
fn a_managed_route_that_was_moved_down_is_put_back() {
    let cluster = Cluster::with_http(json!([main_route(0)]));
    cluster.apply(&managed(0, &["testers"]));
    cluster.0.edit(&VIRTUAL_SERVICE, "web", |service| service["spec"]["http"].as_array_mut().unwrap().reverse());
    assert_eq!(cluster.0.messages().len(), 1);
    cluster.apply(&managed(0, &["testers"]));
    assert_eq!(cluster.route_names(), json!(["testers", "main"]));
}
