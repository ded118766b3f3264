//! Rule D: a user's command survives our writes. Rule J: a gate opens only on a measured pass.

use rollweir_api::{AnalysisRunRef, PauseReason, Rollout};

use crate::world::World;

impl World {
    pub(super) fn judge_status(&mut self, earlier: &Rollout) {
        let rollout = self.cluster.rollout().clone();
        let (was, is) = (&earlier.status, &rollout.status);
        if was.current_pod_hash != is.current_pod_hash || was.current_step_hash != is.current_step_hash {
            return;
        }
        let is_moot = is.is_fully_promoted();
        let is_overridden = is_moot || (was.promote_full && was.aborted_at.is_some());
        if was.abort && !is.abort && !is_overridden {
            self.fail("D", "an abort was lost");
        }
        let has_failed = self.cluster.runs().any(|run| run.phase.is_bad())
            || self.cluster.experiments().any(|it| it.status.phase.is_bad());
        if !was.abort && is.abort && !has_failed && !rollout.spec.progress_deadline_abort {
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
            self.judge_gate(is_gated, status.pre_promotion_analysis_run_status.as_ref().map(name), hash);
        }
    }

    fn skips_gates(&self, rollout: &Rollout, hash: &str) -> bool {
        let (status, set) = (&rollout.status, self.cluster.revision(hash));
        let created = |hash: &str| self.cluster.revision(hash).map(|set| set.metadata.creation_timestamp);
        let may_roll_back =
            rollout.spec.rollback_window.is_some() || set.is_some_and(|it| it.scale_down_deadline().is_some());
        status.promote_full
            || [hash, ""].contains(&status.stable_rs.as_str())
            || (may_roll_back && created(hash) <= created(&status.stable_rs))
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
