use super::*;
use crate::apisix::{APISIX_ROUTE, Apisix};

fn http_rule(name: &str, weights: [Option<u32>; 2]) -> Value {
    let backend = |(service, weight)| match weight {
        Some(weight) => json!({"serviceName": service, "weight": weight}),
        None => json!({"serviceName": service}),
    };
    json!({"name": name, "match": {"paths": ["/*"]}, "backends": Vec::from_iter(["stable", "canary"].into_iter().zip(weights).map(backend))})
}

fn cluster() -> Rehearsal<Apisix> {
    let cluster = Rehearsal::default();
    let spec = json!({"http": [http_rule("web", [None, None]), http_rule("other", [None, None])]});
    cluster.put(&APISIX_ROUTE, json!({"metadata": {"name": "web", "labels": {"class": "edge"}}, "spec": spec}));
    cluster
}

#[test]
fn the_named_rules_get_weights_and_one_that_is_missing_stops_no_other() {
    let cluster = cluster();
    applied(cluster.apply("app", &json!({"route": {"name": "web"}}), &split(20)));
    let rules = || cluster.get(&APISIX_ROUTE, "web")["spec"]["http"].take();
    assert_eq!(rules(), json!([http_rule("web", [Some(80), Some(20)]), http_rule("other", [None, None])]));

    let config = json!({"route": {"name": "web", "rules": ["absent", "web"]}});
    assert!(refused(Verdict::Blocked, cluster.apply("app", &config, &split(0))).contains("no rule absent"));
    assert_eq!(rules()[0], http_rule("web", [Some(100), Some(0)]));
}

#[test]
fn a_header_route_is_a_copy_that_outranks_the_route() {
    let (mut cluster, config) = (cluster(), json!({"route": {"name": "web"}}));
    cluster.put(&APISIX_ROUTE, json!({"metadata": {"name": "staff"}, "spec": {}}));
    let testers = [header_rule("testers", "x-user", prefix("qa."))];
    applied(cluster.apply("app", &config, &with_headers(20, &testers)));
    let copy = cluster.get(&APISIX_ROUTE, "testers");
    let expression = json!({"subject": {"scope": "Header", "name": "x-user"}, "op": "RegexMatch", "value": r"^qa\..*"});
    let rule = json!({
        "name": "web",
        "priority": 1,
        "match": {"paths": ["/*"], "exprs": [expression]},
        "backends": [{"serviceName": "canary", "weight": 100}],
    });
    assert_eq!(copy["spec"]["http"], json!([rule, http_rule("other", [None, None])]));
    assert!(copy["metadata"]["labels"]["class"] == "edge" && copy["metadata"]["annotations"].is_null());

    cluster.sent();
    applied(cluster.apply("app", &config, &with_headers(40, &testers)));
    assert_eq!(cluster.sent(), ["patch"], "a new weight leaves the copy alone");

    cluster.restart();
    assert_eq!(
        applied(cluster.apply("app", &config, &with_headers(0, &[]))).observed.unwrap().managed_rules,
        ["testers"]
    );
    assert!(cluster.get(&APISIX_ROUTE, "testers").is_null() && cluster.get(&APISIX_ROUTE, "staff").is_object());
    let taken = with_headers(0, &[header_rule("staff", "a", exact("b"))]);
    assert!(refused(Verdict::Blocked, cluster.apply("app", &config, &taken)).contains("does not belong"));
}
