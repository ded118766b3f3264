//! Gateway API's limits on a route.

use rollweir_plugin_sdk::routes::testing::{backend, prefix};

use super::*;

fn paths(count: usize) -> Value {
    (0..count).map(|number| under(&format!("/{number}"))).collect()
}

fn rule_with(field: &str, value: Value) -> Value {
    let mut rule = splitting_rule("/", 0);
    rule[field] = value;
    rule
}

#[test]
fn what_does_not_fit_is_named_and_the_weights_and_the_abort_are_still_written() {
    let mirroring = |count: usize| {
        let request = |number| RequestMatch { path: prefix(&format!("/{number}")), ..Default::default() };
        let rule = MirrorRule { name: "shadow".into(), matches: (0..count).map(request).collect(), percentage: 100 };
        Traffic { mirror_rules: vec![rule], ..managed(20) }
    };
    let experiment =
        Traffic { stable: Some(backend("stable", 75)), additional: vec![backend("trial", 5)], ..split(20) };
    let mut crowd = vec![service("stable", 100), service("canary", 0)];
    crowd.resize(16, service("other", 0));
    for (rules, traffic, cause) in [
        (vec![splitting_rule("/", 0); 9], with_testers(20), "header route testers: that makes 18 rules in the route"),
        (vec![splitting_rule("/", 0); 2000], mirroring(1), "mirror route shadow: that makes 2001 rules"),
        (
            vec![rule_with("matches", paths(40)); 2],
            with_testers(20),
            "160 matches in the route, and Gateway API allows 128",
        ),
        (vec![splitting_rule("/", 0)], mirroring(65), "65 matches in a rule"),
        (vec![rule_with("filters", json!(vec![json!({}); 16]))], mirroring(1), "17 filters in a rule"),
        (vec![rule_with("matches", paths(60))], mirroring(60), "too many matches to compare"),
        (vec![rule_with("backendRefs", json!(crowd))], experiment, "allows 16 backends in a rule"),
    ] {
        let cluster = Cluster::with_rules(json!(rules));
        let answer = cluster.apply(&traffic);
        assert!(answer.verdict() == Verdict::Blocked && answer.reason.contains(cause), "{}", answer.reason);
        let written = cluster.rules();
        assert_eq!(written.as_array().unwrap().len(), rules.len());
        assert_eq!(weights(&written[0]).as_array().unwrap()[..2], [80, 20]);

        assert_eq!(cluster.apply(&managed(0)).verdict(), Verdict::Applied);
        assert!(cluster.rules() == json!(rules));
    }
    let just_fits = Cluster::with_rules(json!(vec![splitting_rule("/", 0); 8]));
    assert_eq!(just_fits.apply(&with_testers(20)).verdict(), Verdict::Applied);
}

#[test]
fn a_total_above_a_million_is_scaled_down_and_reported_as_asked() {
    let cluster = Cluster::with_rules(json!([splitting_rule("/", 0)]));
    for (canary, expected) in [(1, [1_000_000, 1]), (25_000_000, [750_000, 250_000]), (0, [1_000_000, 0])] {
        let traffic = Traffic {
            stable: Some(backend("stable", 100_000_000 - canary)),
            canary: Some(backend("canary", canary)),
            ..Traffic::default()
        };
        cluster.apply(&traffic);
        assert_eq!(weights(&cluster.rules()[0]), json!(expected));
        assert_eq!(cluster.apply(&traffic).observed.unwrap().canary_weight, canary);
    }
}
