//! Rule A: weight follows pods and settled selectors. Rule F: header and mirror rules are a set.

use std::time::Duration;

use rollweir_api::Rollout;

use super::{Backend, Before, pods_needed};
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
        for (index, (earlier, backend)) in before.backends.iter().zip(&backends).enumerate() {
            if earlier.hash != backend.hash {
                self.referee.moved[index] = Some(self.now);
            }
            // With no pods wanted there is no traffic to protect, and a route's first weights are not a shift.
            if self.referee.fewest_replicas_since(basis) == 0 || backend.hash.is_empty() {
                continue;
            }
            let is_unsettled = self.referee.moved[index].is_some_and(|moved| self.now < moved + SETTLE);
            if backend.weight > earlier.weight && is_unsettled {
                self.fail("A", format!("weight {} follows a selector that has just moved", backend.weight));
            }
            let weight = share(&backends, &backend.hash);
            if backend.weight > 0 && weight > share(&before.backends, &backend.hash) {
                self.judge_rise(&backend.hash, weight, earlier, basis);
            }
        }
        if self.story.style == Style::BlueGreen && before.backends[0].hash != backends[0].hash {
            self.judge_switch(&backends[0].hash, basis);
        }
    }

    fn judge_rise(&mut self, hash: &str, weight: i32, earlier: &Backend, basis: &Rollout) {
        let is_dynamic = basis.spec.canary().is_some_and(|canary| canary.dynamic_stable_scale);
        let has_failed = self.cluster.runs().any(|run| run.phase.is_bad())
            || self.cluster.experiments().any(|it| it.status.phase.is_bad());
        let is_abort = (basis.status.abort || has_failed) && hash == basis.status.stable_rs && !is_dynamic;
        // Any pod is better than a selector that leads to none, or to all revisions at once.
        let is_rescue = earlier.hash != hash
            && (self.available(&earlier.hash) == 0 || self.referee.broken_pods.iter().any(|it| it.0 == earlier.hash));
        let needed = if is_abort || is_rescue {
            1
        } else {
            pods_needed(basis, self.referee.fewest_replicas_since(basis), weight)
        };
        let available = self.available(hash) + self.just_broken(hash);
        if available < needed.max(1) {
            self.fail("A", format!("{hash} got weight {weight} with {available} of {needed} pods"));
        }
    }
}
