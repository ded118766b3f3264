//! Two Rollouts that name the same route and backends.

use rollweir_plugin_sdk::routes::MARKS_ANNOTATION;
use rollweir_plugin_sdk::routes::testing::{Message, rollout_ref};

use super::*;

const HELD: &str = "the backend shop/canary of HTTPRoute shop/web belongs to another Rollout, shop/owner";

#[test]
fn the_second_is_held_across_restarts_and_goes_on_once_the_first_lets_go() {
    for owners_weight in [0, 20] {
        let mut cluster = Cluster::with_rules(json!([splitting_rule("/", 0)]));
        cluster.apply_for("owner", &split(owners_weight));
        assert_eq!(cluster.apply(&split(50)).reason, HELD);
        assert_eq!(cluster.0.messages(), [Message::Notice(rollout_ref("owner"))]);
        cluster.apply_for("owner", &split(owners_weight));

        for _ in 0..2 {
            cluster.0.restart();
            cluster.0.sent();
            let answer = cluster.apply(&with_testers(50));
            assert_eq!((answer.verdict(), answer.reason.as_str(), answer.observed), (Verdict::Blocked, HELD, None));
            assert_eq!(cluster.apply_for("owner", &split(owners_weight)).verdict(), Verdict::Applied);
            assert!(cluster.0.sent().is_empty());
        }
        cluster.0.messages();
        cluster.0.release("owner");
        assert!(cluster.0.messages().contains(&Message::Notice(rollout_ref("app"))));
        assert_eq!(cluster.apply(&split(50)).verdict(), Verdict::Applied);
        assert_eq!(weights(&cluster.rules()[0]), json!([50, 50]));
    }
}

#[test]
fn a_canary_under_way_keeps_its_route_from_one_that_came_while_nothing_ran() {
    let mut cluster = Cluster::with_rules(json!([splitting_rule("/", 0)]));
    cluster.apply_for("owner", &split(20));
    cluster.0.restart();
    assert_eq!(cluster.apply(&split(0)).reason, HELD);
}

#[test]
fn a_record_that_a_webhook_strips_does_not_hold_the_first() {
    let cluster = Cluster::with_rules(json!([splitting_rule("/", 0)]));
    cluster.0.admit_with(|route| route["metadata"]["annotations"] = json!({}));
    cluster.apply_for("owner", &split(0));
    assert_eq!(cluster.apply(&split(50)).reason, HELD);
    assert_eq!([0, 0].map(|weight| cluster.apply_for("owner", &split(weight)).verdict()), [Verdict::Applied; 2]);
    assert_eq!(cluster.0.sent(), ["patch"]);
}

#[test]
fn a_dry_run_takes_nothing() {
    let cluster = Cluster::with_rules(json!([splitting_rule("/", 0)]));
    cluster.0.apply_as(Call { dry_run: true, ..Call::default() }, "app", &json!({"httpRoute": "web"}), &split(0));
    assert_eq!(cluster.apply_for("owner", &split(20)).verdict(), Verdict::Applied);
}

#[test]
fn the_second_writes_no_new_route_and_its_abort_reaches_those_that_it_had() {
    let cluster = Cluster::with_rules(json!([splitting_rule("/", 0)]));
    for name in ["had", "new"] {
        cluster.0.put(&HTTP_ROUTE, route(name, json!([splitting_rule("/", 0)])));
    }
    cluster.apply_for("owner", &split(0));
    cluster.0.apply("app", &json!({"httpRoute": "had"}), &split(20));
    let all = json!({"httpRoutes": [{"name": "had"}, {"name": "new"}, {"name": "web"}]});
    for weight in [50, 0] {
        assert_eq!(cluster.0.apply("app", &all, &split(weight)).reason, HELD);
        let canary = |name| weights(&cluster.0.get(&HTTP_ROUTE, name)["spec"]["rules"][0])[1].clone();
        assert_eq!(["had", "new", "web"].map(canary), [weight, 0, 0]);
    }
}

#[test]
fn a_record_from_before_stakes_resumes_without_a_write_and_is_cleared() {
    let cluster = Cluster::with_rules(json!([splitting_rule("/", 20)]));
    let label = "rollouts.argoproj.io/gatewayapi-canary";
    cluster.0.edit(&HTTP_ROUTE, "web", |route| {
        route["metadata"]["labels"][label] = json!("in-progress");
        route["metadata"]["annotations"][MARKS_ANNOTATION] =
            json!(json!({"shop/app": {"labels": [label]}}).to_string());
    });
    assert_eq!(cluster.apply(&split(20)).changes, []);
    cluster.apply(&split(0));
    assert_eq!(cluster.route()["metadata"]["annotations"], Value::Null);
}
