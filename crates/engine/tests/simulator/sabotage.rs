//! Faults put between the engine and the world, to show that the referee notices them.

use std::sync::Arc;
use std::time::Duration;

use rollweir_api::{AnalysisPhase, names};
use rollweir_engine::plan::{Verb, Write};
use rollweir_engine::rollout::Snapshot;
use serde_json::json;

use crate::cluster::merge;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sabotage {
    WeightBeforePods,
    WeightBeforeSettling,
    PodsBeforeDelay,
    UnguardedStatus,
    ErrorsPass,
    /// The engine is shown the spec under this merge patch.
    Misreads(&'static str),
    AbortsAgain,
    NewHashDropsAbort,
    NewHashSkipsStep,
    DeadlinesNeverPass,
    MisremembersWeight,
}

impl Sabotage {
    pub fn mislead(self, snapshot: &mut Snapshot) {
        let sets = snapshot.replica_sets.iter_mut().map(Arc::make_mut);
        match self {
            Self::WeightBeforePods => sets.for_each(|set| set.status.available_replicas = set.spec.replicas),
            Self::WeightBeforeSettling => snapshot.settings.settle = Duration::ZERO,
            Self::ErrorsPass => {
                let runs = snapshot.runs.iter_mut().filter(|run| run.phase == AnalysisPhase::Error);
                runs.for_each(|run| Arc::make_mut(run).phase = AnalysisPhase::Successful);
            }
            Self::Misreads(patch) => {
                merge(&mut Arc::make_mut(&mut snapshot.rollout).spec, &serde_json::from_str(patch).unwrap());
            }
            Self::DeadlinesNeverPass => {
                let patch = json!({"annotations": {names::SCALE_DOWN_DEADLINE_ANNOTATION: "2027-01-01T00:00:00Z"}});
                for set in sets.filter(|set| set.scale_down_deadline().is_some()) {
                    merge(&mut set.metadata, &patch);
                }
            }
            Self::MisremembersWeight => {
                let patch = json!({"canary": {"weights": {"canary": {"weight": 90}}}});
                merge(&mut Arc::make_mut(&mut snapshot.rollout).status, &patch);
            }
            _ => {}
        }
    }

    pub fn corrupt(self, write: &mut Write) {
        match (self, &mut write.verb) {
            (Self::UnguardedStatus, Verb::PatchStatus(patch)) => {
                patch["metadata"] = json!({});
                patch["status"]["abort"] = patch["status"]["abort"].as_bool().unwrap_or(false).into();
            }
            (Self::AbortsAgain, Verb::PatchStatus(patch)) => patch["status"]["abort"] = true.into(),
            (Self::NewHashDropsAbort, Verb::PatchStatus(patch)) if patch["status"]["currentPodHash"].is_string() => {
                json_patch::merge(&mut patch["status"], &json!({"abort": false, "abortedAt": null}));
            }
            (Self::NewHashSkipsStep, Verb::PatchStatus(patch)) if patch["status"]["currentPodHash"].is_string() => {
                patch["status"]["currentStepIndex"] = 1.into();
            }
            (Self::PodsBeforeDelay, Verb::Patch(patch))
                if patch["metadata"]["annotations"][names::SCALE_DOWN_DEADLINE_ANNOTATION].is_string() =>
            {
                patch["spec"] = json!({"replicas": 0});
            }
            _ => {}
        }
    }
}
