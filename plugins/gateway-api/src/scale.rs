//! Fits a `maxTrafficWeight` above Gateway API's greatest weight into it, keeping the shares.

use rollweir_plugin_sdk::routes::{Seen, Wanted};

use crate::limits::MAX_WEIGHT;

/// What each weight is divided by: 1 for any usual total.
pub struct Scale(u32);

impl Scale {
    pub fn of(wanted: &Wanted) -> Self {
        let backends = [&wanted.stable, &wanted.canary].into_iter().chain(&wanted.additional);
        let total = backends.fold(0, |sum: u32, backend| sum.saturating_add(backend.weight));
        Self(total.div_ceil(MAX_WEIGHT).max(1))
    }

    /// A weight above zero stays so.
    pub fn down(&self, weight: u32) -> u32 {
        weight.div_ceil(self.0)
    }

    /// Reports a route's weights in the Rollout's terms.
    pub fn up(&self, seen: &mut Seen, wanted: &Wanted) {
        let Some(weights) = &mut seen.weights else { return };
        for (weight, backend) in [(&mut weights.stable, &wanted.stable), (&mut weights.canary, &wanted.canary)] {
            *weight = if *weight == self.down(backend.weight) { backend.weight } else { weight.saturating_mul(self.0) };
        }
    }
}
