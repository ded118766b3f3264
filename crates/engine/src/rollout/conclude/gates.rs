//! Names the AnalysisRuns, Experiments and plugin steps that are due, for a later pass to begin.

use rollweir_api::AnalysisRunRef;

use crate::plan::Kind;
use crate::rollout::classify::{drop_obsolete, gated_update, is_experiment_due, is_run_due};
use crate::rollout::decisions::Decisions;
use crate::rollout::observe::Observation;

pub fn name_next(view: &Observation, decisions: &mut Decisions) {
    drop_obsolete(view, decisions);
    let Some(update) = gated_update(view, decisions) else { return };
    let (snapshot, failures) = (view.snapshot, &view.notes.failures);
    for purpose in decisions.purposes() {
        let is_asked_for = view.analysis(decisions, purpose).is_some();
        if is_asked_for && decisions.run(purpose).is_none() && is_run_due(view, decisions, purpose) {
            let is_taken = |name: &str| snapshot.run(name).is_some() || failures.is_taken(Kind::AnalysisRun, name);
            let name = free_name(&update.run_name(purpose), '.', is_taken);
            decisions.set_run(purpose, Some(AnalysisRunRef { name, ..AnalysisRunRef::default() }));
        }
    }
    decisions.begin_plugin_run(view.spec, view.stamp());
    let is_asked_for = view.experiment_step(decisions).is_some();
    if is_asked_for && decisions.experiment.is_empty() && is_experiment_due(view, decisions) {
        let is_taken = |name: &str| snapshot.experiment(name).is_some() || failures.is_taken(Kind::Experiment, name);
        decisions.experiment = free_name(&update.experiment_name(decisions.step.unwrap_or(0)), '-', is_taken);
    }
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
