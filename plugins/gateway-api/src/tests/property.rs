//! Whatever the user's rules and whatever the Rollout asks for, a return to stable leaves the route as it was.

use fastrand::Rng;
use rollweir_plugin_sdk::routes::testing::{backend, prefix};

use super::*;

const SEEDS: u64 = 64;
const PATHS: [&str; 4] = ["/", "/api", "/api/items", "/static"];

fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

fn add_unknown_field(rng: &mut Rng, mut object: Value) -> Value {
    if rng.bool() {
        let values =
            [json!(null), json!([]), json!({}), json!(1.5), json!("a/~b"), json!({"weight": [{"name": "canary"}]})];
        object[format!("x{}", rng.u8(..3))] = pick(rng, &values);
    }
    object
}

fn any_rule(rng: &mut Rng, mut backends: Vec<Value>, position: usize) -> Value {
    rng.shuffle(&mut backends);
    let mut rule =
        json!({"backendRefs": Vec::from_iter(backends.into_iter().map(|backend| add_unknown_field(rng, backend)))});
    if rng.u8(..4) > 0 {
        let mut request = under(pick(rng, &PATHS));
        if rng.bool() {
            request["headers"] = json!([{"name": pick(rng, &["x-tester", "x-region"]), "value": "own"}]);
        }
        rule["matches"] = json!([add_unknown_field(rng, request)]);
    }
    if rng.bool() {
        rule["name"] = json!(format!("{}-{position}x", pick(rng, &["testers", "shadow", "own"])));
    }
    if rng.bool() {
        rule["filters"] = json!([add_unknown_field(rng, json!({"type": "ExtensionRef"}))]);
    }
    add_unknown_field(rng, rule)
}

fn any_route(rng: &mut Rng) -> Value {
    let pair = |prefix: &str| vec![service(&format!("{prefix}stable"), 100), service(&format!("{prefix}canary"), 0)];
    let beside_legacy = [pair(""), vec![service("legacy", 7)]].concat();
    let kinds = [pair(""), beside_legacy, vec![service("canary", 1)], vec![json!({"name": "cdn"})], vec![]];
    let mut backends = vec![pair("")];
    backends.extend((0..rng.usize(..4)).map(|_| pick(rng, &kinds)));
    rng.shuffle(&mut backends);
    let mut rules =
        Vec::from_iter(backends.into_iter().enumerate().map(|(position, one)| any_rule(rng, one, position)));
    rules.insert(rng.usize(..=rules.len()), json!({"matches": [under("/b")], "backendRefs": pair("b-")}));
    let mut route = route("web", json!(rules));
    route["spec"] = add_unknown_field(rng, route["spec"].clone());
    if rng.bool() {
        route["metadata"] = json!({"name": "web", "labels": {"team": "blue"}, "annotations": {"note": "keep"}});
    }
    route
}

fn any_traffic(rng: &mut Rng, rollout: &str) -> Traffic {
    let mut traffic = managed(pick(rng, &[0, 1, 20, 100]));
    if rng.bool() {
        traffic.header_rules = vec![header_rule("testers", "x-tester", exact(pick(rng, &["yes", "sure"])))];
    }
    if rng.bool() {
        let method = pick(rng, &[exact("GET"), None]);
        traffic.mirror_rules = shadow(RequestMatch { method, path: prefix(pick(rng, &PATHS)), headers: Vec::new() });
    }
    traffic.additional =
        (0..rng.u8(..3)).map(|number| backend(&format!("{rollout}-trial-{number}"), rng.u32(..3))).collect();
    if rollout == "b" { for_sharer(traffic) } else { traffic }
}

fn users_part(route: &Value) -> [&Value; 3] {
    [&route["spec"], &route["metadata"]["labels"], &route["metadata"]["annotations"]]
}

#[test]
fn a_return_to_stable_leaves_the_users_part_as_it_was() {
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let original = any_route(rng);
        let mut cluster = Cluster(Rehearsal::default());
        cluster.0.put(&HTTP_ROUTE, original.clone());
        for _ in 0..rng.u8(1..8) {
            let rollout = pick(rng, &["app", "b"]);
            let traffic = any_traffic(rng, rollout);
            let answer = cluster.apply_for(rollout, &traffic);
            assert!(answer.verdict() == Verdict::Applied && answer.changes.len() <= 1, "seed {seed}: {answer:?}");
            if rng.u8(..4) == 0 {
                cluster.0.restart();
            }
            assert_eq!(cluster.apply_for(rollout, &traffic).changes, [], "seed {seed}");
        }
        cluster.apply(&managed(0));
        cluster.apply_for("b", &for_sharer(managed(0)));
        assert_eq!(users_part(&cluster.route()), users_part(&original), "seed {seed}");
    }
}

#[test]
fn two_rollouts_on_one_route_come_to_rest() {
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let cluster = Cluster(Rehearsal::default());
        cluster.0.put(&HTTP_ROUTE, any_route(rng));
        let wishes = ["app", "b"].map(|rollout| (rollout, any_traffic(rng, rollout)));
        let round =
            || wishes.iter().map(|(rollout, traffic)| cluster.apply_for(rollout, traffic).changes.len()).sum::<usize>();
        round();
        assert_eq!(round(), 0, "seed {seed}");
    }
}
