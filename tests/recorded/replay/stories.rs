//! In every recorded story we reach Argo's state at each resting point.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use rollweir_tests::{Value, World, from_yaml, json, reference_data};
use serde::Deserialize;

use super::cases::{files_in, name_of_case, read_recording, run_all};
use super::observer::Observer;
use super::partner::Turns;
use super::summary::{State, differences};

/// A state counts as rest once it has lasted this long, which is longer than `settle`.
pub const REST: Duration = Duration::from_millis(1500);
/// A wrong state counts as final once it has lasted this long, on top of the act's own `wait`.
const STUCK: Duration = Duration::from_secs(40);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Act {
    say: String,
    create: Vec<Value>,
    image: Option<String>,
    spec: Option<Value>,
    of: Option<String>,
    status: Option<Value>,
    delete: Option<String>,
    wait: u64,
    #[serde(rename = "snapshot")]
    _snapshot: Option<String>,
    open: Vec<String>,
    then: State,
}

#[tokio::test]
async fn every_story_rests_where_argo_did() {
    run_all(files_in(&reference_data("argo/stories")), play).await;
}

async fn play(world: World, path: PathBuf) {
    let acts: Vec<Act> = serde_json::from_value(from_yaml(&read_recording(&world, &path))[0]["acts"].take()).unwrap();
    let mut turns = Turns::new(&world).await;
    let mut observer = Observer::new(&world, &name_of_case(&path)).await;
    let mut expected = State::new();
    for (number, act) in (1..).zip(acts) {
        turns.begin_act().await;
        perform(&world, &act).await;
        expected.extend(act.then.clone());
        expected.retain(|_, value| !value.is_null());
        let wrong = differences_at_rest(&mut observer, &expected, &act, world.patience).await;
        assert!(wrong.is_empty(), "after act {number}, {:?}:\n{}", act.say, wrong.join("\n"));
    }
}

async fn perform(world: &World, act: &Act) {
    for object in &act.create {
        world.create(object.clone()).await;
    }
    if let Some(image) = &act.image {
        let has_deployment = world.cluster.find("Deployment/app").await.unwrap().is_some();
        let patch = json!([{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": image}]);
        world.patch(if has_deployment { "Deployment/app" } else { "Rollout/app" }, patch).await;
    }
    if let Some(spec) = &act.spec {
        world.patch(act.of.as_deref().unwrap_or("Rollout/app"), json!({"spec": spec})).await;
    }
    if let Some(status) = &act.status {
        world.patch_status("app", status.clone()).await;
    }
    if let Some(address) = &act.delete {
        world.delete(address).await;
    }
}

async fn differences_at_rest(observer: &mut Observer, expected: &State, act: &Act, patience: Duration) -> Vec<String> {
    let start = Instant::now();
    loop {
        let mut wrong = differences(expected, &observer.state(), &act.open);
        if !observer.is_observed() {
            wrong.push("  observedGeneration is behind".to_owned());
        }
        let limit = if wrong.is_empty() { REST } else { STUCK + Duration::from_secs(act.wait) };
        if !observer.changes_within(limit).await {
            return wrong;
        }
        assert!(start.elapsed() < patience, "{:?} never came to rest:\n{}", act.say, wrong.join("\n"));
    }
}
