//! Rule B: a revision that has lost its traffic keeps its pods for the delay that the spec gives it.

use std::time::Duration;

use rollweir_api::{ReplicaSet, Rollout, RolloutStatus};

use crate::world::World;

const DEFAULT_DELAY_SECONDS: i32 = 30;

impl World {
    /// Judges a write that found the ReplicaSet as `earlier`.
    pub(super) fn judge_delay(&mut self, earlier: &ReplicaSet, basis: &Rollout) {
        let (name, delay) = (&earlier.metadata.name, self.delays_of(earlier, basis, true).into_iter().min().unwrap());
        let set = self.cluster.revision(earlier.hash());
        let (size, deadline) = set.map_or((0, None), |set| (set.spec.replicas, set.scale_down_deadline()));
        if delay.is_zero() || earlier.spec.replicas == 0 {
            return;
        }
        let stored = earlier.scale_down_deadline();
        if deadline != stored && deadline.is_some_and(|deadline| deadline + self.referee.lateness < self.now + delay) {
            self.fail("B", format!("{name} got a deadline before the end of its delay"));
        }
        if size == 0 && stored.is_none_or(|deadline| self.now < deadline) {
            self.fail("B", format!("{name} shrank before the end of its delay"));
        }
    }

    /// While the status has yet to follow an edit or an abort, a revision may count as what it was or what it is.
    pub(super) fn delays_of(&self, set: &ReplicaSet, basis: &Rollout, heeds_limit: bool) -> [Duration; 3] {
        let (status, is_aborting) = (&basis.status, Self::is_aborting_in(self.known(), basis));
        let new = self.cluster.replica_sets().find(|it| it.runs(&basis.spec.template)).map_or("", |it| it.hash());
        let number = self.cluster.revision(new).and_then(|set| set.metadata.revision());
        // An edit, or a full promotion, ends an abort that came before it.
        let stands = is_aborting && basis.spec.has_step_hash(&status.current_step_hash) && !status.promote_full;
        let views = [
            (new, stands && new == status.current_pod_hash && (status.abort || !names_obsolete_gate(status, number))),
            (&status.current_pod_hash, stands || (is_aborting && new.is_empty())),
            (new, (stands && new == status.current_pod_hash) || (is_aborting && status.aborted_at.is_none())),
        ];
        views.map(|(new, is_aborted)| {
            Duration::from_secs(self.delay_beside(new, is_aborted, set, basis, heeds_limit) as u64)
        })
    }

    fn delay_beside(&self, new: &str, is_aborted: bool, set: &ReplicaSet, basis: &Rollout, heeds_limit: bool) -> i32 {
        let stable = basis.status.stable_rs.as_str();
        let (after_update, after_abort, limit) = match (basis.spec.canary(), basis.spec.blue_green()) {
            // A canary that a third revision has replaced is only drained.
            (Some(it), _) if it.dynamic_stable_scale => (Some(0), it.abort_scale_down_delay_seconds.or(Some(0)), None),
            (Some(it), _) if new != stable => (Some(0), it.abort_scale_down_delay_seconds, None),
            (Some(it), _) => (it.scale_down_delay_seconds, None, it.scale_down_delay_revision_limit),
            (_, Some(it)) => {
                (it.scale_down_delay_seconds, it.abort_scale_down_delay_seconds, it.scale_down_delay_revision_limit)
            }
            _ => return 0,
        };
        let is_ahead = |it: &&std::sync::Arc<ReplicaSet>| {
            it.spec.replicas > 0
                && ![new, stable].contains(&it.hash())
                && it.metadata.revision() >= set.metadata.revision()
                && it.hash() != set.hash()
        };
        // A write that a webhook held was decided on the revisions that were waiting then.
        let ahead_then = self.referee.earlier_cache.as_ref().map_or(0, |it| it.replica_sets().filter(is_ahead).count());
        let ahead = self.cluster.replica_sets().filter(is_ahead).count().max(ahead_then);
        let is_over_limit = limit.is_some_and(|limit| ahead as i32 >= limit);
        let delay = match set.hash() {
            hash if hash == stable => Some(0),
            hash if hash == new && is_aborted => after_abort,
            hash if hash == new => Some(0),
            _ if heeds_limit && is_over_limit => Some(0),
            _ => after_update,
        };
        delay.unwrap_or(DEFAULT_DELAY_SECONDS)
    }
}

/// Whether the status still names the run or Experiment of a step that the user has skipped, or of a revision that has
/// since been numbered anew. Its failure aborts nothing.
fn names_obsolete_gate(status: &RolloutStatus, number: Option<i64>) -> bool {
    let canary = &status.canary;
    let experiment = Some(&canary.current_experiment).filter(|name| !name.is_empty());
    let [step, background] = [&canary.current_step_analysis_run_status, &canary.current_background_analysis_run_status]
        .map(|run| run.as_ref().map(|run| &run.name));
    let name = step.or(experiment).or(background).map_or("", String::as_str);
    name.split(['-', '.']).nth(2).is_some_and(|it| it.parse().ok() != number)
        || name.split(['-', '.']).nth(3).is_some_and(|step| step.parse().ok() != status.current_step_index)
}
