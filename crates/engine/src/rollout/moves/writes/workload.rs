//! Takes over the pods of the Deployment behind a `workloadRef`.

use rollweir_api::WorkloadScaleDown;

use super::Patch;
use crate::plan::Kind;
use crate::rollout::moves::Agenda;
use crate::rollout::observe::{Handover, Observation};

pub fn scale_down(view: &Observation, traffic_at_rest: bool, agenda: &mut Agenda) {
    let (Some(reference), Some(workload)) = (&view.spec.workload_ref, &view.snapshot.workload) else { return };
    let Some(Handover::Draining(pods)) = view.handover() else { return };
    // Only the stable revision's pods have proved that they can stand in.
    let (replicas, available) = (view.replicas(), view.revisions.stable.map_or(0, |stable| stable.available));
    if available == 0 {
        return;
    }
    let wanted = match reference.scale_down {
        Some(WorkloadScaleDown::OnSuccess) if available >= replicas && traffic_at_rest => 0,
        Some(WorkloadScaleDown::Progressively) => (replicas - available).max(0),
        _ => return,
    };
    let mut patch = Patch::default();
    if pods > wanted {
        patch.set(&["spec", "replicas"], wanted);
    }
    if let Some(verb) = patch.for_object(&workload.metadata) {
        agenda.write(view.write(Kind::Deployment, &reference.name, verb), Vec::new());
    }
}
