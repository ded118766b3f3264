//! The record of the steps that plugins carry out, and the call that it asks for next.
//!
//! A step's run is on record before the plugin first hears of it, so an abort reaches every step that may have begun.

use std::time::Duration;

use jiff::Timestamp;
use rollweir_api::{PluginStep, RolloutSpec, StepOperation, StepPhase, StepPluginStatus, parse_duration};

use crate::plugins::{StepAnswer, StepCall};
use crate::rollout::decisions::{Decisions, Transition};
use crate::time::later;

/// Argo's, for an error, and for a plugin that asks for `SHORTEST_BACKOFF` or less.
const BACKOFF: Duration = Duration::from_secs(30);
const SHORTEST_BACKOFF: Duration = Duration::from_secs(10);

fn step_at(spec: &RolloutSpec, index: i32) -> Option<&PluginStep> {
    spec.steps().get(usize::try_from(index).ok()?)?.plugin.as_deref()
}

impl Decisions {
    fn record_of(&self, index: i32, operation: &StepOperation) -> Option<&StepPluginStatus> {
        self.plugin_steps.iter().find(|it| it.index == index && it.operation == *operation)
    }

    /// Of the current step.
    pub fn plugin_run(&self) -> Option<&StepPluginStatus> {
        self.record_of(self.step?, &StepOperation::Run)
    }

    pub fn failed_plugin_run(&self) -> Option<&StepPluginStatus> {
        self.plugin_run().filter(|run| run.phase == Some(StepPhase::Failed))
    }

    pub fn begin_plugin_run(&mut self, spec: &RolloutSpec, now: Timestamp) {
        let Some((index, step)) = self.step.and_then(|index| Some((index, step_at(spec, index)?))) else { return };
        if self.plugin_run().is_none() {
            self.plugin_steps.push(StepPluginStatus {
                index,
                name: step.name.clone(),
                operation: StepOperation::Run,
                phase: Some(StepPhase::Running),
                started_at: Some(now),
                ..StepPluginStatus::default()
            });
        }
    }

    /// The next call, and when it is due. Steps that are left behind come first, the last of them first.
    pub fn next_plugin_call(&self, spec: &RolloutSpec) -> Option<(StepCall, Timestamp)> {
        let runs = self.plugin_steps.iter().rev().filter(|it| it.operation == StepOperation::Run && !it.disabled);
        let calls = runs.filter_map(|run| {
            let is_current = Some(run.index) == self.step && !self.promote_full && !self.is_fully_promoted();
            let operation = match run.phase.as_ref()? {
                StepPhase::Running | StepPhase::Successful if self.abort => StepOperation::Abort,
                StepPhase::Running if !is_current => StepOperation::Terminate,
                StepPhase::Running | StepPhase::Error if is_current && !self.abort => StepOperation::Run,
                _ => return None,
            };
            let step = step_at(spec, run.index).filter(|step| step.name == run.name)?;
            let rested_at = run.updated_at.map(|time| later(time, parse_duration(&run.backoff).unwrap_or_default()));
            let due = rested_at.filter(|_| operation == StepOperation::Run).unwrap_or(Timestamp::MIN);
            let call = StepCall {
                plugin: run.name.clone(),
                index: run.index,
                operation,
                config: step.config.clone(),
                status: run.status.clone(),
                started_at: run.started_at,
                executions: run.executions,
                pod_hash: self.pod_hash.clone(),
            };
            self.awaits(&call).then_some((call, due))
        });
        calls.min_by_key(|(call, _)| call.operation == StepOperation::Run)
    }

    /// Whether the call is for a run that is on record, and its answer is not.
    pub fn awaits(&self, call: &StepCall) -> bool {
        let is_its_run = |run: &StepPluginStatus| {
            (run.started_at, run.executions, run.disabled) == (call.started_at, call.executions, false)
        };
        self.pod_hash == call.pod_hash
            && self.record_of(call.index, &StepOperation::Run).is_some_and(is_its_run)
            && (call.operation == StepOperation::Run || self.record_of(call.index, &call.operation).is_none())
    }

    pub fn record_plugin_answer(&mut self, call: &StepCall, answer: &StepAnswer, at: Timestamp) {
        if !self.awaits(call) {
            return;
        }
        let is_run = |it: &&mut StepPluginStatus| it.index == call.index && it.operation == StepOperation::Run;
        let Some(run) = self.plugin_steps.iter_mut().find(is_run) else { return };
        let (phase, message, status, requeue_after) = match answer {
            StepAnswer::Given { phase, message, status, requeue_after } => (phase, message, status, requeue_after),
            StepAnswer::Disabled => return (run.disabled, run.phase) = (true, None),
            StepAnswer::Unavailable(_) => return,
        };
        let (phase, is_news) = if call.operation == StepOperation::Run {
            let phase = phase.clone().unwrap_or(StepPhase::Running);
            let is_news = run.executions == 0 || run.phase.as_ref() != Some(&phase);
            record_run(run, &phase, *requeue_after, at);
            run.message.clone_from(message);
            if phase != StepPhase::Error {
                run.status.clone_from(status);
            }
            (phase, is_news)
        } else {
            // There is no second call in which it could finish.
            let phase = phase.clone().map(|it| if it == StepPhase::Running { StepPhase::Failed } else { it });
            let phase = phase.unwrap_or(StepPhase::Successful);
            self.plugin_steps.push(StepPluginStatus {
                index: call.index,
                name: call.plugin.clone(),
                operation: call.operation.clone(),
                phase: Some(phase.clone()),
                message: message.clone(),
                started_at: Some(at),
                finished_at: Some(at),
                ..StepPluginStatus::default()
            });
            (phase, true)
        };
        let StepCall { plugin, index, operation, .. } = call.clone();
        self.transitions.extend(is_news.then_some(Transition::PluginStepChanged { plugin, index, operation, phase }));
    }
}

fn record_run(run: &mut StepPluginStatus, phase: &StepPhase, requeue_after: Duration, at: Timestamp) {
    let backoff = match phase {
        StepPhase::Successful | StepPhase::Failed => None,
        StepPhase::Running if requeue_after > SHORTEST_BACKOFF => Some(requeue_after),
        _ => Some(BACKOFF),
    };
    run.backoff = backoff.map(|time| format!("{}s", time.as_secs())).unwrap_or_default();
    (run.phase, run.executions) = (Some(phase.clone()), run.executions.saturating_add(1));
    (run.updated_at, run.finished_at) = (Some(at), backoff.is_none().then_some(at));
}
