//! Verification against the reports of a route's parents.

use rollweir_plugin_sdk::v1::Verdict::{Applied, Pending};

use super::*;

fn report(gateway: &str, generation: Value, accepted: &str, unresolved: Option<&str>) -> Value {
    let resolved = if unresolved.is_some() { "False" } else { "True" };
    json!({"parentRef": {"name": gateway, "namespace": "shop"}, "conditions": [
        {"type": "Accepted", "status": accepted, "reason": "Reason", "observedGeneration": generation},
        {"type": "ResolvedRefs", "status": resolved, "message": unresolved, "observedGeneration": generation},
    ]})
}

#[test]
fn the_verdict_follows_the_parents() {
    let (current, stale) = (|| json!(2), || json!(1));
    for (parents, verdict, verified, reason) in [
        (json!([]), Applied, false, ""),
        (json!([report("edge", current(), "True", None)]), Applied, true, ""),
        (json!([report("edge", stale(), "True", None)]), Pending, false, "waits for Gateway edge"),
        (
            json!([report("edge", current(), "True", None), report("edge", stale(), "True", None)]),
            Pending,
            false,
            "waits",
        ),
        (json!([report("edge", current(), "False", None)]), Pending, false, "not accepted by Gateway edge: Reason"),
        (json!([report("edge", Value::Null, "True", None)]), Applied, false, ""),
        (json!([report("former", stale(), "False", None)]), Applied, false, ""),
        (
            json!([report("edge", current(), "True", Some("Service shop/canary not found"))]),
            Pending,
            false,
            "shop/canary",
        ),
        (json!([report("edge", current(), "True", Some("Service canary/cdn not found"))]), Applied, true, ""),
    ] {
        let cluster = Cluster::with_rules(json!([splitting_rule("/", 0)]));
        cluster.0.edit(&HTTP_ROUTE, "web", |route| route["status"] = json!({"parents": parents}));
        let answer = cluster.apply(&split(20));
        assert_eq!((answer.verdict(), answer.verified), (verdict, verified), "{parents}");
        assert!(answer.reason.contains(reason), "{answer:?}");
    }
}
