//! The step that runs an Experiment.

use std::time::Duration;

use rollweir_api::experiment::Experiment;
use rollweir_api::{AnalysisPhase, ExperimentStep, PauseReason, RolloutStatus, WeightDestination};

use super::{abort, free_name, gated_update, is_failure, is_named_after, is_numbered};
use crate::experiment::destinations;
use crate::plan::{Event, EventLevel, Kind};
use crate::rollout::Memory;
use crate::rollout::canary::is_halted;
use crate::rollout::draft::{Cause, Draft};
use crate::rollout::memory::{Feeding, after};
use crate::rollout::status::PATIENCE;
use crate::rollout::view::View;
use crate::traffic::Backend;

/// An Experiment that ends this soon after its Service has settled was too short for any route to reach it.
const TIME_TO_ROUTE: Duration = Duration::from_secs(2);

fn step<'a>(view: &View<'a>, status: &RolloutStatus) -> Option<&'a ExperimentStep> {
    view.spec.steps().get(usize::try_from(status.current_step_index?).ok()?)?.experiment.as_deref()
}

fn find<'a>(view: &View<'a>, name: &str) -> Option<&'a Experiment> {
    view.snapshot.experiments.iter().find(|experiment| experiment.metadata.name == name).map(AsRef::as_ref)
}

/// True too when the step has no Experiment.
pub fn has_passed(view: &View, status: &RolloutStatus) -> bool {
    step(view, status).is_none() || find(view, &status.canary.current_experiment).is_some_and(Experiment::passed)
}

/// The weighted templates of the current Experiment that can serve.
pub fn experiment_backends(view: &View, status: &RolloutStatus) -> Vec<Backend> {
    let Some((step, experiment)) = step(view, status).zip(find(view, &status.canary.current_experiment)) else {
        return Vec::new();
    };
    let backend = |destination: WeightDestination| {
        let ports = &view.service(&destination.service_name)?.spec.ports;
        let port = ports.iter().find(|port| port.name == "http").or(ports.first()).map_or(0, |port| port.port);
        Some(Backend {
            service: destination.service_name,
            pod_template_hash: destination.pod_template_hash,
            weight: destination.weight.try_into().ok()?,
            port: port.try_into().ok()?,
        })
    };
    destinations(step, experiment).into_iter().filter_map(backend).collect()
}

fn drop_if_obsolete(view: &View, draft: &mut Draft) {
    let (status, name) = (&draft.status, &draft.status.canary.current_experiment);
    if name.is_empty() {
        return;
    }
    let is_ours = find(view, name).map_or(!draft.failures().is_taken(Kind::Experiment, name), |it| !it.is_cut_short());
    let update = gated_update(view, status).filter(|_| is_ours && step(view, status).is_some());
    let base = update.map(|update| update.experiment_name(status.current_step_index.unwrap_or(0)));
    if !base.is_some_and(|base| is_named_after(name, &base, '-')) {
        draft.status.canary.current_experiment.clear();
    }
}

fn weighted<'a>(view: &View<'a>, status: &RolloutStatus) -> Option<&'a Experiment> {
    step(view, status).filter(|step| step.templates.iter().any(|template| template.weight.is_some()))?;
    find(view, &status.canary.current_experiment)
}

fn feeding(memory: &Memory, experiment: &Experiment) -> Option<Feeding> {
    memory.experiment.as_ref().filter(|(uid, _)| *uid == experiment.metadata.uid).map(|(_, feeding)| *feeding)
}

/// Remembers whether a weighted Experiment has had its traffic, and gives it up if a router keeps failing it.
pub fn note_starvation(view: &View, memory: &mut Memory, router_fails: bool, draft: &mut Draft) {
    let Some(experiment) = weighted(view, &draft.status).filter(|it| !it.status.phase.is_final()) else { return };
    let is_served = memory.routes.confirmed().is_some_and(|traffic| !traffic.additional.is_empty());
    let now = match (is_served, router_fails) {
        (true, _) => Feeding::Served,
        (false, true) => Feeding::RouterFailed,
        (false, false) => Feeding::Awaited,
    };
    let uid = &experiment.metadata.uid;
    memory.experiment = Some((uid.clone(), feeding(memory, experiment).map_or(now, |earlier| earlier.max(now))));
    if now == Feeding::RouterFailed && draft.has_passed(PATIENCE, memory.timers.since(("starved", uid), view.now)) {
        give_up(draft);
    }
}

/// An Experiment that ran out its time without its traffic has shown nothing.
pub fn repeat_if_starved(view: &View, memory: &Memory, draft: &mut Draft) {
    let passed =
        weighted(view, &draft.status).filter(|it| it.passed() && !it.spec.terminate && !is_halted(view, &draft.status));
    let Some(experiment) = passed else { return };
    let is_listed = view.stored.canary.weights.as_ref().is_some_and(|weights| !weights.additional.is_empty());
    let is_starved = match feeding(memory, experiment) {
        Some(Feeding::Served) => false,
        Some(Feeding::RouterFailed) => true,
        // It ended before this process began, so the status is all there is to go by.
        None if is_listed => false,
        Some(Feeding::Awaited) | None => {
            let settled_at = experiment.status.available_at.map(|time| after(time, view.settings.settle));
            settled_at.is_some_and(|time| after(time, TIME_TO_ROUTE) <= view.now)
        }
    };
    if is_starved {
        give_up(draft);
    }
}

fn give_up(draft: &mut Draft) {
    let name = std::mem::take(&mut draft.status.canary.current_experiment);
    let message = format!("Experiment {name} did not get its traffic; another starts once the routes are in order");
    draft.announce(EventLevel::Warning, "ExperimentWithoutTraffic", message);
}

pub fn judge(view: &View, draft: &mut Draft) {
    drop_if_obsolete(view, draft);
    let Some(experiment) = find(view, &draft.status.canary.current_experiment) else { return };
    let phase = experiment.status.phase;
    if is_failure(phase) {
        abort(view, draft, "Experiment analysis phase is error/failed", &experiment.status.message);
    } else if phase == AnalysisPhase::Inconclusive && draft.is_resumed() {
        draft.status.canary.current_experiment.clear();
        draft.end_pause(&PauseReason::InconclusiveExperiment);
    } else if phase == AnalysisPhase::Inconclusive {
        draft.pause(PauseReason::InconclusiveExperiment, view.stamp());
        draft.wait(Cause::Planned, format!("paused, as Experiment {} is inconclusive", experiment.metadata.name));
    } else if !phase.is_final() {
        draft.wait(Cause::Planned, format!("Experiment {} is running", experiment.metadata.name));
    }
}

pub fn start(view: &View, traffic_at_rest: bool, draft: &mut Draft) {
    drop_if_obsolete(view, draft);
    let (status, name) = (&draft.status, draft.status.canary.current_experiment.clone());
    let (Some(update), Some(step)) = (gated_update(view, status), step(view, status)) else { return };
    if find(view, &name).is_some() || !status.pause_conditions.is_empty() || !is_numbered(view) {
        return;
    }
    if name.is_empty() {
        let is_taken = |name: &str| find(view, name).is_some() || draft.failures().is_taken(Kind::Experiment, name);
        let base = update.experiment_name(status.current_step_index.unwrap_or(0));
        draft.status.canary.current_experiment = free_name(&base, '-', is_taken);
        return;
    }
    // While the routers do not answer, it would run out its time with no traffic, and pass.
    if !traffic_at_rest && step.templates.iter().any(|template| template.weight.is_some()) {
        return;
    }
    match update.new_experiment(step, &name) {
        Ok(write) => {
            let created = Event::new(EventLevel::Detail, "ExperimentCreated", format!("Created Experiment '{name}'"));
            draft.write(write, vec![created]);
        }
        Err(error) => draft.wait(Cause::Write, format!("cannot create Experiment {name}: {error}")),
    }
}
