//! What the AnalysisRuns, Experiments and plugin steps of an update have found (rule J).
//!
//! The status names a run before it is created, and stops naming it before it is terminated. So the one that the
//! status names is never left over from an earlier attempt, and never one that we cut short.

use std::time::Duration;

use rollweir_api::{AnalysisPhase, AnalysisRunRef, PauseReason};

use super::blue_green::has_preview_pods;
use super::release::is_queued;
use super::state::{halt, skips_gates};
use crate::analysis::{RunPurpose, Update};
use crate::plan::Kind;
use crate::rollout::decisions::{Decisions, Transition};
use crate::rollout::memory::Feeding;
use crate::rollout::observe::Observation;
use crate::rollout::waits::{Cause, Waits};
use crate::time::{after, whole_seconds};

/// An Experiment that ends this soon after its Service has settled was too short for any route to reach it.
const TIME_TO_ROUTE: Duration = Duration::from_secs(2);

/// Aborts or pauses for a bad result, and gives the cause of an abort.
pub fn judge(view: &Observation, decisions: &mut Decisions, waits: &mut Waits) -> Option<String> {
    if has_passed_without_traffic(view, decisions) {
        decisions.give_up_experiment();
    }
    drop_obsolete(view, decisions);
    gated_update(view, decisions)?;
    let (purposes, resumed) = (decisions.purposes(), decisions.is_resumed());
    let failed_run = purposes.into_iter().find_map(|purpose| judge_run(view, purpose, resumed, decisions, waits));
    let failed = failed_run.or_else(|| judge_experiment(view, decisions, waits));
    let (what, message) = failed.or_else(|| judge_plugin_step(view, decisions))?;
    let cause = if message.is_empty() { what } else { format!("{what}: {message}") };
    decisions.abort(view.spec, view.stamp());
    Some(cause)
}

pub fn take_in_plugin_answer(view: &Observation, decisions: &mut Decisions) {
    if let Some(last) = &view.notes.step_call
        && let Some((answer, at)) = &last.answer
    {
        decisions.record_plugin_answer(&last.call, answer, whole_seconds(*at));
    }
}

/// Only a stored failure aborts, as the plugin's answer would not outlast a crash.
fn judge_plugin_step<'a>(view: &'a Observation, decisions: &Decisions) -> Option<(String, &'a str)> {
    let run = decisions.failed_plugin_run().and(view.decided.failed_plugin_run())?;
    Some((format!("Step Plugin {} ({}) failed", run.index.saturating_add(1), run.name), &run.message))
}

/// Gives what has failed, and its own message.
fn judge_run<'a>(
    view: &Observation<'a>,
    purpose: RunPurpose,
    resumed: bool,
    decisions: &mut Decisions,
    waits: &mut Waits,
) -> Option<(String, &'a str)> {
    let run = view.named_run(decisions, purpose)?;
    let (name, phase, known) = (&run.metadata.name, run.phase, decisions.run(purpose)?.status);
    let is_news = known != phase;
    // A backlog holds back the status that would have told of the start.
    let is_start_untold = view.snapshot.backlog && phase.is_final() && known == AnalysisPhase::Pending;
    let news = is_start_untold.then_some(AnalysisPhase::Running).into_iter().chain(is_news.then_some(phase));
    decisions.transitions.extend(news.map(|phase| Transition::RunChanged { purpose, name: name.clone(), phase }));
    let named = AnalysisRunRef { name: name.clone(), status: phase, message: run.message.to_string() };
    decisions.set_run(purpose, Some(named));
    if phase == AnalysisPhase::Inconclusive && resumed && !is_news {
        // Resuming asks for another try. Only skipping the step overrides the result.
        decisions.set_run(purpose, None);
        decisions.end_pause(&PauseReason::InconclusiveAnalysisRun);
    } else if phase == AnalysisPhase::Inconclusive {
        decisions.pause(PauseReason::InconclusiveAnalysisRun, view.stamp());
        waits.on(Cause::Planned, format!("paused, as AnalysisRun {name} is inconclusive"));
    }
    phase.is_failure().then(|| (format!("{} phase error/failed", purpose.title()), &*run.message))
}

fn judge_experiment<'a>(
    view: &Observation<'a>,
    decisions: &mut Decisions,
    waits: &mut Waits,
) -> Option<(String, &'a str)> {
    let experiment = view.snapshot.experiment(&decisions.experiment)?;
    let (name, phase) = (&experiment.metadata.name, experiment.status.phase);
    if phase == AnalysisPhase::Inconclusive && decisions.is_resumed() {
        decisions.experiment.clear();
        decisions.end_pause(&PauseReason::InconclusiveExperiment);
    } else if phase == AnalysisPhase::Inconclusive {
        decisions.pause(PauseReason::InconclusiveExperiment, view.stamp());
        waits.on(Cause::Planned, format!("paused, as Experiment {name} is inconclusive"));
    } else if !phase.is_final() {
        waits.on(Cause::Planned, format!("Experiment {name} is running"));
    }
    phase.is_failure().then(|| ("Experiment analysis phase is error/failed".to_owned(), &*experiment.status.message))
}

/// An Experiment that ran out its time without its traffic has shown nothing.
fn has_passed_without_traffic(view: &Observation, decisions: &Decisions) -> bool {
    let experiment = view.weighted_experiment(decisions);
    let passed = experiment.filter(|it| it.passed() && !it.spec.terminate && halt(view, decisions).is_none());
    passed.is_some_and(|experiment| match view.feeding {
        Some(Feeding::Served) => false,
        Some(Feeding::RouterFailed) => true,
        // It ended before this process began, so the status is all there is to go by.
        None if !view.stored.additional_weights().is_empty() => false,
        Some(Feeding::Awaited) | None => {
            let settled_at = experiment.status.available_at.map(|time| after(time, view.settings.settle));
            settled_at.is_some_and(|time| after(time, TIME_TO_ROUTE) <= view.now)
        }
    })
}

/// Stops naming a run or an Experiment that is not for this revision and step.
pub fn drop_obsolete(view: &Observation, decisions: &mut Decisions) {
    let (update, snapshot, failures) = (gated_update(view, decisions), view.snapshot, &view.notes.failures);
    for purpose in decisions.purposes() {
        let is_current = |named: &AnalysisRunRef| match &update {
            // A blue-green Rollout goes on showing the runs that decided it.
            None => matches!(purpose, RunPurpose::PrePromotion | RunPurpose::PostPromotion) && named.status.is_final(),
            Some(update) => {
                let name = &named.name;
                snapshot.run(name).map_or(!failures.is_taken(Kind::AnalysisRun, name), |run| !run.cut_short)
                    && view.analysis(decisions, purpose).is_some()
                    && is_named_after(name, &update.run_name(purpose), '.')
            }
        };
        if decisions.run(purpose).is_some_and(|named| !is_current(named)) {
            decisions.set_run(purpose, None);
        }
    }
    let name = &decisions.experiment;
    let is_ours = snapshot.experiment(name).map_or(!failures.is_taken(Kind::Experiment, name), |it| !it.is_cut_short());
    let update = update.filter(|_| is_ours && view.experiment_step(decisions).is_some());
    if !update.is_some_and(|update| is_named_after(name, &update.experiment_name(decisions.step.unwrap_or(0)), '-')) {
        decisions.experiment.clear();
    }
}

/// The update that gates apply to: none on a first deploy, an abort, a full promotion or a fast rollback, nor before
/// the release gates let it start.
pub fn gated_update<'a>(view: &Observation<'a>, decisions: &Decisions) -> Option<Update<'a>> {
    let (stable, latest) = (view.revisions.stable?.set, view.revisions.new?.set);
    let update = Update { rollout: &view.snapshot.rollout, stable, latest };
    (!decisions.abort && !skips_gates(view, decisions) && !is_queued(view, decisions)).then_some(update)
}

/// Whether the run for this purpose may be named or created now.
pub fn is_run_due(view: &Observation, decisions: &Decisions, purpose: RunPurpose) -> bool {
    let has_switched = decisions.active_hash == view.revisions.hash;
    let is_due = match purpose {
        RunPurpose::Step(_) => decisions.pauses.is_empty(),
        RunPurpose::Background => true,
        RunPurpose::PrePromotion => has_preview_pods(view) && !has_switched && !decisions.preview_passed,
        RunPurpose::PostPromotion => has_switched && view.new_available() >= view.replicas(),
    };
    is_due && is_numbered(view) && decisions.paused_at(&PauseReason::InconclusiveAnalysisRun).is_none()
}

pub fn is_experiment_due(view: &Observation, decisions: &Decisions) -> bool {
    decisions.pauses.is_empty() && is_numbered(view)
}

/// Names hold the revision number, so nothing starts until that is stored.
fn is_numbered(view: &Observation) -> bool {
    let number = Some(view.revisions.number);
    view.metadata.revision() == number && view.revisions.new.map(|new| new.number()) == number
}

fn is_named_after(name: &str, base: &str, separator: char) -> bool {
    name.strip_prefix(base).is_some_and(|rest| rest.is_empty() || rest.starts_with(separator))
}
