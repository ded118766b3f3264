//! Header and mirror rules.

use rollweir_plugin_sdk::routes::testing::prefix;

use super::*;

fn tester_match(path: &str) -> Value {
    let mut request = under(path);
    request["headers"] = json!([{"name": "x-tester", "type": "Exact", "value": "yes"}]);
    request
}

fn gets_under(path: &str) -> RequestMatch {
    RequestMatch { method: exact("GET"), path: prefix(path), headers: Vec::new() }
}

#[test]
fn each_splitting_rule_gets_a_header_rule_and_the_users_own_stay() {
    let own = json!({"name": "testers-2024", "matches": [under("/old")], "backendRefs": [service("archive", 1)]});
    let preview = json!({"matches": [under("/preview")], "backendRefs": [service("canary", 1)]});
    let rules = json!([splitting_rule("/a", 0), own, preview, splitting_rule("/b", 0)]);
    let cluster = Cluster::with_rules(rules.clone());
    cluster.apply(&with_testers(0));
    assert_eq!(cluster.rule_names(), json!([null, "testers-2024", null, null, "testers", "testers-1"]));
    assert_eq!(
        cluster.rules()[5],
        json!({"name": "testers-1", "matches": [tester_match("/b")], "backendRefs": [service("canary", 1)]})
    );
    assert_eq!(cluster.apply(&managed(0)).observed.unwrap().managed_rules, ["testers"]);
    assert_eq!(cluster.rules(), rules);
}

#[test]
fn a_prefix_is_text_and_argos_unescaped_one_is_taken_over_as_it_is() {
    let traffic = Traffic { header_rules: vec![header_rule("testers", "agent", prefix("app/1.2"))], ..managed(0) };
    let cluster = Cluster::with_rules(json!([splitting_rule("/", 0)]));
    cluster.apply(&traffic);
    let mut rules = cluster.rules();
    assert_eq!(
        rules[1]["matches"][0]["headers"],
        json!([{"name": "agent", "type": "RegularExpression", "value": r"app/1\.2.*"}])
    );

    rules[1]["matches"][0]["headers"][0]["value"] = json!("app/1.2.*");
    assert_eq!(Cluster::with_rules(rules).apply(&traffic).changes, []);
}

#[test]
fn an_unnamed_rule_of_argos_is_taken_over_and_later_removed() {
    let legacy = json!({"matches": [tester_match("/")], "backendRefs": [service("canary", 1)]});
    let mut cluster = Cluster::with_rules(json!([splitting_rule("/", 0), legacy]));
    assert_eq!(cluster.apply(&with_testers(0)).changes, []);
    cluster.apply(&with_testers(20));
    assert_eq!(cluster.rules(), json!([splitting_rule("/", 20), legacy]));
    cluster.0.restart();
    cluster.apply(&managed(0));
    assert_eq!(cluster.rules(), json!([splitting_rule("/", 0)]));
}

#[test]
fn rules_are_found_again_where_the_crd_drops_their_names() {
    let cluster = Cluster::with_rules(json!([splitting_rule("/", 0)]));
    let traffic = Traffic { mirror_rules: shadow(RequestMatch::default()), ..with_testers(20) };
    cluster.apply(&traffic);
    cluster.0.edit(&HTTP_ROUTE, "web", |route| {
        route["spec"]["rules"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|rule| drop(rule.as_object_mut().unwrap().remove("name")));
    });
    assert_eq!(cluster.apply(&traffic).changes, []);
    cluster.apply(&managed(0));
    assert_eq!(cluster.rules(), json!([splitting_rule("/", 0)]));
}

#[test]
fn two_rollouts_may_give_their_rules_one_name() {
    let theirs = json!({"matches": [under("/b")], "backendRefs": [service("b-stable", 100), service("b-canary", 0)]});
    let cluster = Cluster::with_rules(json!([splitting_rule("/", 0), theirs]));
    cluster.apply(&with_testers(0));
    assert_eq!(cluster.apply_for("b", &for_sharer(managed(0))).changes, []);
    cluster.apply_for("b", &for_sharer(with_testers(0)));
    assert_eq!(cluster.rule_names(), json!([null, null, "testers", "testers-1"]));
    cluster.0.release("b");
    assert_eq!(cluster.rules()[2]["backendRefs"], json!([service("canary", 1)]));
    assert_eq!(cluster.0.messages(), []);
}

#[test]
fn a_mirror_rule_precedes_its_source_and_follows_its_weights() {
    let cluster = Cluster::with_rules(json!([splitting_rule("/other", 0), splitting_rule("/api", 0)]));
    for weight in [20, 50] {
        cluster.apply(&Traffic { mirror_rules: shadow(gets_under("/api/items")), ..managed(weight) });
        let mut expected = splitting_rule("/api/items", weight);
        expected["name"] = json!("shadow");
        expected["matches"][0]["method"] = json!("GET");
        let canary = json!({"group": "", "kind": "Service", "name": "canary", "port": 80});
        expected["filters"] =
            json!([{"type": "RequestMirror", "requestMirror": {"backendRef": canary, "percent": 35}}]);
        assert_eq!(
            cluster.rules(),
            json!([splitting_rule("/other", weight), expected, splitting_rule("/api", weight)])
        );
    }
}

#[test]
fn a_mirror_does_not_change_who_answers() {
    let cdn = json!({"matches": [under("/static")], "backendRefs": [service("cdn", 1)]});
    let cluster = Cluster::with_rules(json!([splitting_rule("/", 0), cdn]));
    cluster.apply(&Traffic { mirror_rules: shadow(gets_under("/static/logo")), ..managed(0) });
    assert_eq!(cluster.rule_names(), json!([null, null]));

    // A method outranks a header, so the testers' GETs need a rule of their own.
    cluster.apply(&Traffic { mirror_rules: shadow(gets_under("/")), ..with_testers(0) });
    assert_eq!(cluster.rule_names(), json!(["shadow", null, null, "testers", "shadow-1"]));
    let mut testers_gets = tester_match("/");
    testers_gets["method"] = json!("GET");
    assert_eq!(
        cluster.rules()[4],
        json!({"name": "shadow-1", "matches": [testers_gets], "backendRefs": [service("canary", 1)]})
    );
}

#[test]
fn a_mirror_that_cannot_be_expressed_is_blocked_with_the_cause() {
    let mut rewriting = splitting_rule("/api", 0);
    let path = json!({"type": "ReplacePrefixMatch", "replacePrefixMatch": "/v2"});
    rewriting["filters"] = json!([{"type": "URLRewrite", "urlRewrite": {"path": path}}]);
    let sharers =
        json!({"matches": [tester_match("/api")], "backendRefs": [service("b-stable", 1), service("b-canary", 1)]});
    let cluster = Cluster::with_rules(json!([rewriting, sharers]));
    for (request, cause) in [
        (gets_under("/"), "weights are not this Rollout's"),
        (RequestMatch { method: prefix("P"), ..RequestMatch::default() }, "a method only with `exact`"),
        (gets_under("/api/items"), "replaces its path prefix"),
    ] {
        let answer = cluster.apply(&Traffic { mirror_rules: shadow(request), ..managed(0) });
        assert!(answer.verdict() == Verdict::Blocked && answer.reason.contains(cause), "{answer:?}");
    }
    assert_eq!(
        cluster.apply(&Traffic { mirror_rules: shadow(RequestMatch::default()), ..managed(0) }).changes.len(),
        1
    );
}

#[test]
fn a_rule_without_matches_is_no_rule() {
    let cluster = Cluster::with_rules(json!([splitting_rule("/", 0)]));
    let mut traffic = with_testers(0);
    traffic.header_rules[0].matches.clear();
    assert_eq!(cluster.apply(&traffic).changes, []);
}
