//! Every way to name a route, and what is said of a config that is wrong.

use super::*;
use crate::kinds::{GRPC_ROUTE, TCP_ROUTE, TLS_ROUTE};

#[test]
fn single_listed_and_selected_routes_add_up() {
    let cluster = Cluster(Rehearsal::default());
    let mut config = json!({"namespace": "edge", "configMap": "from-an-older-plugin", "inProgressLabelKey": null});
    let kinds = [(&HTTP_ROUTE, "http"), (&GRPC_ROUTE, "grpc"), (&TCP_ROUTE, "tcp"), (&TLS_ROUTE, "tls")];
    for (kind, key) in kinds {
        for name in ["single", "listed", "opted-in", "selected", "unrelated"] {
            let mut route = route(name, json!([{"backendRefs": [service("stable", 100), service("canary", 0)]}]));
            route["metadata"] = json!({"name": name, "namespace": "edge", "labels": {"name": name}});
            cluster.0.put(kind, route);
        }
        config[format!("{key}Route")] = json!("single");
        config[format!("{key}Routes")] =
            json!([{"name": "listed"}, {"name": "opted-in"}, {"name": "opted-in", "useHeaderRoutes": true}]);
        config[format!("{key}RouteSelector")] =
            json!({"matchExpressions": [{"key": "name", "operator": "NotIn", "values": ["unrelated"]}]});
    }
    assert_eq!(cluster.0.apply("app", &config, &with_testers(20)).changes.len(), 16);
    for (kind, key) in kinds {
        let with_header = if matches!(key, "http" | "grpc") { 2 } else { 1 };
        for (name, weight, count) in [
            ("single", 20, with_header),
            ("listed", 20, 1),
            ("opted-in", 20, with_header),
            ("selected", 20, 1),
            ("unrelated", 0, 1),
        ] {
            let rules = &cluster.0.get(kind, &format!("edge/{name}"))["spec"]["rules"];
            assert_eq!(
                (&weights(&rules[0])[1], rules.as_array().unwrap().len()),
                (&json!(weight), count),
                "{key} {name}"
            );
        }
    }
}

#[test]
fn a_malformed_config_is_invalid_with_its_field() {
    let cluster = Cluster::with_rules(json!([splitting_rule("/", 0)]));
    for (config, field, reason) in [
        (json!({"httpRoute": "web", "httproutes": []}), "httproutes", "unknown field `httproutes`"),
        (json!({"httpRoutes": [{"name": "web", "useHeaders": true}]}), "httpRoutes[0].useHeaders", "unknown field"),
        (
            json!({"httpRoutes": [{"name": "web", "useHeaderRoutes": "true"}]}),
            "httpRoutes[0].useHeaderRoutes",
            "expected a boolean",
        ),
        (json!({"httpRoutes": [{"name": ""}]}), "httpRoutes[0].name", "must not be empty"),
        (json!({"httpRouteSelector": {"app": "web"}}), "httpRouteSelector.app", "`matchLabels`"),
        (
            json!({"tcpRouteSelector": {"matchExpressions": [{"key": "a", "operator": "In"}]}}),
            "tcpRouteSelector",
            "needs values",
        ),
        (json!({"namespace": "edge"}), "httpRoute", "name a route"),
        (json!("web"), "", "expected a mapping"),
    ] {
        let answer = cluster.0.apply("app", &config, &split(20));
        assert_eq!((answer.verdict(), answer.field.as_str()), (Verdict::Invalid, field), "{answer:?}");
        assert!(answer.reason.contains(reason), "{answer:?}");
    }
    assert_eq!(cluster.rules(), json!([splitting_rule("/", 0)]));
}

#[test]
fn a_route_that_lacks_a_backend_is_named_with_it() {
    for (rules, reason) in [
        (json!([{"backendRefs": [service("stable", 1)]}]), "has no backendRef to the canary Service canary"),
        (json!("garbled"), "has no backendRef to the stable Service stable"),
        (
            json!([{"backendRefs": [service("stable", 1)]}, {"backendRefs": [service("canary", 1)]}]),
            "has no rule with backendRefs to both stable and canary",
        ),
    ] {
        let answer = Cluster::with_rules(rules).apply(&split(20));
        assert_eq!((answer.verdict(), answer.reason), (Verdict::Blocked, format!("HTTPRoute shop/web {reason}")));
    }
}
