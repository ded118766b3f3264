//! Takes over the pods of the Deployment behind a `workloadRef`, during the first revision.

use rollweir_api::{WorkloadKind, WorkloadScaleDown};

use super::Patch;
use crate::plan::Kind;
use crate::rollout::moves::agenda::Agenda;
use crate::rollout::observe::Observation;

pub fn scale_down(view: &Observation, traffic_at_rest: bool, agenda: &mut Agenda) {
    let (Some(reference), Some(workload)) = (&view.spec.workload_ref, &view.snapshot.workload) else { return };
    let (replicas, available) = (view.replicas(), view.new_available());
    if reference.workload_kind() != Some(WorkloadKind::Deployment) || view.revisions.number != 1 || available == 0 {
        return;
    }
    let wanted = match reference.scale_down {
        Some(WorkloadScaleDown::OnSuccess) if available >= replicas && traffic_at_rest => 0,
        Some(WorkloadScaleDown::Progressively) => (replicas - available).max(0),
        _ => return,
    };
    let mut patch = Patch::default();
    if workload.spec.replicas.unwrap_or(1) > wanted {
        patch.set(&["spec", "replicas"], wanted);
    }
    if let Some(verb) = patch.for_object(&workload.metadata) {
        agenda.write(view.write(Kind::Deployment, &reference.name, verb), Vec::new());
    }
}
