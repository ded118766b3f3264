//! Rule B: pods go after their traffic, and within the availability allowance.

use std::sync::Arc;
use std::time::Duration;

use rollweir_api::{IntOrString, Pod, ReplicaSet, Rollout, Round};

use super::Before;
use super::traffic::enough;
use crate::story::Style;
use crate::world::World;

const DRAIN: Duration = Duration::from_secs(5);
const RESTART_PATIENCE: Duration = Duration::from_secs(30);

impl World {
    pub(super) fn judge_size(&mut self, name: &str, before: &Before, basis: &Rollout) {
        let named = |set: &&Arc<ReplicaSet>| set.metadata.name == name;
        let earlier = before.replica_sets.iter().find(named);
        let from = earlier.map_or(0, |set| set.spec.replicas);
        let to = self.cluster.replica_sets().find(named).map_or(0, |set| set.spec.replicas);
        if matches!(self.story.style, Style::Plain | Style::PlainWithServices) {
            let total: i32 = self.cluster.replica_sets().map(|set| set.spec.replicas).sum();
            if to > from && total > basis.spec.replicas() + limits(basis).0 {
                self.fail("B", format!("{total} pods are more than maxSurge allows"));
            }
            // As with evictions, pods that have only just turned ready were not counted on.
            if self.known().replica_sets().find(named).is_some_and(|set| set.status.available_replicas > to) {
                self.judge_availability(before, basis, 0);
            }
        } else if let Some(earlier) = earlier.filter(|_| basis.spec.replicas() > 0) {
            self.judge_delay(earlier, basis);
            if to < from {
                self.judge_shrink(earlier, to, before, basis);
            }
        }
    }

    fn judge_shrink(&mut self, set: &ReplicaSet, to: i32, before: &Before, basis: &Rollout) {
        // A delay that is shorter than the drain time takes its place.
        let quiet_times =
            self.delays_of(set, basis, false).map(|delay| if delay.is_zero() { DRAIN } else { delay.min(DRAIN) });
        let quiet_time = quiet_times.into_iter().min().unwrap();
        let carried = self.referee.carried.iter();
        let recent = carried.filter(|((hash, _), time)| hash == set.hash() && self.now < **time + quiet_time);
        let present = before.backends.iter().flatten().filter(|backend| backend.hash == set.hash());
        let peak = recent.map(|((_, weight), _)| *weight).chain(present.map(|it| it.weight)).max().unwrap_or(0);
        let wanted = self.pods_wanted(basis, set.hash(), basis.spec.replicas(), peak);
        // While a webhook held this write, a weight may have risen on as few pods as a threshold allows.
        if to < if self.referee.lateness.is_zero() { wanted } else { enough(basis, wanted) } {
            self.fail("B", format!("{} shrank to {to} with weight {peak}", set.metadata.name));
        }
    }

    pub(super) fn judge_eviction(&mut self, name: &str, before: &Before, basis: &Rollout) {
        // A pod that has only just turned ready was not counted on.
        let counted_on = self.known().pods().find(|pod| pod.metadata.name == name && self.is_available(pod));
        if counted_on.is_some_and(|pod| !self.is_stables_own_spare(pod, basis)) {
            // A restart may always take one pod, even where an update may take none.
            self.judge_availability(before, basis, 1);
        }
    }

    /// Beside new pods that a restart has long waited for, the stable revision may lack one pod, but never its last.
    fn is_stables_own_spare(&self, pod: &Pod, basis: &Rollout) -> bool {
        let Some(stable) = self.cluster.revision(&basis.status.stable_rs) else { return false };
        let is_short =
            |set: &Arc<ReplicaSet>| set.hash() != stable.hash() && set.status.available_replicas < set.spec.replicas;
        pod.metadata.pod_template_hash() == Some(stable.hash())
            && self
                .referee
                .restarting_since
                .or(basis.spec.restart_at)
                .is_some_and(|time| time + RESTART_PATIENCE <= self.now)
            && self.known().replica_sets().any(is_short)
            && self.available(stable.hash()) + self.just_broken(stable.hash()) + 1 >= stable.spec.replicas
            && self.total_available() + self.all_just_broken() > 0
    }

    fn judge_availability(&mut self, before: &Before, basis: &Rollout, at_least: i32) {
        let available = self.total_available();
        let floor = basis.spec.replicas() - limits(basis).1.max(at_least);
        if available < before.available && available + self.all_just_broken() < floor {
            self.fail("B", format!("{available} pods are left where {floor} must be"));
        }
    }
}

/// `maxSurge` and `maxUnavailable`, in pods.
fn limits(basis: &Rollout) -> (i32, i32) {
    let pods = |limit: Option<&IntOrString>, round| {
        limit.unwrap_or(&"25%".into()).scaled(basis.spec.replicas(), round).unwrap()
    };
    let canary = basis.spec.canary();
    (
        pods(canary.and_then(|it| it.max_surge.as_ref()), Round::Up),
        pods(canary.and_then(|it| it.max_unavailable.as_ref()), Round::Down),
    )
}
