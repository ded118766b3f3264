//! Rule B: pods go after their traffic, and within the availability allowance.

use std::time::Duration;

use rollweir_api::{IntOrString, ReplicaSet, Rollout, Round};

use super::{Before, pods_needed};
use crate::story::Style;
use crate::world::World;

const DRAIN_SECONDS: i32 = 5;

impl World {
    pub(super) fn judge_size(&mut self, name: &str, before: &Before, basis: &Rollout) {
        let named = |set: &&std::sync::Arc<ReplicaSet>| set.metadata.name == name;
        let earlier = before.replica_sets.iter().find(named);
        let from = earlier.map_or(0, |set| set.spec.replicas);
        let to = self.cluster.replica_sets().find(named).map_or(0, |set| set.spec.replicas);
        if matches!(self.story.style, Style::Plain | Style::PlainWithServices) {
            let total: i32 = self.cluster.replica_sets().map(|set| set.spec.replicas).sum();
            if to > from && total > basis.spec.replicas() + limits(basis).0 {
                self.fail("B", format!("{total} pods are more than maxSurge allows"));
            }
            // As with evictions, pods that have only just turned ready were not counted on.
            if self.controller.cache.replica_sets().find(named).is_some_and(|set| set.status.available_replicas > to) {
                self.judge_availability(before, basis, 0);
            }
        } else if let Some(earlier) = earlier.filter(|_| to < from && basis.spec.replicas() > 0) {
            self.judge_shrink(earlier, to, basis);
        }
    }

    fn judge_shrink(&mut self, set: &ReplicaSet, to: i32, basis: &Rollout) {
        let (canary, blue_green) = (basis.spec.canary(), basis.spec.blue_green());
        let of_canary = canary.map(|it| [it.scale_down_delay_seconds, it.abort_scale_down_delay_seconds]);
        let of_blue_green = blue_green.map(|it| [it.scale_down_delay_seconds, it.abort_scale_down_delay_seconds]);
        let delays = of_canary.or(of_blue_green).into_iter().flatten().flatten().filter(|seconds| *seconds > 0);
        let quiet_time = Duration::from_secs(delays.fold(DRAIN_SECONDS, i32::min) as u64);

        let carried = self.referee.carried.iter();
        let recent = carried.filter(|((hash, _), time)| hash == set.hash() && self.now < **time + quiet_time);
        let peak = recent.map(|((_, weight), _)| *weight).max().unwrap_or(0);
        if to < pods_needed(basis, basis.spec.replicas(), peak) {
            self.fail("B", format!("{} shrank to {to} with weight {peak}", set.metadata.name));
        }
        let has_limit = blue_green.is_some_and(|it| it.scale_down_delay_revision_limit.is_some());
        let is_old = self.cluster.revision(set.hash()).is_some() && !set.runs(&basis.spec.template);
        if to == 0 && is_old && !has_limit && set.scale_down_deadline().is_some_and(|deadline| self.now < deadline) {
            self.fail("B", format!("{} shrank before its deadline", set.metadata.name));
        }
    }

    pub(super) fn judge_eviction(&mut self, name: &str, before: &Before, basis: &Rollout) {
        // A pod that has only just turned ready was not counted on.
        if self.controller.cache.pods().any(|pod| pod.metadata.name == name && self.is_available(pod)) {
            // A restart may always take one pod, even where an update may take none.
            self.judge_availability(before, basis, 1);
        }
    }

    fn judge_availability(&mut self, before: &Before, basis: &Rollout, at_least: i32) {
        let available = self.total_available();
        let just_broken: i32 = self.cluster.replica_sets().map(|set| self.just_broken(set.hash())).sum();
        let floor = basis.spec.replicas() - limits(basis).1.max(at_least);
        if available < before.available && available + just_broken < floor {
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
