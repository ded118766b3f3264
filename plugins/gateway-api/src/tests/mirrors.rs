//! Gateways and CRDs that would get a mirror wrong.

use super::*;
use crate::kinds::GATEWAY_CLASS;

fn mirroring(percentage: u32) -> Traffic {
    let mut mirror_rules = shadow(RequestMatch { method: exact("GET"), ..Default::default() });
    mirror_rules[0].percentage = percentage;
    Traffic { mirror_rules, ..managed(20) }
}

#[test]
fn a_gateway_that_cannot_mirror_gets_the_weights_and_no_mirror() {
    let (whole, part) = ("HTTPRouteRequestMirror", "HTTPRouteRequestPercentageMirror");
    let (traefik, contour) = ("traefik.io/gateway-controller", "projectcontour.io/gateway-controller");
    // The controller, the parent that it reports on, the features of each of its classes, the share, and the refusal.
    for (controller, parent, classes, percentage, cause) in [
        ("ours", "edge", json!([[{"name": "HTTPRoute"}]]), 35, Some("class-0 does not list HTTPRouteRequestMirror ")),
        ("ours", "edge", json!([[{"name": whole}]]), 35, Some(part)),
        ("ours", "edge", json!([[{"name": whole}]]), 100, None),
        ("ours", "edge", json!([[whole, part]]), 35, None),
        ("ours", "edge", json!([[]]), 35, None),
        ("ours", "edge", json!([["HTTPRoute"], [whole, part]]), 35, None),
        ("ours", "former", json!([["HTTPRoute"]]), 35, None),
        (traefik, "edge", json!([]), 100, Some("with 500")),
        (traefik, "edge", json!([[whole, part]]), 35, None),
        ("linkerd.io/policy-controller", "edge", json!([]), 100, Some("ignores a route")),
        (contour, "edge", json!([[]]), 35, Some("whatever the percentage")),
        (contour, "edge", json!([[]]), 100, None),
    ] {
        let cluster = Cluster::with_rules(json!([splitting_rule("/", 0)]));
        let report = json!({"parentRef": {"name": parent}, "controllerName": controller});
        cluster.0.edit(&HTTP_ROUTE, "web", |route| route["status"] = json!({"parents": [report]}));
        for (index, features) in classes.as_array().unwrap().iter().enumerate() {
            let metadata = json!({"name": format!("class-{index}"), "namespace": ""});
            let (spec, status) = (json!({"controllerName": controller}), json!({"supportedFeatures": features}));
            cluster.0.put(&GATEWAY_CLASS, json!({"metadata": metadata, "spec": spec, "status": status}));
        }
        let answer = cluster.apply(&mirroring(percentage));
        if let Some(cause) = cause {
            assert!(answer.verdict() == Verdict::Blocked && answer.reason.contains(cause), "{answer:?}");
            assert_eq!(cluster.rules(), json!([splitting_rule("/", 20)]));
        } else {
            assert_eq!(cluster.rule_names(), json!(["shadow", null]), "{controller} {classes}");
        }
    }
}

fn drop_percent(route: &mut Value) {
    if let Some(mirror) = route.pointer_mut("/spec/rules/0/filters/0/requestMirror") {
        mirror.as_object_mut().unwrap().remove("percent");
    }
}

#[test]
fn a_percentage_that_the_crd_would_drop_never_goes_live() {
    let cluster = Cluster::with_rules(json!([splitting_rule("/", 0)]));
    cluster.0.admit_with(drop_percent);
    for _ in 0..2 {
        let answer = cluster.apply(&mirroring(35));
        assert!(answer.verdict() == Verdict::Blocked && answer.reason.contains("drops the percentage"), "{answer:?}");
    }
    assert_eq!((cluster.0.sent(), cluster.rules()), (vec!["try", "patch"], json!([splitting_rule("/", 20)])));

    assert_eq!(cluster.apply(&mirroring(100)).verdict(), Verdict::Applied);
    assert_eq!(cluster.apply(&managed(0)).verdict(), Verdict::Applied);
}

#[test]
fn a_mirror_that_is_wider_than_asked_is_withdrawn() {
    for restarts in [false, true] {
        let mut cluster = Cluster::with_rules(json!([splitting_rule("/", 0)]));
        assert_eq!(cluster.apply(&mirroring(35)).verdict(), Verdict::Applied);
        cluster.0.admit_with(drop_percent);
        cluster.0.edit(&HTTP_ROUTE, "web", drop_percent);
        if restarts {
            cluster.0.restart();
        }
        assert_eq!(cluster.apply(&mirroring(35)).verdict(), Verdict::Blocked);
        assert_eq!(cluster.rules(), json!([splitting_rule("/", 20)]));
    }
}
