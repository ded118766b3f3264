//! Judges a plan by the promise of a takeover: no new ReplicaSet, no replayed step and no moved traffic, unless the
//! previous controller would have done the same next.

use rollweir_api::{ConditionType, Phase, Rollout};
use rollweir_engine::plan::{Effect, Kind, Verb, Write};
use rollweir_engine::rollout::Snapshot;
use serde_json::Value;

/// The message of the `InvalidSpec` condition that the Rollout would have after these effects.
pub fn invalidity(rollout: &Rollout, effects: &[Effect]) -> Option<String> {
    match effects.iter().rev().find_map(|effect| status_patch(effect)?["conditions"].as_array()) {
        Some(conditions) => {
            let invalid = conditions.iter().find(|condition| condition["type"] == "InvalidSpec")?;
            invalid["message"].as_str().map(str::to_owned)
        }
        None => rollout.status.condition(&ConditionType::InvalidSpec).map(|condition| condition.message.clone()),
    }
}

/// The engine names this only after a wait, which a rehearsal does not sit out.
pub fn missing_stable(Snapshot { rollout, replica_sets, .. }: &Snapshot) -> Option<String> {
    let (status, stable) = (&rollout.status, &rollout.status.stable_rs);
    let is_missing =
        !status.is_fully_promoted() && !stable.is_empty() && replica_sets.iter().all(|it| it.hash() != stable);
    is_missing
        .then(|| "its stable ReplicaSet is gone, and the canary would not be promoted for that as in Argo".to_owned())
}

pub fn disturbance(snapshot: &Snapshot, effect: &Effect) -> Option<String> {
    if !has_been_acted_on(snapshot) {
        return None;
    }
    let status = &snapshot.rollout.status;
    match effect {
        Effect::Write(Write { kind: Kind::ReplicaSet, name, verb: Verb::Create(_), .. }) => {
            Some(format!("it would get a new ReplicaSet, {name}, for an unchanged template"))
        }
        Effect::Route(call) if !call.dry_run && status.phase == Some(Phase::Paused) => {
            let (now, next) = (status.canary.weights.as_ref()?.canary.weight, call.traffic.canary.weight);
            let commanded = status.abort || status.promote_full || status.pause_conditions.is_empty();
            (!commanded && i64::from(now) != i64::from(next))
                .then(|| format!("its canary weight would move from {now} to {next} during a pause"))
        }
        _ => {
            let patch = status_patch(effect)?;
            let step = patch["currentStepIndex"].as_i64().zip(status.current_step_index.map(i64::from));
            match step {
                // With no update under way there is nothing to abort, and Argo clears it too.
                _ if status.abort && !status.is_fully_promoted() && patch.get("abort").is_some() => {
                    Some("its abort would be undone".to_owned())
                }
                Some((next, now)) if next < now && !status.abort && patch["abort"] != true => {
                    Some(format!("it would go back from step {now} to step {next}"))
                }
                _ => None,
            }
        }
    }
}

/// Whether the previous controller has seen this spec. If not, it would have started an update as well.
fn has_been_acted_on(Snapshot { rollout, workload, .. }: &Snapshot) -> bool {
    let status = &rollout.status;
    !status.current_pod_hash.is_empty()
        && status.condition(&ConditionType::InvalidSpec).is_none()
        && status.observed_generation == rollout.metadata.generation.to_string()
        && workload.iter().all(|it| status.workload_observed_generation == it.metadata.generation.to_string())
}

fn status_patch(effect: &Effect) -> Option<&Value> {
    match effect {
        Effect::Write(Write { kind: Kind::Rollout, verb: Verb::PatchStatus(patch), .. }) => patch.get("status"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn at_step_2(observed_generation: &str) -> Snapshot {
        let status = json!({"currentPodHash": "a", "currentStepIndex": 2, "observedGeneration": observed_generation});
        let rollout = serde_json::from_value(json!({"metadata": {"generation": 3}, "status": status})).unwrap();
        Snapshot { rollout, ..Snapshot::default() }
    }

    fn write(kind: Kind, verb: Verb) -> Effect {
        Effect::Write(Write { kind, namespace: "shop".to_owned(), name: "app".to_owned(), verb })
    }

    fn status(status: Value) -> Effect {
        write(Kind::Rollout, Verb::PatchStatus(json!({"status": status})))
    }

    #[test]
    fn a_new_replica_set_disturbs_only_a_rollout_whose_spec_was_already_seen() {
        let create = write(Kind::ReplicaSet, Verb::Create(json!({})));
        assert!(disturbance(&at_step_2("3"), &create).is_some());
        assert_eq!(disturbance(&at_step_2("2"), &create), None);
    }

    #[test]
    fn going_back_a_step_disturbs_and_going_on_or_aborting_does_not() {
        let judged = |patch| disturbance(&at_step_2("3"), &status(patch));
        assert_eq!(judged(json!({"currentStepIndex": 0})).unwrap(), "it would go back from step 2 to step 0");
        assert_eq!(judged(json!({"currentStepIndex": 3})), None);
        assert_eq!(judged(json!({"currentStepIndex": 0, "abort": true})), None);
    }

    #[test]
    fn a_planned_invalid_spec_is_reported() {
        let effects = [status(json!({"conditions": [{"type": "InvalidSpec", "message": "no plugin serves nginx"}]}))];
        assert_eq!(invalidity(&at_step_2("3").rollout, &effects).unwrap(), "no plugin serves nginx");
        assert_eq!(invalidity(&at_step_2("3").rollout, &[]), None);
    }

    #[test]
    fn a_stable_replica_set_is_missed_only_during_an_update() {
        let judged = |stable: &str, present: &str| {
            let rollout = json!({"status": {"currentPodHash": "new", "stableRS": stable}});
            let set = json!({"metadata": {"labels": {rollweir_api::names::HASH_LABEL: present}}});
            let (rollout, set) = (serde_json::from_value(rollout).unwrap(), serde_json::from_value(set).unwrap());
            missing_stable(&Snapshot { rollout, replica_sets: vec![set], ..Snapshot::default() }).is_some()
        };
        assert_eq!(
            [judged("old", "new"), judged("old", "old"), judged("new", "old"), judged("", "new")],
            [true, false, false, false]
        );
    }
}
