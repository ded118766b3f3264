//! Rule A: weight follows pods and settled selectors. Rule F: header and mirror rules are a set.

use std::time::Duration;

use rollweir_api::{Rollout, ThresholdUnit};

use super::{Backend, Before};
use crate::router::rule_names;
use crate::story::Style;
use crate::world::World;

const SETTLE: Duration = Duration::from_secs(1);

fn share(backends: &[Backend], hash: &str) -> i32 {
    backends.iter().filter(|backend| backend.hash == hash).map(|backend| backend.weight).sum()
}

impl World {
    pub fn judge_traffic(&mut self, before: &Before, basis: &Rollout) {
        let backends = self.backends(&self.router.written);
        let names = rule_names(&self.router.written);
        if names.windows(2).any(|pair| pair[0] == pair[1]) {
            self.fail("F", format!("a rule is doubled: {names:?}"));
        }
        let earlier_backends = &before.backends[usize::from(self.router.is_second)];
        self.judge_experiments();
        for (index, (earlier, backend)) in earlier_backends.iter().zip(&backends).enumerate() {
            if earlier.hash != backend.hash {
                self.router.moved[index] = Some(self.now);
            }
            // With no pods wanted there is no traffic to protect, and a route's first weights are not a shift.
            if self.referee.fewest_replicas_since(basis) == 0 || backend.hash.is_empty() {
                continue;
            }
            let stored = basis.status.canary.weights.as_ref();
            let is_stored = stored.is_some_and(|it| {
                [it.canary.weight, self.router.written.total_weight as i32 - it.canary.weight].contains(&backend.weight)
            });
            if self.router.may_get_stale_weight && is_stored {
                continue;
            }
            let is_first = earlier_backends.iter().all(|backend| backend.weight == 0);
            let is_unsettled = !is_first && self.router.moved[index].is_some_and(|moved| self.now < moved + SETTLE);
            if backend.weight > earlier.weight && is_unsettled {
                self.fail("A", format!("weight {} follows a selector that has just moved", backend.weight));
            }
            let weight = share(&backends, &backend.hash);
            let has_gained = backend.weight > earlier.weight || (backend.weight > 0 && backend.hash != earlier.hash);
            if has_gained && weight > share(earlier_backends, &backend.hash) {
                self.judge_rise(&backend.hash, weight, earlier, basis);
            }
        }
        if self.story.style == Style::BlueGreen && earlier_backends[0].hash != backends[0].hash {
            self.judge_switch(&backends[0].hash, basis);
        }
    }

    fn judge_experiments(&mut self) {
        for backend in self.router.written.additional.clone() {
            if self.cluster.services().all(|service| service.metadata.name != backend.service) {
                self.fail("A", format!("{} got weight, and does not exist", backend.service));
            }
            self.referee.served.insert(backend.service);
        }
    }

    fn judge_rise(&mut self, hash: &str, weight: i32, earlier: &Backend, basis: &Rollout) {
        let is_dynamic = basis.spec.canary().is_some_and(|canary| canary.dynamic_stable_scale);
        let is_abort = self.is_aborting(basis) && hash == basis.status.stable_rs && !is_dynamic;
        // Any pod is better than a selector that leads to none, or to all revisions at once.
        let looked_empty = self.known().revision(&earlier.hash).is_some_and(|set| set.status.available_replicas == 0);
        let is_empty = looked_empty || self.available(&earlier.hash) == 0 || self.just_broken(&earlier.hash) > 0;
        let is_rescue = earlier.hash != hash && is_empty;
        let needed = if is_abort || is_rescue {
            1
        } else {
            // A call to a slow router can also outlive its step, and land in one with a `setCanaryScale`.
            let later = Rollout { status: self.cluster.rollout().status.clone(), ..basis.clone() };
            let wanted = |rollout| self.pods_wanted(rollout, hash, self.referee.fewest_replicas_since(basis), weight);
            enough(basis, wanted(basis).min(wanted(&later)))
        };
        let available = self.available(hash) + self.just_broken(hash);
        if available < needed.max(1) {
            self.fail("A", format!("{hash} got weight {weight} with {available} of {needed} pods"));
        }
    }
}

/// How many of the pods that are wanted must be available.
pub fn enough(basis: &Rollout, wanted: i32) -> i32 {
    match basis.spec.canary().and_then(|canary| canary.replica_progress_threshold.as_ref()) {
        Some(threshold) if threshold.unit == ThresholdUnit::Percent => (wanted * threshold.value + 99) / 100,
        Some(threshold) => wanted.min(threshold.value),
        None => wanted,
    }
}
