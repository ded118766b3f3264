//! Verification against the reports of a route's parents.

use rollweir_plugin_sdk::v1::{Lane, Priority};

use super::*;

/// The route's generation once the Rollout has written it.
const NOW: i64 = 2;
const OLD: i64 = 1;

fn condition(kind: &str, status: &str, generation: i64, message: &str) -> Value {
    json!({"type": kind, "status": status, "observedGeneration": generation, "message": message})
}

fn accepted(parent: Value, generation: i64) -> Value {
    json!({"parentRef": parent, "conditions": [condition("Accepted", "True", generation, "")]})
}

fn accepted_but(other: Value) -> Value {
    json!([{"parentRef": {"name": "edge"}, "conditions": [condition("Accepted", "True", NOW, ""), other]}])
}

fn reported(route: Value, parents: &Value) -> Cluster {
    let cluster = Cluster(Rehearsal::default());
    cluster.0.put(&HTTP_ROUTE, route);
    cluster.0.edit(&HTTP_ROUTE, "web", |route| route["status"] = json!({"parents": parents}));
    cluster
}

fn web(canary_weight: u32) -> Value {
    route("web", json!([splitting_rule("/", canary_weight)]))
}

/// Whether it is verified, or why it is pending.
fn outcome(answer: ApplyResponse) -> String {
    match (answer.verdict(), answer.verified) {
        (Verdict::Applied, true) => "is verified".into(),
        (Verdict::Applied, false) => "is unverified".into(),
        (Verdict::Pending, false) => answer.reason,
        _ => panic!("{answer:?}"),
    }
}

#[test]
fn each_parent_is_judged_by_its_own_newest_report() {
    let (edge, inner) = (json!({"name": "edge"}), json!({"name": "inner"}));
    let section = |name: &str| json!({"name": "edge", "sectionName": name});
    let defaulted =
        json!({"name": "edge", "namespace": "shop", "kind": "Gateway", "group": "gateway.networking.k8s.io"});
    let mesh = |group: &str| json!({"name": "edge", "kind": "Service", "group": group});
    let refusal =
        |parent: &Value| json!({"parentRef": parent, "conditions": [condition("Accepted", "False", NOW, "no")]});
    let at = |parent: &Value, generation| accepted(parent.clone(), generation);
    for (parents, reports, expected) in [
        (json!([edge]), json!([]), "is unverified"),
        (json!([edge]), json!([at(&defaulted, NOW)]), "is verified"),
        (json!([edge]), json!([at(&edge, OLD)]), "waits for Gateway edge"),
        (json!([edge]), json!([refusal(&edge)]), "not accepted by Gateway edge: no"),
        (json!([edge]), json!([at(&edge, 0)]), "is unverified"),
        (json!([edge]), json!([refusal(&inner)]), "is unverified"),
        // A replaced controller, and a sectionName that was removed or added.
        (json!([edge]), json!([at(&edge, OLD), at(&edge, NOW)]), "is verified"),
        (json!([edge]), json!([at(&section("http"), OLD), at(&edge, NOW)]), "is verified"),
        (json!([section("http")]), json!([at(&edge, OLD), at(&section("http"), NOW)]), "is verified"),
        (json!([section("http")]), json!([at(&edge, NOW), at(&section("http"), OLD)]), "waits"),
        (json!([edge]), json!([at(&section("gone"), OLD), at(&section("http"), NOW)]), "is verified"),
        (json!([edge]), json!([at(&edge, NOW), refusal(&edge)]), "not accepted"),
        (json!([edge, inner]), json!([at(&edge, NOW), at(&inner, OLD)]), "waits for Gateway inner"),
        (json!([mesh("")]), json!([at(&edge, OLD), at(&mesh("core"), NOW)]), "is verified"),
        (json!([mesh("")]), json!([at(&mesh("other.example"), OLD)]), "is unverified"),
    ] {
        let mut route = web(0);
        route["spec"]["parentRefs"] = parents.clone();
        let outcome = outcome(reported(route, &reports).apply(&split(20)));
        assert!(outcome.contains(expected), "{parents} {reports}: {outcome}");
    }
}

#[test]
fn trouble_beside_acceptance_holds_a_step_and_no_abort() {
    let abort = Call { priority: Some(Priority { lane: Lane::Recovery.into(), rank: 0 }), ..Call::default() };
    for (other, expected) in [
        (condition("Programmed", "False", NOW, "no listener"), "is not Programmed by Gateway edge: no listener"),
        (condition("Programmed", "Unknown", NOW, ""), "is not Programmed"),
        (condition("Programmed", "True", OLD, ""), "to report Programmed for its latest generation"),
        (condition("kgateway.dev/Programmed", "False", NOW, ""), "is not kgateway.dev/Programmed"),
        (condition("Reconciled", "False", NOW, ""), "is not Reconciled"),
        (condition("PartiallyInvalid", "True", NOW, "Dropped Rule 3"), "has dropped: Dropped Rule 3"),
        (condition("ResolvedRefs", "False", NOW, &"long ".repeat(5000)), "cannot use: long"),
    ] {
        let parents = accepted_but(other);
        let apply = |from, call: &Call, to| {
            outcome(reported(web(from), &parents).0.apply_as(
                call.clone(),
                "app",
                &json!({"httpRoute": "web"}),
                &split(to),
            ))
        };
        for held in [apply(0, &Call::default(), 20), apply(0, &abort, 20), apply(50, &Call::default(), 20)] {
            assert!(held.contains(expected) && held.contains("rollweir.io/verify=false"), "{held}");
        }
        assert_eq!([apply(50, &Call::default(), 0), apply(50, &abort, 20)], ["is unverified"; 2]);
    }
    for harmless in [
        condition("Programmed", "True", NOW, ""),
        condition("PartiallyInvalid", "True", OLD, ""),
        condition("BackendsAvailable", "False", NOW, ""),
    ] {
        assert_eq!(outcome(reported(web(0), &accepted_but(harmless)).apply(&split(20))), "is verified");
    }
}

#[test]
fn an_unresolved_backend_holds_the_step_unless_it_is_clearly_another() {
    for (other, message, is_held) in [
        ("cdn", "Service shop/cdn not found", false),
        ("cdn", "backend(cdn.shop.svc.cluster.local) not found", false),
        ("cdn", "backendRef cdn/shop not accessible to a HTTPRoute", false),
        ("cdn", "Cannot load HTTPBackendRef /Service/shop/cdn: not found", false),
        ("cdn", "spec.rules[1].backendRefs[0].name: Not found: \"cdn\"", false),
        ("cdn", "no such Service: cdn.", false),
        ("cdn", "Service shop/canary not found", true),
        ("cdn", "backendRef canary/shop not accessible to a HTTPRoute", true),
        ("cdn", "shop/cdn not found; shop/canary not found", true),
        ("cdn", "Cross namespace references are not allowed", true),
        ("cdn", "Service shop/cdn-2 not found", true),
        ("cdn", "", true),
        ("backend", "a backend is not permitted", true),
        ("backend", "Service \"backend\" not found", false),
        ("shop", "not permitted from namespace shop", true),
        ("shop", "Service shop/shop not found", false),
    ] {
        let route = route("web", json!([splitting_rule("/", 0), {"backendRefs": [service(other, 1)]}]));
        let parents = accepted_but(condition("ResolvedRefs", "False", NOW, message));
        let outcome = outcome(reported(route, &parents).apply(&split(20)));
        assert!(outcome.contains(if is_held { "cannot use" } else { "is unverified" }), "{message}: {outcome}");
    }
}

#[test]
fn an_annotation_turns_verification_off_and_ends_the_wait() {
    let cluster = reported(web(0), &json!([accepted(json!({"name": "edge"}), OLD)]));
    assert_eq!(cluster.apply(&split(20)).verdict(), Verdict::Pending);
    cluster.0.edit(&HTTP_ROUTE, "web", |route| route["metadata"]["annotations"]["rollweir.io/verify"] = json!("False"));
    assert_eq!(cluster.0.messages().len(), 1);
    assert_eq!(outcome(cluster.apply(&split(20))), "is unverified");
}
