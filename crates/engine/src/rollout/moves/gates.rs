//! Creates the AnalysisRuns and Experiments that the decisions name, and stops those that the status does not.

use rollweir_api::Service;

use super::Agenda;
use crate::analysis::{RunPurpose, cut_short};
use crate::plan::{Event, EventLevel, Kind};
use crate::rollout::classify::{gated_update, is_experiment_due, is_run_due};
use crate::rollout::decisions::Decisions;
use crate::rollout::observe::Observation;
use crate::rollout::waits::Cause;

pub fn create_named(view: &Observation, decisions: &Decisions, traffic_at_rest: bool, agenda: &mut Agenda) {
    let Some(update) = gated_update(view, decisions) else { return };
    for purpose in decisions.purposes() {
        let Some((named, analysis)) = decisions.run(purpose).zip(view.analysis(decisions, purpose)) else {
            continue;
        };
        let name = &named.name;
        match view.snapshot.run(name) {
            Some(run) if run.phase.is_final() || purpose == RunPurpose::Background => {}
            Some(_) => agenda.waits.on(Cause::Planned, format!("AnalysisRun {name} is running")),
            None if !is_run_due(view, decisions, purpose) => {}
            None => match update.new_run(purpose, analysis, &view.snapshot.templates, name) {
                Ok(write) => agenda.write(write, Vec::new()),
                Err(error) => agenda.waits.on(Cause::Write, format!("cannot create AnalysisRun {name}: {error}")),
            },
        }
    }
    let name = &decisions.experiment;
    let is_due = !name.is_empty() && view.snapshot.experiment(name).is_none() && is_experiment_due(view, decisions);
    let Some(step) = view.experiment_step(decisions).filter(|_| is_due) else { return };
    let mut chosen =
        step.templates.iter().filter_map(|template| view.snapshot.service(&template.service.as_ref()?.name));
    let belongs_to_experiment =
        |it: &&Service| view.snapshot.experiments.iter().any(|owner| it.metadata.is_controlled_by(&owner.metadata));
    if let Some(taken) = chosen.find(belongs_to_experiment) {
        // One that is deleted and stays is held by a finalizer, and that wait has a deadline.
        let cause = if taken.metadata.is_deleting() { Cause::Write } else { Cause::Pods };
        let service = &taken.metadata.name;
        return agenda.waits.on(cause, format!("an earlier Experiment has yet to give up Service {service}"));
    }
    // While the routers do not answer, it would run out its time with no traffic, and pass.
    if !traffic_at_rest && step.templates.iter().any(|template| template.weight.is_some()) {
        return;
    }
    match update.new_experiment(step, name) {
        Ok(write) => {
            let created = Event::new(EventLevel::Detail, "ExperimentCreated", format!("Created Experiment '{name}'"));
            agenda.write(write, vec![created]);
        }
        Err(error) => agenda.waits.on(Cause::Write, format!("cannot create Experiment {name}: {error}")),
    }
}

pub fn stop_unnamed(view: &Observation, agenda: &mut Agenda) {
    for run in view.snapshot.runs.iter().filter(|run| !run.phase.is_final() && !run.terminated) {
        if !view.decided.names_run(&run.metadata.name) {
            agenda.write(cut_short(Kind::AnalysisRun, &run.metadata), Vec::new());
        }
    }
    for experiment in view.snapshot.experiments.iter().filter(|it| !it.status.phase.is_final() && !it.spec.terminate) {
        if experiment.metadata.name != view.decided.experiment {
            agenda.write(cut_short(Kind::Experiment, &experiment.metadata), Vec::new());
        }
    }
}
