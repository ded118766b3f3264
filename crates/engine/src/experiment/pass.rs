//! One pass over an Experiment.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use rollweir_api::analysis::CachedRun;
use rollweir_api::experiment::{Experiment, ExperimentAnalysis, ExperimentStatus, ExperimentTemplate};
use rollweir_api::{ReplicaSet, Rollout, Service};

use super::memory::ExperimentMemory;
use super::validate::{MAX_NAME_BYTES, MAX_PARTS, validate_experiment};
use super::verdict;
use crate::analysis::Templates;
use crate::analysis::size::brief;
use crate::plan::{Action, Event, Kind, Lane, Plan, Verb, Write, WriteError};
use crate::time::later;
use crate::write::{action, patch_status};

/// How often a write may fail before that ends the Experiment, unless it is a creation that is refused for certain.
const TRIES: u32 = 4;

#[derive(Clone, Copy)]
pub struct ExperimentSnapshot<'a> {
    pub experiment: &'a Experiment,
    /// The ReplicaSets, Services and runs that the Experiment owns.
    pub replica_sets: &'a [Arc<ReplicaSet>],
    pub services: &'a [Arc<Service>],
    pub runs: &'a [Arc<CachedRun>],
    pub templates: &'a Templates,
    /// Its owner, whose routes may lead to those Services.
    pub rollout: Option<&'a Rollout>,
    pub memory: &'a ExperimentMemory,
}

/// Whatever ends something, a run or a pod, follows from the saved status, so the Rollout hears of the end first.
pub fn plan_experiment(snapshot: ExperimentSnapshot<'_>, now: Timestamp) -> Plan {
    let experiment = snapshot.experiment;
    if experiment.metadata.is_deleting() {
        return Plan::default();
    }
    let status = experiment.status.clone();
    let mut pass = ExperimentPlanner { snapshot, experiment, now, status, plan: Plan::default(), template_bytes: 0 };
    let is_over = experiment.spec.terminate || experiment.status.phase.is_final();
    match validate_experiment(&experiment.spec) {
        Err(error) if !is_over => verdict::end_as_invalid(&mut pass.status, &error, now),
        _ => {
            pass.follow_analyses();
            pass.follow_templates();
            pass.assess();
            pass.name_runs();
        }
    }
    pass.save()
}

pub(super) struct ExperimentPlanner<'a> {
    pub snapshot: ExperimentSnapshot<'a>,
    pub experiment: &'a Experiment,
    pub now: Timestamp,
    /// The status in the making.
    pub status: ExperimentStatus,
    pub plan: Plan,
    /// How much of AnalysisTemplates this pass has read.
    pub template_bytes: usize,
}

impl<'a> ExperimentPlanner<'a> {
    /// All that a valid spec has. Of an invalid one, no more than a pass and a status can take.
    pub fn templates(&self) -> impl Iterator<Item = &'a ExperimentTemplate> + use<'a> {
        self.experiment.spec.templates.iter().take(MAX_PARTS).filter(|it| it.name.len() <= MAX_NAME_BYTES)
    }

    pub fn analyses(&self) -> impl Iterator<Item = &'a ExperimentAnalysis> + use<'a> {
        self.experiment.spec.analyses.iter().take(MAX_PARTS).filter(|it| it.name.len() <= MAX_NAME_BYTES)
    }

    /// Plans a write, unless it is resting after a failure.
    pub fn change(&mut self, write: Write, event: Option<Event>) {
        if !self.rests(&write) {
            self.plan.actions.push(Action { events: event.into_iter().collect(), ..action(Lane::Progress, write) });
        }
    }

    /// The same for a write that the Experiment cannot do without. Gives the cause of its failures so far, which is
    /// empty if there were none, or as an error once it is given up.
    pub fn require(&mut self, write: Write, event: Option<Event>) -> Result<String, String> {
        let Some(setback) = self.snapshot.memory.setbacks.of(&write) else {
            self.change(write, event);
            return Ok(String::new());
        };
        let patience = SignedDuration::from_secs(self.experiment.spec.progress_deadline_seconds().into());
        let (cause, is_given_up) = match &setback.error {
            WriteError::AlreadyExists => ("it already exists, with another owner".to_owned(), setback.streak > 1),
            WriteError::Invalid(cause) | WriteError::Refused(cause) => {
                (cause.clone(), matches!(write.verb, Verb::Create(_)) || setback.streak >= TRIES)
            }
            error => (error.to_string(), setback.streak >= TRIES && later(setback.since, patience) <= self.now),
        };
        let cause = brief(format!("Failed to {write}: {cause}"));
        if is_given_up {
            return Err(cause);
        }
        self.change(write, event);
        Ok(cause)
    }

    fn rests(&mut self, write: &Write) -> bool {
        let Some(setback) = self.snapshot.memory.setbacks.of(write) else { return false };
        self.plan.waiting = Some(format!("another try to {write}: {}", setback.error));
        self.waits_until(setback.retry_at)
    }

    /// Whether `time` is still to come, in which case the plan wakes for it.
    pub fn waits_until(&mut self, time: Timestamp) -> bool {
        if self.now < time {
            self.plan.wake_at = Some(self.plan.wake_at.map_or(time, |earlier| earlier.min(time)));
        }
        self.now < time
    }

    fn save(mut self) -> Plan {
        let Experiment { metadata, status: saved, .. } = self.experiment;
        if self.status == *saved {
            return self.plan;
        }
        let setbacks = &self.snapshot.memory.setbacks;
        let bare = setbacks.bare_status((saved.phase, &saved.message), (self.status.phase, &self.status.message));
        if let Some((phase, message)) = bare {
            self.status = ExperimentStatus { phase, message, ..saved.clone() };
        }
        let write = patch_status(Kind::Experiment, metadata, saved, &self.status);
        if !self.rests(&write) {
            let lane = if saved.phase.is_final() { Lane::Housekeeping } else { Lane::Progress };
            let save = Action { events: verdict::transitions(saved, &self.status), ..action(lane, write) };
            // Writes that fail slowly, and by turns, would keep the status from ever being first.
            let place = if setbacks.any() && !saved.phase.is_final() { 0 } else { self.plan.actions.len() };
            self.plan.actions.insert(place, save);
        }
        self.plan
    }
}
