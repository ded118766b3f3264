//! From every snapshot, the dry run passes, the real run disturbs nothing, and the Rollout then finishes.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use rollweir_tests::{OrFail, Request, Value, World, is_promoted, items, name_of, reference_data};

use super::cases::{files_in, read_recording, run_all};
use super::observer::Observer;
use super::restore::restore;
use super::summary::differences;

/// How long a ready controller is watched for writes.
const PROBATION: Duration = Duration::from_secs(4);

#[tokio::test]
async fn every_snapshot_is_taken_over_undisturbed() {
    run_all(files_in(&reference_data("argo/snapshots")), take_over).await;
}

#[tokio::test]
async fn every_state_that_a_release_stored_is_resumed_undisturbed() {
    let releases = files_in(&reference_data("released"));
    run_all(releases.iter().flat_map(|release| files_in(release)).collect(), take_over).await;
}

async fn take_over(world: World, path: PathBuf) {
    let snapshot: Value = serde_json::from_str(&read_recording(&world, &path)).unwrap();
    restore(&world, &snapshot).await;
    let hash = world.get("Rollout/app").await["status"]["currentPodHash"].take();
    let deadlines = scale_down_deadlines(&world).await;
    let mut observer = Observer::new(&world, snapshot["story"].as_str().unwrap()).await;
    let left_by_argo = observer.state();

    let mut audit = world.audit();
    let exit = world.controller().args(&["--dry-run"]).spawn().until_exit().await;
    assert!(exit.success(), "--dry-run ended with {exit}");
    assert_none("--dry-run wrote", audit.requests().or_fail().iter().filter(|request| request.is_write()));

    let _controller = world.controller().start().await;
    let changed = observer.changes_within(PROBATION).await;
    // On a slow machine a stored deadline may pass meanwhile, and Argo too would then scale down.
    let is_due = |request: &Request| deadlines.get(&request.name).is_some_and(|&deadline| request.at >= deadline);
    let requests = audit.requests().or_fail();
    assert_none("the takeover wrote", requests.iter().filter(|request| disturbs(request) && !is_due(request)));
    if changed && !requests.iter().any(is_due) {
        let wrong = differences(&left_by_argo, &observer.state(), &[]);
        assert!(wrong.is_empty(), "the takeover changed:\n{}", wrong.join("\n"));
    }

    assert_eq!(finish(&world).await["status"]["stableRS"], hash, "it finished on another revision");
    let is_new_revision = |request: &&Request| request.verb == "create" && request.resource == "replicasets";
    assert_none("finishing created", audit.requests().or_fail().iter().filter(is_new_revision));
}

/// Whether a request does more than carry on: keeping status, measuring, holding the lease.
fn disturbs(request: &Request) -> bool {
    match request.resource.as_str() {
        "leases" | "events" | "rollouts/status" => false,
        "rollouts" | "analysisruns" | "experiments" => matches!(request.verb.as_str(), "create" | "delete"),
        _ => request.is_write(),
    }
}

fn assert_none<'a>(what: &str, requests: impl Iterator<Item = &'a Request>) {
    let lines: Vec<String> = requests.map(|request| format!("  {request}")).collect();
    assert!(lines.is_empty(), "{what}:\n{}", lines.join("\n"));
}

async fn scale_down_deadlines(world: &World) -> BTreeMap<String, Timestamp> {
    let deadline = |set: &Value| {
        Some((name_of(set).to_owned(), set["metadata"]["annotations"]["scale-down-deadline"].as_str()?.parse().ok()?))
    };
    world.list("ReplicaSet").await.iter().filter_map(deadline).collect()
}

/// Retries and promotes, step by step where a plain promote will do.
async fn finish(world: &World) -> Value {
    if world.get("Rollout/app").await["status"]["abort"] == true {
        world.retry("app").await;
    }
    let needs_override = |rollout: &Value| {
        let canary = &rollout["status"]["canary"];
        canary["currentStepAnalysisRunStatus"].is_object() || canary["currentExperiment"].is_string()
    };
    let is_paused = |rollout: &Value| !items(&rollout["status"]["pauseConditions"]).is_empty();
    for _ in 0..20 {
        let needs_user = |rollout: &Value| is_promoted(rollout) || is_paused(rollout) || needs_override(rollout);
        let rollout = world.until_rollout("app", "to finish or pause", needs_user).await;
        if is_promoted(&rollout) || needs_override(&rollout) {
            break;
        }
        world.promote("app").await;
    }
    if needs_override(&world.get("Rollout/app").await) {
        world.promote_full("app").await;
    }
    world.until_promoted("app").await
}
