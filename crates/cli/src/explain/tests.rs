//! Which cause is named, of the several that a status may hold.

use serde_json::{Value, json};

use super::*;

const NOON: &str = "2025-01-01T12:00:00Z";

fn wait(mut status: Value) -> Wait {
    status["observedGeneration"] = "1".into();
    let spec = json!({"strategy": {"canary": {"steps": [{"pause": {"duration": "5m"}}, {"pause": {}}]}}});
    let rollout =
        json!({"metadata": {"name": "web", "namespace": "shop", "generation": 1}, "spec": spec, "status": status});
    let snapshot = Snapshot { rollout: serde_json::from_value(rollout).unwrap(), ..Snapshot::default() };
    Wait::of(&snapshot, None, NOON.parse().unwrap()).unwrap()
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
