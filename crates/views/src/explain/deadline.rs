//! When an update that makes no progress runs out of time.

use jiff::{SignedDuration, Timestamp};
use rollweir_api::{ConditionType, Phase, ReplicaSet, Rollout};
use rollweir_engine::rollout::is_at_gate;
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Deadline {
    /// At the earliest: progress or a restart of the controller starts it again, and time spent waiting for API budget is added.
    pub at: Timestamp,
    /// Whether the update is then aborted. If not, the Rollout only turns Degraded.
    pub aborts: bool,
}

impl Deadline {
    /// None while no deadline runs.
    pub fn of(rollout: &Rollout, replica_sets: &[ReplicaSet]) -> Option<Self> {
        let Rollout { spec, status, .. } = rollout;
        let step = rollout.current_step();
        let runs = [
            &status.blue_green.pre_promotion_analysis_run_status,
            &status.blue_green.post_promotion_analysis_run_status,
        ];
        // A step that has yet to make its run or Experiment has a deadline, which is later if it began to fail later.
        let is_measuring =
            status.canary.current_step_analysis_run_status.is_some() || !status.canary.current_experiment.is_empty();
        let is_gate = step.is_some_and(|step| step.analysis.is_some() || step.experiment.is_some());
        let is_suspended = status.phase != Some(Phase::Progressing)
            || is_at_gate(status)
            || step.is_some_and(|step| step.pause.is_some())
            || (is_gate && (is_measuring || status.condition(&ConditionType::Waiting).is_none()))
            || runs.into_iter().flatten().any(|run| !run.status.is_final())
            || replica_sets.iter().any(|it| it.spec.replicas > 0 && it.scale_down_deadline().is_some());
        let since = status.condition(&ConditionType::Progressing).filter(|_| !is_suspended)?.last_update_time;
        let at = since.checked_add(SignedDuration::from_secs(spec.progress_deadline_seconds().into())).ok()?;
        Some(Self { at, aborts: spec.progress_deadline_abort && !status.is_fully_promoted() })
    }
}
