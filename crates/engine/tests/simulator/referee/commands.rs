//! Rule D: a user's command survives our writes. Rule J: a gate opens only on a measured pass.

use std::sync::Arc;
use std::time::Duration;

use rollweir_api::{
    AnalysisPhase, AnalysisRunRef, ConditionType, PauseReason, ReplicaSet, Rollout, StepOperation, StepPhase, names,
};
use serde_json::Value;

use crate::cluster::Store;
use crate::world::World;

impl World {
    /// A command is surely meant for the newest edit only if the controller had seen that edit.
    pub fn note_command(&mut self, patch: &Value) {
        let status = &self.cluster.rollout().status;
        let seen = self.controller.seen_edit.map(|edit| (edit, self.controller.life));
        if patch["abort"] == true && !status.abort {
            // An abort that is taken back and given again between two plans looks like the first one.
            self.referee.abort_for = seen.filter(|_| status.aborted_at.is_none() && !self.controller.has_seen_abort);
        }
        if patch["abort"] == false {
            self.referee.abort_for = None;
        }
        if patch["promoteFull"] == true && !status.promote_full {
            self.referee.promote_full_for = seen;
        }
    }

    /// Whether the user has aborted, or a run or Experiment that the status names has failed.
    pub(super) fn is_aborting(&self, rollout: &Rollout) -> bool {
        Self::is_aborting_in(&self.cluster, rollout)
    }

    pub(super) fn is_aborting_in(store: &Store, rollout: &Rollout) -> bool {
        let (canary, blue_green) = (&rollout.status.canary, &rollout.status.blue_green);
        let named = [
            &canary.current_step_analysis_run_status,
            &canary.current_background_analysis_run_status,
            &blue_green.pre_promotion_analysis_run_status,
            &blue_green.post_promotion_analysis_run_status,
        ];
        let has_failed = |phase| matches!(phase, AnalysisPhase::Failed | AnalysisPhase::Error);
        // A result that has been acted on stays named in a blue-green status.
        let is_named =
            |name: &str| named.iter().copied().flatten().any(|run| run.name == name && !has_failed(run.status));
        // A failed plugin step stays in the status too, until the retry's first write.
        let is_current =
            |index| Some(index) == rollout.status.current_step_index && rollout.status.aborted_at.is_none();
        rollout.status.abort
            || canary.step_plugin_statuses.iter().any(|it| {
                is_current(it.index) && it.operation == StepOperation::Run && it.phase == Some(StepPhase::Failed)
            })
            || store.runs().any(|run| has_failed(run.phase) && is_named(&run.metadata.name))
            || store
                .experiments()
                .any(|it| has_failed(it.status.phase) && it.metadata.name == canary.current_experiment)
    }

    fn is_past_deadline(&self, rollout: &Rollout) -> bool {
        let allowed = Duration::from_secs(rollout.spec.progress_deadline_seconds() as u64);
        let progressing = rollout.status.condition(&ConditionType::Progressing);
        rollout.spec.progress_deadline_abort && progressing.is_some_and(|it| it.last_update_time + allowed <= self.now)
    }

    /// Judges the status write that begins an update.
    fn judge_beginning(&mut self, earlier: &Rollout) {
        let rollout = self.cluster.rollout().clone();
        let (was, is) = (&earlier.status, &rollout.status);
        let current = Some((self.referee.edits, self.controller.life));
        if is.is_fully_promoted() || is.stable_rs.is_empty() {
            return;
        }
        if was.abort && !is.abort && !is.promote_full && self.referee.abort_for == current {
            self.fail("D", "an abort was lost with the new hash");
        }
        if was.promote_full && !is.promote_full && !is.abort && self.referee.promote_full_for == current {
            self.fail("D", "a full promotion was lost with the new hash");
        }
        let passed = &rollout.spec.steps()[..is.current_step_index.unwrap_or(0) as usize];
        let is_gated = passed.iter().any(|step| step.analysis.is_some() || step.experiment.is_some());
        self.judge_gate(is_gated && !self.skips_gates(&rollout, &is.current_pod_hash), None, &is.current_pod_hash);
    }

    pub(super) fn judge_status(&mut self, earlier: &Rollout) {
        let rollout = self.cluster.rollout().clone();
        let (was, is) = (&earlier.status, &rollout.status);
        if was.current_pod_hash != is.current_pod_hash || was.current_step_hash != is.current_step_hash {
            return self.judge_beginning(earlier);
        }
        let is_moot = is.is_fully_promoted();
        let is_overridden = is_moot || (was.promote_full && was.aborted_at.is_some());
        if was.abort && !is.abort && !is_overridden {
            self.fail("D", "an abort was lost");
        }
        let follows_group = self.controller.clearance.as_ref().is_some_and(|it| it.aborted_member.is_some());
        if !was.abort && is.abort && !follows_group && !self.is_aborting(earlier) && !self.is_past_deadline(earlier) {
            self.fail("D", "a retry was lost");
        }
        if was.promote_full && !is.promote_full && !is.is_fully_promoted() && !is.abort {
            self.fail("D", "a full promotion was lost");
        }
        let was_resumed = was.controller_pause && was.pause_conditions.is_empty();
        let pauses_again = [PauseReason::CanaryPauseStep, PauseReason::BlueGreenPause]
            .iter()
            .any(|it| is.pause_condition(it).is_some());
        if (was_resumed && pauses_again && was.current_step_index == is.current_step_index)
            || (is.current_step_index < was.current_step_index && !is.abort)
        {
            self.fail("D", "a promotion was lost");
        }

        if self.skips_gates(earlier, &was.current_pod_hash) {
            return;
        }
        if let Some(step) = earlier.current_step().filter(|_| is.current_step_index > was.current_step_index) {
            let run = was.canary.current_step_analysis_run_status.as_ref();
            self.judge_gate(step.analysis.is_some(), run.map(name), &was.current_pod_hash);
            self.judge_gate(step.experiment.is_some(), Some(&was.canary.current_experiment), &was.current_pod_hash);
            self.judge_plugin_step(earlier);
            let is_weighted = step.experiment.iter().flat_map(|it| &it.templates).any(|it| it.weight.is_some());
            if is_weighted && !self.referee.served.contains(&was.canary.current_experiment) {
                self.fail("J", "a weighted Experiment passed without its traffic");
            }
        }
        if let Some(strategy) = rollout.spec.blue_green().filter(|_| was.stable_rs != is.stable_rs) {
            let run = was.blue_green.post_promotion_analysis_run_status.as_ref();
            self.judge_gate(strategy.post_promotion_analysis.is_some(), run.map(name), &was.current_pod_hash);
        }
    }

    pub(super) fn judge_switch(&mut self, hash: &str, basis: &Rollout) {
        let status = &basis.status.blue_green;
        if !self.skips_gates(basis, hash) && hash != status.active_selector {
            let is_gated = basis.spec.blue_green().is_some_and(|it| it.pre_promotion_analysis.is_some());
            // The checkpoint outlasts the run's name, if the revision is numbered anew in between.
            let passed = self.analyst.deserving.iter().find(|run| run.contains(hash) && run.contains("-pre")).cloned();
            let passed =
                passed.filter(|_| status.scale_up_preview_check_point && hash == basis.status.current_pod_hash);
            let named = status.pre_promotion_analysis_run_status.as_ref().map(name);
            self.judge_gate(is_gated, named.or(passed.as_deref()), hash);
        }
    }

    fn skips_gates(&self, rollout: &Rollout, hash: &str) -> bool {
        let (status, set) = (&rollout.status, self.cluster.revision(hash));
        let first_number = |set: &ReplicaSet| {
            let history = set.metadata.annotations.get(names::REVISION_HISTORY_ANNOTATION);
            history.and_then(|it| it.split(',').next()?.parse().ok()).or(set.metadata.revision())
        };
        let birth = |set: &Arc<ReplicaSet>| (set.metadata.creation_timestamp, first_number(set));
        let span = set
            .map(birth)
            .zip(self.cluster.revision(&status.stable_rs).map(birth))
            .filter(|(new, stable)| new < stable);
        let distance = span
            .map(|(new, stable)| self.cluster.replica_sets().map(birth).filter(|it| new < *it && *it < stable).count());
        let is_in_window = distance
            .zip(rollout.spec.rollback_window.as_ref())
            .is_some_and(|(distance, window)| (distance as i32) < window.revisions);
        let earlier = self.referee.earlier_cache.as_ref().and_then(|cache| cache.revision(hash));
        let deadline = set.into_iter().chain(earlier).find_map(|set| set.scale_down_deadline());
        let deadline = deadline.filter(|_| rollout.spec.blue_green().and(span).is_some());
        status.promote_full
            || [hash, ""].contains(&status.stable_rs.as_str())
            || is_in_window
            || deadline.is_some_and(|deadline| self.now < deadline + self.referee.lateness)
    }

    fn judge_gate(&mut self, is_gated: bool, run: Option<&str>, hash: &str) {
        if is_gated && !run.is_some_and(|run| run.contains(hash) && self.analyst.deserving.contains(run)) {
            self.fail("J", format!("a gate opened on {run:?}"));
        }
    }
}

fn name(run: &AnalysisRunRef) -> &str {
    &run.name
}
