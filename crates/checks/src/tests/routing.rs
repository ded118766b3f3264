use rollweir_api::Rollout;
use serde_json::{Value, json};

use super::{ids, rollout};
use crate::{missing_backends, of_rollout, of_route, routes_of};

fn routed(routing: Value, more: Value) -> Rollout {
    let mut canary = json!({"stableService": "stable", "canaryService": "canary", "trafficRouting": routing});
    json_patch::merge(&mut canary, &more);
    rollout(canary)
}

fn gateway(more: Value) -> Rollout {
    routed(json!({"plugins": {"argoproj-labs/gatewayAPI": {"httpRoute": "web"}}}), more)
}

fn istio(more: Value) -> Rollout {
    routed(json!({"istio": {"virtualService": {"name": "web.mesh"}}}), more)
}

fn experiment() -> Value {
    json!({"experiment": {"templates": [{"name": "a", "specRef": "canary", "weight": 5}]}})
}

#[test]
fn what_argos_gateway_plugin_does_otherwise_is_named_and_is_no_concern_with_istio() {
    let header = |name, prefix| json!({"setHeaderRoute": {"name": name, "match": [{"headerName": "h", "headerValue": {"prefix": prefix}}]}});
    let removal = |name| json!({"setHeaderRoute": {"name": name}});
    for (canary, expected) in [
        (json!({"steps": [header("a", "v1.2"), removal("a"), {"setMirrorRoute": {"name": "m"}}, experiment()]}), ""),
        (json!({"steps": [header("a", "x"), header("b", "y"), removal("a")]}), "header-removal"),
        (json!({"steps": [header("a", "(beta|qa)")]}), "header-prefix"),
        (json!({"steps": [{"setMirrorRoute": {"name": "m", "match": [{}]}}]}), "mirror-begins"),
        (json!({"steps": [{"setWeight": 10}, experiment()]}), "experiment-weights"),
        (json!({"trafficRouting": {"maxTrafficWeight": 1000}}), "weight-scale"),
        (json!({"pingPong": {"pingService": "a", "pongService": "b"}}), "ping-pong"),
    ] {
        assert_eq!(ids(&of_rollout(&gateway(canary.clone()), None, &|_| None)), expected);
        assert_eq!(of_rollout(&istio(canary), None, &|_| None), []);
    }
}

#[test]
fn pods_that_argo_would_scale_otherwise_are_a_caution() {
    let judged = |rollout: &Rollout| ids(&of_rollout(rollout, None, &|_| None));
    assert_eq!(judged(&istio(json!({"abortScaleDownDelaySeconds": 0}))), "abort-keeps-pods");
    assert_eq!(judged(&istio(json!({"abortScaleDownDelaySeconds": 0, "dynamicStableScale": true}))), "");
    let mut migrating = rollout(json!({}));
    migrating.spec.workload_ref = serde_json::from_value(json!({"scaleDown": "progressively"})).unwrap();
    assert_eq!(judged(&migrating), "workload-stays-down");
}

#[test]
fn routing_that_names_no_router_is_an_oversight() {
    let judged = |rollout: &Rollout| ids(&of_rollout(rollout, None, &|_| None));
    assert_eq!(judged(&routed(json!({}), json!({}))), "no-router");
    assert_eq!(judged(&rollout(json!({}))), "");
}

#[test]
fn an_istio_experiment_needs_a_port_that_cannot_be_mistaken() {
    for (second_port, expected) in [("web", "experiment-port"), ("http", "")] {
        let mut rollout = istio(json!({"steps": [experiment()]}));
        let ports = json!([{"name": "metrics"}, {"name": second_port}]);
        rollout.spec.template = (&json!({"spec": {"containers": [{"ports": ports}]}})).into();
        assert_eq!(ids(&of_rollout(&rollout, None, &|_| None)), expected);
    }
}

#[test]
fn a_routes_rules_are_judged_by_their_backends() {
    let route = |rules: &[&[&str]]| {
        let rule =
            |names: &&[&str]| json!({"backendRefs": Vec::from_iter(names.iter().map(|name| json!({"name": name})))});
        json!({"kind": "HTTPRoute", "metadata": {"name": "web"}, "spec": {"rules": Vec::from_iter(rules.iter().map(rule))}})
    };
    let judged = |rollout: &Rollout, route: &Value| ids(&of_route(rollout, &routes_of(rollout)[0], route));
    let (plain, pair) = (gateway(json!({})), &["stable", "canary"][..]);
    assert_eq!(judged(&plain, &route(&[pair, pair, &["stable"], &["canary"]])), "");
    assert_eq!(judged(&plain, &route(&[pair, &["stable", "legacy"]])), "rule-left-alone");
    assert_eq!(judged(&gateway(json!({"steps": [experiment()]})), &route(&[pair, pair])), "experiment-weights");
    assert_eq!(missing_backends(&plain, &route(&[&["stable"]])), ["canary"]);

    let service = |weight: i32| {
        let route = ["stable", "canary.shop.svc", "legacy"]
            .map(|host| json!({"destination": {"host": host}, "weight": weight}));
        json!({"kind": "VirtualService", "metadata": {"name": "web", "namespace": "mesh"}, "spec": {"http": [{"route": route}]}})
    };
    assert!(routes_of(&istio(json!({})))[0].matches(&service(0)));
    assert_eq!(judged(&istio(json!({})), &service(0)), "");
    assert_eq!(judged(&istio(json!({})), &service(10)), "destination-kept");
}

#[test]
fn the_ingress_plugins_objects_are_found_and_its_differences_named() {
    let header = json!({"name": "a", "match": [{"headerName": "h", "headerValue": {"prefix": "(a|b)"}}]});
    let routing = json!({
        "nginx": {"stableIngresses": ["a", "b"]},
        "alb": {"ingress": "c"},
        "traefik": {"weightedTraefikServiceName": "d"},
        "apisix": {"route": {"name": "e"}},
        "ambassador": {"mappings": ["f"]},
        "smi": {"trafficSplitName": "g"},
    });
    let all = routed(routing, json!({"steps": [{"setHeaderRoute": header}]}));
    let found = Vec::from_iter(routes_of(&all).iter().map(|it| it.describe().replace('"', "")));
    assert_eq!(found, ["Ingress c", "Mapping f", "ApisixRoute e", "Ingress a", "Ingress b", "TraefikService d"]);
    assert_eq!(ids(&of_rollout(&all, None, &|_| None)), "header-prefix header-begins");

    let weighted = json!({"kind": "TraefikService", "spec": {"weighted": {"services": [{"name": "stable"}]}}});
    let route = json!({"kind": "ApisixRoute", "spec": {"http": [{"backends": [{"serviceName": "canary"}]}]}});
    let missing = [weighted, route, json!({"kind": "Ingress"})].map(|object| missing_backends(&all, &object).join(" "));
    assert_eq!(missing, ["canary", "stable", ""]);
}
