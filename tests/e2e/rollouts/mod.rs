//! Rollouts on a real cluster: what the engine's simulator cannot show.

mod canary;
mod dry_run;
mod kubernetes;
mod no_dropped_request;
mod ownership;
mod pods;
mod refusals;
mod workloads;

use rollweir_tests::{Controller, Value, World, json};

const HASH: &str = "rollouts-pod-template-hash";

/// For tests that send no traffic, and so need no time for it to settle or drain.
async fn hasty_controller(world: &World) -> Controller {
    world.controller().config("traffic: {settle: 100ms, drain: 100ms}").start().await
}

fn two_steps() -> Value {
    json!([{"setWeight": 20}, {"pause": {}}, {"setWeight": 60}, {"pause": {}}])
}

fn image_of(replica_set: &Value) -> &str {
    replica_set["spec"]["template"]["spec"]["containers"][0]["image"].as_str().unwrap()
}

/// Waits until exactly these images have pods, and this many each.
async fn until_sizes(world: &World, sizes: &[(&str, u64)]) {
    let are_there = |sets: &[&Value]| {
        let sized = sets.iter().map(|set| (image_of(set), set["spec"]["replicas"].as_u64().unwrap()));
        let mut found: Vec<_> = sized.filter(|(_, replicas)| *replicas > 0).collect();
        found.sort_unstable();
        found == sizes
    };
    world.until_list("ReplicaSet", &format!("sizes {sizes:?}"), are_there).await;
}
