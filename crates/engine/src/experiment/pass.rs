//! One pass over an Experiment.

use std::sync::Arc;

use jiff::Timestamp;
use rollweir_api::analysis::CachedRun;
use rollweir_api::experiment::{Experiment, ExperimentStatus};
use rollweir_api::{ReplicaSet, Rollout, Service};

use super::memory::ExperimentMemory;
use super::validate::validate_experiment;
use super::verdict;
use crate::analysis::Templates;
use crate::analysis::writes::{action, patch_status};
use crate::plan::{Action, Event, Kind, Lane, Plan, Write};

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
    let mut pass = Pass { snapshot, experiment, now, status: experiment.status.clone(), plan: Plan::default() };
    let is_over = experiment.spec.terminate || experiment.status.phase.is_final();
    match validate_experiment(&experiment.spec) {
        Err(error) if !is_over => {
            verdict::mark_invalid(&mut pass.status, &error, now);
            pass.plan.waiting = Some(format!("a valid spec: {error}"));
        }
        _ => {
            pass.follow_analyses();
            pass.follow_templates();
            pass.assess();
            pass.name_runs();
        }
    }
    pass.save()
}

pub(super) struct Pass<'a> {
    pub snapshot: ExperimentSnapshot<'a>,
    pub experiment: &'a Experiment,
    pub now: Timestamp,
    /// The status in the making.
    pub status: ExperimentStatus,
    pub plan: Plan,
}

impl Pass<'_> {
    /// Plans a write, unless it is resting after a refusal.
    pub fn change(&mut self, write: Write, event: Option<Event>) {
        match self.snapshot.memory.refusal(&write) {
            Some(refusal) if self.waits_until(refusal.retry_at) => {
                self.plan.waiting = Some(format!("{:?} {}: {}", write.kind, write.name, refusal.message));
            }
            _ => {
                self.plan.actions.push(Action { events: event.into_iter().collect(), ..action(Lane::Progress, write) })
            }
        }
    }

    /// The same for a creation, which is given up once it is refused for certain.
    pub fn create(&mut self, write: Write, event: Option<Event>) -> Result<(), String> {
        if let Some(refusal) = self.snapshot.memory.refusal(&write).filter(|refusal| refusal.is_verdict) {
            return Err(format!("Failed to create {:?} {}: {}", write.kind, write.name, refusal.message));
        }
        self.change(write, event);
        Ok(())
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
        if self.status != *saved {
            let lane = if saved.phase.is_final() { Lane::Housekeeping } else { Lane::Progress };
            let write = patch_status(Kind::Experiment, metadata, saved, &self.status);
            self.plan.actions.push(Action { events: verdict::transitions(saved, &self.status), ..action(lane, write) });
        }
        self.plan
    }
}
