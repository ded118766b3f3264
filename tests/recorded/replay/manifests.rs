//! Other people's manifests get Argo's verdict.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rollweir_tests::{Value, World, condition, from_yaml, is_promoted, items, json, name_of, reference_data};

use super::cases::{files_in, run_all};

/// Argo's verdicts were recorded without these.
const LEFT_OUT: [&str; 3] = ["Gateway", "AnalysisRun", "Experiment"];

#[tokio::test]
async fn every_manifest_gets_argos_verdict() {
    let root = reference_data("manifests");
    let verdicts = std::fs::read(root.join("verdicts.json")).unwrap();
    let verdicts: BTreeMap<String, String> = serde_json::from_slice(&verdicts).unwrap();
    assert!(verdicts.values().all(|verdict| verdict == "updates"), "only the verdict `updates` is known");
    run_all(verdicts.keys().map(|case| root.join(case)).collect(), updates).await;
}

async fn updates(world: World, path: PathBuf) {
    let objects = read_objects(&path);
    assert!(
        !objects.iter().any(may_call_out) || has_only_loopback(),
        "its metrics may name outside hosts, so it runs only in a network namespace that has nothing but loopback"
    );
    let _controller = world.controller().start().await;
    let (rollouts, others): (Vec<_>, Vec<_>) = objects.iter().partition(|object| object["kind"] == "Rollout");
    assert!(!rollouts.is_empty(), "it holds no Rollout");
    for &object in others.iter().chain(&rollouts) {
        world.create(object.clone()).await;
    }
    for rollout in rollouts {
        update(&world, name_of(rollout)).await;
    }
}

async fn update(world: &World, name: &str) {
    let is_invalid = |rollout: &Value| !condition(rollout, "InvalidSpec").is_null();
    let first = world.until_rollout(name, "to deploy", |rollout| is_promoted(rollout) || is_invalid(rollout)).await;
    assert!(!is_invalid(&first), "{}", first["status"]["message"]);

    world.set_image(name, "app:updated").await;
    let has_begun = |rollout: &Value| rollout["status"]["currentPodHash"] != first["status"]["currentPodHash"];
    if !is_promoted(&world.until_rollout(name, "to begin the update", has_begun).await) {
        world.promote_full(name).await;
    }
    assert!(has_begun(&world.until_promoted(name).await), "it went back to its first revision");
}

fn read_objects(path: &Path) -> Vec<Value> {
    if path.is_dir() {
        return files_in(path).iter().flat_map(|file| read_objects(file)).collect();
    }
    let mut objects = from_yaml(&std::fs::read_to_string(path).unwrap());
    objects.retain(|object| !LEFT_OUT.iter().any(|kind| object["kind"] == *kind));
    for object in &mut objects {
        json_patch::merge(object, &json!({"metadata": {"namespace": null}}));
        if let Some(plugin) =
            object.pointer_mut("/spec/strategy/canary/trafficRouting/plugins/argoproj-labs~1gatewayAPI")
        {
            json_patch::merge(plugin, &json!({"namespace": null}));
        }
    }
    objects
}

/// A URL can come from an argument or a Secret, so every metric counts that is not a Job.
fn may_call_out(object: &Value) -> bool {
    items(&object["spec"]["metrics"]).iter().any(|metric| metric["provider"]["job"].is_null())
}

fn has_only_loopback() -> bool {
    let table = std::fs::read_to_string("/proc/self/net/dev").unwrap_or_default();
    table.lines().filter_map(|line| line.split_once(':')).map(|(name, _)| name.trim()).eq(["lo"])
}
