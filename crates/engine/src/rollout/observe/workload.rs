//! Where things stand with the Deployment that a `workloadRef` is to scale down.

use rollweir_api::{WorkloadKind, WorkloadScaleDown};

use crate::rollout::snapshot::Snapshot;

/// Names the Deployment that still had its pods when the Rollout's first revision was replaced.
pub const UNDRAINED_ANNOTATION: &str = "rollweir.io/undrained-workload";
/// Says that `replicas` is our default of 1, which was written beside a Deployment with more pods.
pub const DEFAULTED_ANNOTATION: &str = "rollweir.io/defaulted-replicas";

/// Each with the number of the Deployment's pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handover {
    Draining(i32),
    /// The Rollout has no `replicas`, and its default of 1 is surely not meant to replace them.
    LacksReplicas(i32),
    /// Someone may want them back, perhaps to return to the Deployment.
    ScaledUpAgain(i32),
}

/// None if there is nothing to scale down.
pub fn handover(snapshot: &Snapshot, revision: i64) -> Option<Handover> {
    let spec = &snapshot.rollout.spec;
    let asked = spec.workload_ref.as_ref()?.scale_down.as_ref()?;
    let scales_down = matches!(asked, WorkloadScaleDown::OnSuccess | WorkloadScaleDown::Progressively);
    let pods = deployment_pods(snapshot).filter(|_| scales_down)?;
    Some(if lacks_replicas(snapshot) {
        Handover::LacksReplicas(pods)
    } else if has_never_been_drained(snapshot, revision) {
        Handover::Draining(pods)
    } else {
        Handover::ScaledUpAgain(pods)
    })
}

/// Whether nobody has chosen the size of a Rollout whose Deployment has more pods than the default.
pub fn lacks_replicas(snapshot: &Snapshot) -> bool {
    let is_ours = |replicas| replicas == 1 && snapshot.rollout.metadata.annotations.contains_key(DEFAULTED_ANNOTATION);
    deployment_pods(snapshot) > Some(1) && snapshot.rollout.spec.replicas.is_none_or(is_ours)
}

/// Whether the Deployment has pods that it is known to have had all along. In doubt, they are somebody's wish.
pub fn has_never_been_drained(snapshot: &Snapshot, revision: i64) -> bool {
    let metadata = &snapshot.rollout.metadata;
    let name = snapshot.workload.as_ref().map(|workload| workload.metadata.name.as_str());
    deployment_pods(snapshot).is_some()
        && (revision <= 1 || metadata.revision() == Some(1) || metadata.annotations.get(UNDRAINED_ANNOTATION) == name)
}

/// None if it has no pods, or the workload is no Deployment.
fn deployment_pods(snapshot: &Snapshot) -> Option<i32> {
    let kind = snapshot.rollout.spec.workload_ref.as_ref()?.workload_kind()?;
    let pods = snapshot.workload.as_ref()?.spec.replicas.unwrap_or(1);
    (kind == WorkloadKind::Deployment && pods > 0).then_some(pods)
}
