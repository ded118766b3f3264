//! What a person may do to a Rollout as it stands, and what each of those will do.

use std::hash::{Hash, Hasher};

use rollweir_api::{PauseReason, Rollout};
use rollweir_engine::rollout::is_at_gate;
use serde::{Deserialize, Serialize};

use crate::patches::{is_paused, is_under_way};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    Promote,
    PromoteFull,
    Pause,
    Abort,
    Retry,
    Restart,
    SetImage,
    RollBack,
}

#[derive(Debug, Serialize)]
pub struct Offer {
    pub action: Action,
    pub effect: String,
}

/// Changes whenever an action would mean something else, and not for pods that come and go or for an autoscaler.
pub fn position(Rollout { metadata, spec, status }: &Rollout) -> String {
    let pauses: Vec<_> = status.pause_conditions.iter().map(|it| (it.reason.to_string(), it.start_time)).collect();
    let mut hasher = fnv::FnvHasher::default();
    (&metadata.uid, spec.template.hash(None), spec.step_hash(), spec.paused, spec.restart_at, pauses).hash(&mut hasher);
    (&status.current_pod_hash, &status.stable_rs, status.current_step_index, status.abort, status.promote_full)
        .hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// All but rolling back, which belongs to a revision.
pub fn offers(rollout: &Rollout) -> Vec<Offer> {
    let Rollout { spec, status, .. } = rollout;
    let is_updating = !status.is_fully_promoted();
    let offers = [
        (Action::Promote, promotion(rollout)),
        (
            Action::PromoteFull,
            is_updating.then(|| "Skips all remaining steps, pauses, analysis and release gates, and gives the new revision all traffic.".into()),
        ),
        (Action::Pause, (!spec.paused && !status.abort).then(|| "Holds this and any later update where it is, until it is promoted.".into())),
        (Action::Abort, is_under_way(rollout).then(|| "Stops the update, and sends all traffic back to the stable revision.".into())),
        (Action::Retry, status.abort.then(|| "Starts the aborted update again from its first step.".into())),
        (Action::Restart, Some("Replaces the pods, a few at a time, with new ones of the same revision.".into())),
        (Action::SetImage, Some("Changes the pod template, which starts a new update in place of any that is under way.".into())),
    ];
    offers.into_iter().filter_map(|(action, effect)| Some(Offer { action, effect: effect? })).collect()
}

pub fn rolling_back(rollout: &Rollout, hash: &str, revision: i64) -> Offer {
    let effect = if hash == rollout.status.stable_rs {
        format!("Puts back the pod template of revision {revision}, which is stable. That takes no steps.")
    } else {
        format!(
            "Puts back the pod template of revision {revision}. That is an update with steps and pauses, unless it is a fast rollback."
        )
    };
    Offer { action: Action::RollBack, effect }
}

fn promotion(rollout: &Rollout) -> Option<String> {
    let Rollout { spec, status, .. } = rollout;
    let index = usize::try_from(status.current_step_index.unwrap_or(0)).unwrap_or_default();
    let next = spec
        .steps()
        .get(index + 1)
        .map_or("all traffic".to_owned(), |step| format!("step {} ({})", index + 2, step.describe()));
    let is_step_analysis = rollout.current_step().is_some_and(|step| step.analysis.is_some());
    Some(match status.pause_conditions.first().map(|pause| &pause.reason) {
        Some(PauseReason::CanaryPauseStep) => format!("Ends the pause, and goes on to {next}."),
        Some(PauseReason::BlueGreenPause) => "Ends the pause, and switches all traffic to the new revision.".into(),
        Some(PauseReason::InconclusiveAnalysisRun) if is_step_analysis => {
            format!("Overrides the inconclusive analysis, and goes on to {next}.")
        }
        Some(_) => "Ends the pause, and tries again what was inconclusive.".into(),
        None if is_paused(rollout) => "Ends the pause, and skips nothing.".into(),
        None if status.abort || is_at_gate(status) => return None,
        None => format!("Skips the current step ({}), and goes on to {next}.", rollout.current_step()?.describe()),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn rollout(patch: Value) -> Rollout {
        let spec = json!({"replicas": 3, "strategy": {"canary": {"steps": [{"pause": {}}, {"setWeight": 50}]}}});
        let mut object =
            json!({"spec": spec, "status": {"stableRS": "old", "currentPodHash": "new", "currentStepIndex": 0}});
        json_patch::merge(&mut object, &patch);
        serde_json::from_value(object).unwrap()
    }

    #[test]
    fn the_position_moves_with_the_update_and_not_with_its_pods() {
        let is_same = |patch| position(&rollout(patch)) == position(&rollout(json!({})));
        assert!(is_same(
            json!({"metadata": {"generation": 9}, "spec": {"replicas": 9}, "status": {"readyReplicas": 2}})
        ));
        let template = json!({"spec": {"template": {"spec": {"containers": [{"image": "other"}]}}}});
        let statuses =
            [json!({"currentStepIndex": 1}), json!({"abort": true}), json!({"pauseConditions": [{"reason": "x"}]})];
        for patch in statuses.map(|status| json!({"status": status})).into_iter().chain([template]) {
            assert!(!is_same(patch.clone()), "{patch}");
        }
    }

    #[test]
    fn a_promotion_says_whether_it_ends_a_pause_or_skips_a_step() {
        let effect = |status| promotion(&rollout(json!({"status": status})));
        let paused = effect(json!({"pauseConditions": [{"reason": "CanaryPauseStep"}]}));
        assert_eq!(paused.unwrap(), "Ends the pause, and goes on to step 2 (setWeight: 50).");
        assert!(effect(json!({"currentStepIndex": 1})).unwrap().starts_with("Skips the current step (setWeight: 50)"));
        assert_eq!(effect(json!({"abort": true})), None);
    }
}
