//! Deletes the ReplicaSets, AnalysisRuns and Experiments beyond the history limits.

use std::cmp::Reverse;

use rollweir_api::{AnalysisPhase, ObjectMeta};

use crate::plan::{Kind, Lane};
use crate::rollout::moves::Agenda;
use crate::rollout::observe::Observation;
use crate::write::delete;

pub fn prune(view: &Observation, agenda: &mut Agenda) {
    // The status may still name a revision that this pass has left behind.
    let stored = view.stored;
    if stored.current_pod_hash != view.revisions.hash {
        return;
    }
    let limit = view.spec.revision_history_limit().try_into().unwrap_or(0);
    for old in view.revisions.old().filter(|old| !old.set.metadata.is_deleting()).rev().skip(limit) {
        let (metadata, status) = (&old.set.metadata, &old.set.status);
        let is_empty = old.size() == 0 && status.replicas == 0 && status.observed_generation >= metadata.generation;
        if is_empty && metadata.controller().is_some() {
            agenda.write_in(Lane::Housekeeping, delete(Kind::ReplicaSet, metadata), Vec::new());
        }
    }

    let runs = view.snapshot.runs.iter().filter(|run| !view.decided.names_run(&run.metadata.name));
    prune_finished(view, Kind::AnalysisRun, runs.map(|run| (&run.metadata, run.phase)).collect(), agenda);
    // Deleting an Experiment takes its pods with it, so it waits for the routes to let go, and for its own delay.
    if stored.additional_weights().is_empty() {
        let experiments = view.snapshot.experiments.iter().filter(|it| it.metadata.name != view.decided.experiment);
        let experiments = experiments.filter(|it| {
            it.status.template_statuses.iter().all(|template| template.replicas == 0)
                && !view.snapshot.services.iter().any(|service| service.metadata.is_controlled_by(&it.metadata))
        });
        prune_finished(view, Kind::Experiment, experiments.map(|it| (&it.metadata, it.status.phase)).collect(), agenda);
    }
}

fn prune_finished(view: &Observation, kind: Kind, mut all: Vec<(&ObjectMeta, AnalysisPhase)>, agenda: &mut Agenda) {
    all.retain(|(metadata, phase)| phase.is_final() && !metadata.is_deleting());
    all.sort_by_key(|(metadata, _)| Reverse((metadata.creation_timestamp, &metadata.name)));
    let mut successes_left = view.spec.successful_run_history_limit();
    let mut failures_left = view.spec.unsuccessful_run_history_limit();
    for (metadata, phase) in all {
        let has_revision = metadata.pod_template_hash().is_some_and(|hash| view.revisions.with_hash(hash).is_some());
        let left = if phase.is_bad() { &mut failures_left } else { &mut successes_left };
        if has_revision && *left > 0 {
            *left -= 1;
        } else {
            agenda.write_in(Lane::Housekeeping, delete(kind, metadata), Vec::new());
        }
    }
}
