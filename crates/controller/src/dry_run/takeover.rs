//! Judges a plan by the promise of a takeover: no new ReplicaSet, no replayed step and no moved traffic, unless the
//! previous controller would have done the same next.

use rollweir_api::{ConditionType, Phase, RolloutStatus};
use rollweir_engine::plan::{Effect, Kind, Verb, Write};
use rollweir_engine::rollout::{Hold, Snapshot, UpdateState};

/// Why the Rollout would be held, unless a plugin that does not answer is the reason.
pub fn hold(state: &UpdateState) -> Option<String> {
    match state {
        UpdateState::Held { why: Hold::Invalid(_, message) | Hold::Unreadable(message), .. } => Some(message.clone()),
        UpdateState::Held { why: Hold::StableMissing, .. } => {
            Some("its stable ReplicaSet is gone, and the canary would not be promoted for that as in Argo".to_owned())
        }
        _ => None,
    }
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
        _ => None,
    }
}

/// What the next status would take back.
pub fn setback(snapshot: &Snapshot, next: &RolloutStatus) -> Option<String> {
    let stored = Some(&snapshot.rollout.status).filter(|_| has_been_acted_on(snapshot) && !next.abort)?;
    // With no update under way there is nothing to abort, and Argo clears it too.
    if stored.abort {
        return (!stored.is_fully_promoted()).then(|| "its abort would be undone".to_owned());
    }
    let (from, to) = stored.current_step_index.zip(next.current_step_index)?;
    (to < from).then(|| format!("it would go back from step {from} to step {to}"))
}

/// Whether the previous controller has seen this spec. If not, it would have started an update as well.
fn has_been_acted_on(Snapshot { rollout, workload, .. }: &Snapshot) -> bool {
    let status = &rollout.status;
    !status.current_pod_hash.is_empty()
        && status.condition(&ConditionType::InvalidSpec).is_none()
        && status.observed_generation == rollout.metadata.generation.to_string()
        && workload.iter().all(|it| status.workload_observed_generation == it.metadata.generation.to_string())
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

    #[test]
    fn a_new_replica_set_disturbs_only_a_rollout_whose_spec_was_already_seen() {
        let create = write(Kind::ReplicaSet, Verb::Create(json!({})));
        assert!(disturbance(&at_step_2("3"), &create).is_some());
        assert_eq!(disturbance(&at_step_2("2"), &create), None);
    }

    #[test]
    fn going_back_a_step_disturbs_and_going_on_or_aborting_does_not() {
        let judged = |status| setback(&at_step_2("3"), &serde_json::from_value(status).unwrap());
        assert_eq!(judged(json!({"currentStepIndex": 0})).unwrap(), "it would go back from step 2 to step 0");
        assert_eq!(judged(json!({"currentStepIndex": 3})), None);
        assert_eq!(judged(json!({"currentStepIndex": 0, "abort": true})), None);
    }

    #[test]
    fn an_invalid_spec_and_a_missing_stable_replica_set_are_reported() {
        let judged = |why| hold(&UpdateState::Held { why, abort: None });
        let refusal = Hold::Invalid(rollweir_engine::rollout::Objector::Router, "no plugin serves nginx".to_owned());
        assert_eq!(judged(refusal).unwrap(), "no plugin serves nginx");
        assert!(judged(Hold::StableMissing).unwrap().contains("stable ReplicaSet"));
        assert_eq!(judged(Hold::AwaitsRouters), None);
    }
}
