//! Where things stand with the Deployment that a `workloadRef` is to scale down.

use rollweir_api::{WorkloadKind, WorkloadScaleDown};

use crate::rollout::snapshot::Snapshot;

/// Marks a Rollout whose Deployment has been seen with no pods.
pub const DRAINED_ANNOTATION: &str = "rollweir.io/workload-drained";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handover {
    /// The Deployment has this many pods, as in each case but the last.
    Draining(i32),
    /// The Rollout has no `replicas`, and its default of 1 is surely not meant to replace them.
    LacksReplicas(i32),
    /// Someone wants them back, perhaps to return to the Deployment.
    ScaledUpAgain(i32),
    Drained,
}

/// None if there is nothing to scale down.
pub fn handover(snapshot: &Snapshot, revision: i64) -> Option<Handover> {
    let (rollout, reference) = (&snapshot.rollout, snapshot.rollout.spec.workload_ref.as_ref()?);
    let scales_down =
        matches!(reference.scale_down, Some(WorkloadScaleDown::OnSuccess | WorkloadScaleDown::Progressively));
    let deployment = snapshot
        .workload
        .as_ref()
        .filter(|_| scales_down && reference.workload_kind() == Some(WorkloadKind::Deployment))?;
    Some(match deployment.spec.replicas.unwrap_or(1) {
        0 => Handover::Drained,
        pods @ 2.. if rollout.spec.replicas.is_none() => Handover::LacksReplicas(pods),
        pods if revision > 1 && rollout.metadata.annotations.contains_key(DRAINED_ANNOTATION) => {
            Handover::ScaledUpAgain(pods)
        }
        pods => Handover::Draining(pods),
    })
}
