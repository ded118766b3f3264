//! Whatever the user's routes and whatever the Rollout asks for, a return to stable leaves the objects as they were.

use fastrand::Rng;
use rollweir_plugin_sdk::routes::testing::backend;
use rollweir_plugin_sdk::v1::Verdict;

use super::*;

const SEEDS: u64 = 64;

fn with_unknown_field(rng: &mut Rng, mut object: Value) -> Value {
    let values = [json!(null), json!([]), json!({}), json!(1.5), json!("a/~b"), json!({"route": [to("canary", 3)]})];
    if rng.bool() {
        object[format!("x{}", rng.u8(..3))] = values[rng.usize(..values.len())].clone();
    }
    object
}

/// The required items and some of the optional ones, shuffled, some with unknown fields.
fn any_list(rng: &mut Rng, required: &[Value], optional: &[Value]) -> Value {
    let mut items = required.to_vec();
    items.extend(optional.iter().filter(|_| rng.bool()).cloned());
    rng.shuffle(&mut items);
    items.into_iter().map(|item| with_unknown_field(rng, item)).collect()
}

fn any_spec(rng: &mut Rng, uses_subsets: bool) -> Value {
    let foreign = rng.u32(..20);
    let pair = if uses_subsets {
        [to_subset("old", 100 - foreign), to_subset("new", 0)]
    } else {
        [to("stable", 100 - foreign), to("canary", 0)]
    };
    let destinations = any_list(rng, &[&pair[..], &[to_subset("pinned", foreign)]].concat(), &[to("idle", 0)]);
    let others = [
        json!({"route": [to("canary", 100)], "match": [{"headers": {"x-tester": {"exact": "yes"}}}]}),
        json!({"name": "testers-1", "route": super::pair(50), "mirror": {"host": "canary"}}),
        json!({"delegate": {"name": "inner"}}),
    ];
    let http = any_list(rng, &[json!({"name": "main", "route": destinations}), sharers_route()], &others);
    with_unknown_field(rng, json!({"http": http}))
}

fn any_traffic(rng: &mut Rng, rollout: &str) -> Traffic {
    let present = Vec::from_iter(["testers", "shadow"].into_iter().filter(|_| rng.bool()));
    let mut traffic = managed([0, 1, 20, 100][rng.usize(..4)], &present);
    traffic.canary.as_mut().unwrap().pod_template_hash = rng.u8(..3).to_string();
    traffic.additional =
        (0..rng.u8(..3)).map(|number| backend(&format!("{rollout}-trial-{number}"), rng.u32(..3))).collect();
    traffic
}

fn users_part(cluster: &Cluster) -> [Value; 2] {
    [&VIRTUAL_SERVICE, &DESTINATION_RULE].map(|kind| {
        let object = cluster.0.get(kind, "web");
        json!([object["spec"], object["metadata"]["labels"], object["metadata"]["annotations"]])
    })
}

#[test]
fn a_return_to_stable_leaves_the_users_part_as_it_was() {
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let uses_subsets = rng.bool();
        let mut cluster = Cluster::with_spec(any_spec(rng, uses_subsets));
        let ours = [json!({"name": "old", "labels": {"app": "web"}}), json!({"name": "new"})];
        cluster.put_subsets(any_list(
            rng,
            &ours,
            &[json!({"name": "pinned", "labels": {"rollouts-pod-template-hash": "theirs"}})],
        ));
        let original = users_part(&cluster);
        let apply = |cluster: &Cluster, rollout, traffic: &Traffic| match rollout {
            "b" => cluster.apply_for_sharer(traffic.clone()),
            _ if uses_subsets => cluster.0.apply(rollout, &by_subset(), traffic),
            _ => cluster.apply(traffic),
        };
        for _ in 0..rng.u8(1..8) {
            let rollout = ["app", "b"][rng.usize(..2)];
            let traffic = any_traffic(rng, rollout);
            assert_eq!(apply(&cluster, rollout, &traffic).verdict(), Verdict::Applied, "seed {seed}");
            if rng.u8(..4) == 0 {
                cluster.0.restart();
            }
            assert_eq!(apply(&cluster, rollout, &traffic).changes, [], "seed {seed}");
        }
        for rollout in ["app", "b"] {
            apply(&cluster, rollout, &managed(0, &[]));
        }
        assert_eq!(users_part(&cluster)[0], original[0], "seed {seed}");
        cluster.0.release("app");
        assert_eq!(users_part(&cluster), original, "seed {seed}");
    }
}
