//! The AnalysisRuns and Experiments of an update (rule J).
//!
//! The status names a run before it is created, and stops naming it before it is terminated. So the one that the
//! status names is never left over from an earlier attempt, and never one that we cut short.

mod experiments;
mod runs;

use rollweir_api::{AnalysisPhase, RolloutStatus};

pub use self::experiments::{experiment_backends, note_starvation, repeat_if_starved};
pub use self::runs::{has_passed, is_background_watching, named_runs};
use super::commands;
use super::draft::Draft;
use super::view::View;
use crate::analysis::{RunPurpose, Update, cut_short};
use crate::plan::Kind;

/// Aborts or pauses for a bad result.
pub fn judge(view: &View, draft: &mut Draft) {
    runs::judge(view, draft);
    experiments::judge(view, draft);
}

/// What has failed among the runs and the Experiment that the stored status names, for when the spec is unreadable.
pub fn stored_failure(view: &View) -> Option<String> {
    let (stored, snapshot) = (view.stored, view.snapshot);
    let runs = snapshot.runs.iter().filter(|run| is_failure(run.phase) && !run.cut_short).map(|run| &run.metadata.name);
    let mut runs = runs.filter(|name| named_runs(stored).any(|named| named.name == **name));
    let experiments = snapshot.experiments.iter().filter(|it| is_failure(it.status.phase) && !it.is_cut_short());
    let mut experiments =
        experiments.map(|it| &it.metadata.name).filter(|name| **name == stored.canary.current_experiment);
    let failed = runs.next().or(experiments.next()).filter(|_| stored.aborted_at.is_none() && !stored.promote_full)?;
    Some(format!("{failed} has failed"))
}

/// Starts what the status now calls for, and stops the rest.
pub fn run(view: &View, traffic_at_rest: bool, draft: &mut Draft) {
    runs::start(view, draft);
    experiments::start(view, traffic_at_rest, draft);
    stop_unnamed(view, draft);
}

pub fn stop_unnamed(view: &View, draft: &mut Draft) {
    let is_named = |name: &str, status: &RolloutStatus| named_runs(status).any(|run| run.name == name);
    for run in view.snapshot.runs.iter().filter(|run| !run.phase.is_final() && !run.terminated) {
        if !is_named(&run.metadata.name, view.stored) {
            draft.write(cut_short(Kind::AnalysisRun, &run.metadata), Vec::new());
        }
    }
    for experiment in view.snapshot.experiments.iter().filter(|it| !it.status.phase.is_final() && !it.spec.terminate) {
        if experiment.metadata.name != view.stored.canary.current_experiment {
            draft.write(cut_short(Kind::Experiment, &experiment.metadata), Vec::new());
        }
    }
}

/// Whether the status names a run or an Experiment that does not exist.
pub fn is_yet_to_be_created(view: &View, status: &RolloutStatus) -> bool {
    let (snapshot, experiment) = (view.snapshot, &status.canary.current_experiment);
    named_runs(status).any(|named| snapshot.runs.iter().all(|run| run.metadata.name != named.name))
        || (!experiment.is_empty() && snapshot.experiments.iter().all(|it| it.metadata.name != *experiment))
}

/// Whether the current step's analysis or Experiment has passed.
pub fn has_step_passed(view: &View, status: &RolloutStatus) -> bool {
    let index = status.current_step_index.unwrap_or(0);
    has_passed(view, status, RunPurpose::Step(index)) && experiments::has_passed(view, status)
}

/// The update that gates apply to: none on a first deploy, an abort, a full promotion or a fast rollback.
fn gated_update<'a>(view: &View<'a>, status: &RolloutStatus) -> Option<Update<'a>> {
    let (stable, latest) = (view.revisions.stable?.set, view.revisions.new?.set);
    let is_gated = !status.abort && !commands::skips_gates(view, status);
    is_gated.then_some(Update { rollout: &view.snapshot.rollout, stable, latest })
}

/// Names hold the revision number, so nothing starts until that is stored.
fn is_numbered(view: &View) -> bool {
    let number = Some(view.revisions.number);
    view.metadata.revision() == number && view.revisions.new.map(|new| new.number()) == number
}

/// The first of `base`, then `base` with the separator and 1, 2 and so on, that is free.
fn free_name(base: &str, separator: char, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = base.to_owned();
    let mut attempt = 0;
    while is_taken(&name) {
        attempt += 1;
        name = format!("{base}{separator}{attempt}");
    }
    name
}

fn is_named_after(name: &str, base: &str, separator: char) -> bool {
    name.strip_prefix(base).is_some_and(|rest| rest.is_empty() || rest.starts_with(separator))
}

fn is_failure(phase: AnalysisPhase) -> bool {
    matches!(phase, AnalysisPhase::Failed | AnalysisPhase::Error)
}

fn abort(view: &View, draft: &mut Draft, what: &str, message: &str) {
    draft.abort_cause = Some(if message.is_empty() { what.to_owned() } else { format!("{what}: {message}") });
    commands::abort(view, draft);
}
