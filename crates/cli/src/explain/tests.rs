//! Which cause is named, of the several that a status may hold, and what is told of it.

use rollweir_api::names::HASH_LABEL;
use rollweir_engine::rollout::Snapshot;
use rollweir_views::explain::{Explanation, Surroundings, Wait};
use serde_json::{Value, json};

use super::*;

const NOON: &str = "2025-01-01T12:00:00Z";

fn explain(mut status: Value, objects: Vec<Value>) -> Explanation {
    status["observedGeneration"] = "1".into();
    status["currentPodHash"] = "new".into();
    let steps = json!([{"pause": {"duration": "5m"}}, {"pause": {}}, {"setWeight": 50}]);
    let spec = json!({"progressDeadlineAbort": true, "strategy": {"canary": {"steps": steps}}});
    let metadata = json!({"name": "web", "namespace": "shop", "uid": "web", "generation": 1});
    let rollout = serde_json::from_value(json!({"metadata": metadata, "spec": spec, "status": status})).unwrap();
    let snapshot = Snapshot { rollout, ..Snapshot::default() };
    let surroundings =
        Surroundings { snapshot, is_whole: false, objects: objects.into_iter().collect(), unread: Vec::new() };
    Explanation::of(&surroundings, None, NOON.parse().unwrap())
}

fn wait(status: Value) -> Wait {
    explain(status, Vec::new()).waiting.unwrap()
}

fn paused_at(step: i32) -> Value {
    json!({"currentStepIndex": step, "pauseConditions": [{"reason": "CanaryPauseStep", "startTime": NOON}]})
}

#[test]
fn a_timed_pause_has_an_end_and_another_needs_a_user() {
    assert_eq!(wait(paused_at(0)).until, "2025-01-01T12:05:00Z".parse().ok());
    let open = wait(paused_at(1));
    assert_eq!((open.since, open.until), (NOON.parse().ok(), None));
    assert_eq!(open.remedy.unwrap(), "kubectl rollweir promote web -n shop");
}

#[test]
fn what_the_controller_reports_comes_before_a_pause() {
    let mut status = paused_at(1);
    status["conditions"] =
        json!([{"type": "Waiting", "status": "True", "message": "no route", "lastTransitionTime": NOON}]);
    let wait = wait(status);
    assert_eq!((wait.cause.as_str(), wait.since), ("no route", NOON.parse().ok()));
}

#[test]
fn the_deadline_runs_from_the_last_progress_and_not_in_a_pause() {
    let at_step = |step| {
        let conditions = json!([{"type": "Progressing", "lastUpdateTime": NOON}]);
        let status =
            json!({"phase": "Progressing", "message": "more pods", "currentStepIndex": step, "conditions": conditions});
        explain(status, Vec::new())
    };
    let text = describe(&at_step(2), "web", NOON.parse().unwrap());
    assert!(text.contains("12:10:00Z (in 10m); without progress by then, the update is aborted"), "{text}");
    assert_eq!(at_step(2).waiting.unwrap().cause, "more pods");
    assert!(at_step(1).deadline.is_none());
}

fn failed_run(name: &str, ended: &str) -> Value {
    let owners = json!([{"uid": "web", "controller": true}]);
    let metric = json!({"name": "errors", "successCondition": "result < {{args.most}} && '{{args.key}}' != ''"});
    let args = json!([{"name": "most", "value": "0.1"}, {"name": "key", "valueFrom": {"secretKeyRef": {"name": "s"}}}]);
    let measurements = json!([{"phase": "Error", "message": "no route to host"}, {"phase": "Failed", "value": "0.4"}]);
    let results = json!([{"name": "errors", "phase": "Failed", "measurements": measurements}, {"name": "fine", "phase": "Successful"}]);
    json!({
        "kind": "AnalysisRun",
        "metadata": {"name": name, "creationTimestamp": ended, "labels": {HASH_LABEL: "new"}, "ownerReferences": owners},
        "spec": {"metrics": [metric], "args": args},
        "status": {"phase": "Failed", "message": "too many failed", "completedAt": ended, "metricResults": results},
    })
}

#[test]
fn an_abort_is_laid_at_the_run_that_caused_it_and_at_no_earlier_one() {
    let aborted = |message: &str, runs| {
        let conditions = json!([{"type": "Progressing", "message": message}]);
        explain(json!({"abort": true, "abortedAt": NOON, "conditions": conditions}), runs)
    };
    let (first, second) = (failed_run("first", "2025-01-01T10:00:00Z"), failed_run("second", "2025-01-01T11:00:00Z"));
    let text =
        describe(&aborted("aborted: too many failed", vec![first.clone(), second]), "web", NOON.parse().unwrap());
    for words in ["run second is Failed", "result < 0.1 && '{{args.key}}'", "Error, 0.4 (Failed)", "no route to host"] {
        assert!(text.contains(words), "no {words:?} in {text}");
    }
    assert!(!text.contains("first") && !text.contains("fine"), "{text}");
    assert!(aborted("aborted by hand", vec![first]).analysis.is_empty());
}
