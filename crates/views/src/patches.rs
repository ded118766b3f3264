//! The patches that steer a Rollout. They are those of Argo's kubectl plugin.

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;
use rollweir_api::{AnalysisPhase, ReplicaSet, Rollout};
use rollweir_engine::rollout::is_at_gate;
use serde_json::{Value, json};

pub fn is_under_way(Rollout { status, .. }: &Rollout) -> bool {
    !status.is_fully_promoted() && !status.abort
}

pub fn is_paused(rollout: &Rollout) -> bool {
    rollout.spec.paused || !rollout.status.pause_conditions.is_empty()
}

/// Of the status. Without `abort` it is a retry.
pub fn abort(abort: bool) -> Value {
    json!({"status": {"abort": abort}})
}

pub fn pause(paused: bool) -> Value {
    json!({"spec": {"paused": paused}})
}

pub fn restart(at: Timestamp) -> Value {
    json!({"spec": {"restartAt": format!("{at:.0}")}})
}

/// A JSON patch that puts a revision's pod template at `pointer`.
pub fn restore(pointer: &str, revision: &ReplicaSet) -> Value {
    json!([{"op": "add", "path": pointer, "value": revision.source_template()}])
}

pub fn full_promotion(Rollout { status, .. }: &Rollout) -> Option<Value> {
    (!status.is_fully_promoted()).then(|| json!({"promoteFull": true}))
}

/// The status patch that ends the current pause or else skips the current step.
pub fn next_step(rollout: &Rollout) -> Result<Option<Value>> {
    let Rollout { spec, status, .. } = rollout;
    let following = rollout.current_step().and(status.current_step_index).map(|index| index + 1);
    let step_analysis = status.canary.current_step_analysis_run_status.as_ref();
    if !status.pause_conditions.is_empty() {
        return Ok(Some(match following {
            Some(index) if step_analysis.is_some_and(|run| run.status == AnalysisPhase::Inconclusive) => {
                json!({"pauseConditions": null, "controllerPause": false, "currentStepIndex": index})
            }
            _ => json!({"pauseConditions": null}),
        }));
    }
    // Undoing a `pause` must not also skip the step, which may be an analysis.
    if spec.paused {
        return Ok(None);
    }
    ensure!(!status.abort, "the update is aborted: start it again with `retry`, or force it with `promote --full`");
    let message = &status.message;
    ensure!(!is_at_gate(status), "a release gate holds the update ({message}); `explain` says how to let it through");
    Ok(following.map(|index| json!({"pauseConditions": null, "currentStepIndex": index})))
}

/// A JSON patch that tests each container's name, in case the list changes before it arrives.
pub fn image_patch(template: &Value, pointer: &str, assignments: &[String]) -> Result<Value> {
    let mut containers = Vec::new();
    for list in ["initContainers", "containers"] {
        for (index, container) in template["spec"][list].as_array().into_iter().flatten().enumerate() {
            containers.push((format!("{pointer}/spec/{list}/{index}"), container["name"].as_str().unwrap_or_default()));
        }
    }
    let mut operations = Vec::new();
    for (wanted, image) in assignments.iter().filter_map(|assignment| assignment.split_once('=')) {
        ensure!(!image.is_empty(), "the image for {wanted:?} is empty");
        let matching: Vec<_> = containers.iter().filter(|(_, name)| wanted == "*" || wanted == *name).collect();
        if matching.is_empty() {
            let names: Vec<_> = containers.iter().map(|(_, name)| *name).collect();
            bail!("no container is named {wanted:?}; the template has: {}", names.join(", "));
        }
        for (path, name) in matching {
            operations.push(json!({"op": "test", "path": format!("{path}/name"), "value": name}));
            operations.push(json!({"op": "add", "path": format!("{path}/image"), "value": image}));
        }
    }
    Ok(operations.into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decode;

    fn patch(paused: bool, status: Value) -> Result<Option<Value>> {
        let canary = json!({"steps": [{"pause": {}}, {"analysis": {}}]});
        next_step(&decode(&json!({"spec": {"paused": paused, "strategy": {"canary": canary}}, "status": status}))?)
    }

    #[test]
    fn a_pause_is_ended_and_any_other_step_is_skipped() {
        let paused = json!({"currentStepIndex": 0, "pauseConditions": [{"reason": "CanaryPauseStep"}]});
        assert_eq!(patch(false, paused).unwrap(), Some(json!({"pauseConditions": null})));
        assert_eq!(patch(false, json!({"currentStepIndex": 1})).unwrap().unwrap()["currentStepIndex"], 2);
        assert_eq!(patch(false, json!({"currentStepIndex": 2})).unwrap(), None);
    }

    #[test]
    fn an_inconclusive_analysis_is_overridden() {
        let status = json!({
            "currentStepIndex": 1,
            "pauseConditions": [{"reason": "InconclusiveAnalysisRun"}],
            "canary": {"currentStepAnalysisRunStatus": {"name": "run", "status": "Inconclusive"}},
        });
        let expected = json!({"pauseConditions": null, "controllerPause": false, "currentStepIndex": 2});
        assert_eq!(patch(false, status).unwrap(), Some(expected));
    }

    #[test]
    fn no_step_is_skipped_by_resuming_or_while_aborted() {
        assert_eq!(patch(true, json!({"currentStepIndex": 1})).unwrap(), None);
        assert!(patch(false, json!({"currentStepIndex": 0, "abort": true})).is_err());
    }

    #[test]
    fn a_star_sets_every_image_and_an_unknown_name_lists_the_known() {
        let template = json!({"spec": {"initContainers": [{"name": "setup"}], "containers": [{"name": "web"}]}});
        let patch = image_patch(&template, "/template", &["*=web:2".to_owned()]).unwrap();
        assert_eq!(patch[1], json!({"op": "add", "path": "/template/spec/initContainers/0/image", "value": "web:2"}));
        assert_eq!(patch[3]["path"], "/template/spec/containers/0/image");
        let error = image_patch(&template, "/template", &["wbe=web:2".to_owned()]).unwrap_err();
        assert!(error.to_string().ends_with("setup, web"), "{error}");
    }
}
