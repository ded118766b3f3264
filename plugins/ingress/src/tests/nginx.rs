use rollweir_plugin_sdk::routes::MARKS_ANNOTATION;
use rollweir_plugin_sdk::v1::StringMatch;
use rollweir_plugin_sdk::v1::string_match::Kind;

use super::*;
use crate::nginx::Nginx;

const CANARY: &str = "app-web-canary";

fn cluster() -> Rehearsal<Nginx> {
    let cluster = Rehearsal::default();
    cluster.put(&INGRESS, ingress("web", "stable"));
    cluster
}

/// Without the usual prefix, and without our own record.
fn annotations(cluster: &Rehearsal<Nginx>) -> Value {
    let all = cluster.get(&INGRESS, CANARY)["metadata"]["annotations"].take();
    let all = all.as_object().unwrap().iter().filter(|(key, _)| *key != MARKS_ANNOTATION);
    all.map(|(key, value)| (key.replace("nginx.ingress.kubernetes.io/", ""), value.clone())).collect()
}

#[test]
fn the_canary_has_the_class_the_tls_and_each_whole_rule_of_the_stable_service() {
    let cluster = Rehearsal::<Nginx>::default();
    let rules = |service| rule("a.test", &[path("/", service), path("/static", "files")]);
    let spec = json!({
        "ingressClassName": "edge",
        "tls": [{"secretName": "a"}],
        "defaultBackend": {"service": {"name": "stable"}},
        "rules": [rules("stable"), rule("b.test", &[path("/", "other")]), {"host": "bare.test"}],
    });
    let metadata =
        json!({"name": "web", "labels": {"a": "b"}, "annotations": {"kubernetes.io/ingress.class": "old", "c": "d"}});
    cluster.put(&INGRESS, json!({"metadata": metadata, "spec": spec}));
    applied(cluster.apply("app", &json!({"stableIngress": "web"}), &split(20)));

    let canary = cluster.get(&INGRESS, CANARY);
    assert_eq!(canary["spec"], json!({"ingressClassName": "edge", "tls": spec["tls"], "rules": [rules("canary")]}));
    assert_eq!(
        annotations(&cluster),
        json!({"canary": "true", "canary-weight": "20", "kubernetes.io/ingress.class": "old"})
    );
    assert!(canary["metadata"]["labels"].is_null() && canary["metadata"]["annotations"][MARKS_ANNOTATION].is_null());
    assert_eq!(canary["metadata"]["ownerReferences"][0]["uid"], "uid-of-app");
    assert_eq!(cluster.sent(), ["create"]);
}

#[test]
fn annotations_that_are_no_longer_wanted_go_and_other_peoples_stay() {
    let mut cluster = cluster();
    let config = json!({
        "stableIngress": "web",
        "additionalIngressAnnotations": {"canary-by-cookie": "a", "nginx.ingress.kubernetes.io/load-balance": "ewma"},
        "canaryIngressAnnotations": {"nginx.ingress.kubernetes.io/canary-by-cookie": "b", "team": "shop"},
    });
    let of_1000 = Traffic { stable: Some(backend("stable", 995)), ..split(5) };
    applied(cluster.apply("app", &config, &of_1000));
    let weight = json!({"canary": "true", "canary-weight": "5", "canary-weight-total": "1000"});
    let mut all = json!({"canary-by-cookie": "b", "load-balance": "ewma", "team": "shop"});
    all.as_object_mut().unwrap().extend(weight.as_object().unwrap().clone());
    assert_eq!(annotations(&cluster), all);

    cluster.edit(&INGRESS, CANARY, |it| it["metadata"]["annotations"]["theirs"] = json!("kept"));
    cluster.restart();
    applied(cluster.apply("app", &json!({"stableIngress": "web", "annotationPrefix": "other"}), &split(5)));
    assert_eq!(annotations(&cluster), json!({"other/canary": "true", "other/canary-weight": "5", "theirs": "kept"}));
    applied(cluster.apply("app", &json!({"stableIngress": "web"}), &split(5)));
    assert_eq!(annotations(&cluster), json!({"canary": "true", "canary-weight": "5", "theirs": "kept"}));
}

#[test]
fn header_routes_become_a_value_or_a_pattern_and_are_found_after_a_restart() {
    let (mut cluster, config) = (cluster(), json!({"stableIngress": "web"}));
    let regex = Some(StringMatch { kind: Some(Kind::Regex("a|b".into())) });
    let rule = |name, value| header_rule(name, "x-user", value);
    for (rules, key, value) in [
        (vec![rule("testers", exact("v1.2"))], "value", "v1.2"),
        (vec![rule("testers", exact("a b+c"))], "pattern", r"^a\x20b\+c$"),
        (vec![rule("testers", prefix("qa.")), rule("staff", regex)], "pattern", r"^qa\.|^(?:a|b)$"),
    ] {
        applied(cluster.apply("app", &config, &with_headers(0, &rules)));
        let key = format!("canary-by-header-{key}");
        assert_eq!(
            annotations(&cluster),
            json!({"canary": "true", "canary-weight": "0", "canary-by-header": "x-user", key: value})
        );
    }
    cluster.restart();
    assert_eq!(applied(cluster.apply("app", &config, &split(0))).observed.unwrap().managed_rules, ["staff", "testers"]);
    assert_eq!(cluster.get(&INGRESS, CANARY)["metadata"]["annotations"].as_object().unwrap().len(), 2);
}

#[test]
fn what_nginx_cannot_express_is_refused() {
    let (cluster, plain) = (cluster(), json!({"stableIngress": "web"}));
    let own_header = json!({"stableIngress": "web", "additionalIngressAnnotations": {"canary-by-header": "x-a"}});
    let rule = |name, header| header_rule(name, header, exact("yes"));
    let both = HeaderRule {
        matches: [rule("testers", "a").matches, rule("testers", "a").matches].concat(),
        ..rule("testers", "a")
    };
    for (config, rules, cause) in [
        (&plain, vec![both], "one match"),
        (&plain, vec![rule("testers", "a"), rule("staff", "b")], "the same header"),
        (&plain, vec![rule("testers", "a b")], "only letters"),
        (&own_header, vec![rule("testers", "a")], "your own canary-by-header"),
        (&json!({}), vec![], "either stableIngress or stableIngresses"),
        (&json!({"stableIngress": "a", "stableIngresses": ["b"]}), vec![], "either"),
        (&json!({"stableIngresses": ["web", "../x"]}), vec![], "stableIngresses[1]"),
        (&json!({"stableIngres": "web"}), vec![], "unknown field"),
        (&json!({"stableIngress": "absent"}), vec![], "stableIngress: Ingress shop/absent does not exist"),
    ] {
        let message = refused(Verdict::Invalid, cluster.apply("app", config, &with_headers(0, &rules)));
        assert!(message.contains(cause), "{message}");
    }
    assert!(cluster.get(&INGRESS, CANARY).is_null());
}

#[test]
fn an_abort_lands_although_the_stable_ingress_has_gone() {
    let (cluster, config) = (cluster(), json!({"stableIngress": "web"}));
    applied(cluster.apply("app", &config, &with_headers(40, &[header_rule("testers", "a", exact("b"))])));
    cluster.delete(&INGRESS, "web");
    refused(Verdict::Invalid, cluster.apply("app", &config, &split(0)));
    assert_eq!(annotations(&cluster), json!({"canary": "true", "canary-weight": "0"}));
}

#[test]
fn a_long_name_is_cut_before_its_suffix() {
    let (cluster, name) = (cluster(), "w".repeat(253));
    cluster.put(&INGRESS, ingress(&name, "stable"));
    applied(cluster.apply("app", &json!({"stableIngress": name}), &split(0)));
    assert!(cluster.get(&INGRESS, &format!("app-{}-canary", &name[..242])).is_object());
}
