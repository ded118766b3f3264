//! Seeded property tests: simulated processes use a real pool on tokio's paused clock.

mod bound;
mod shares;

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use crate::{Lane, Mode, Needs, PluginBudget, Rate, Terms, negotiate, validate};

const PLUGIN_LANES: [Lane; 4] = [Lane::Recovery, Lane::Progress, Lane::Bulk, Lane::Housekeeping];

#[derive(Clone, Copy, Debug)]
struct Arrival {
    at: Instant,
    /// 0 is the controller.
    process: usize,
    lane: Lane,
    rank: u64,
}

/// What the API server has seen.
#[derive(Clone, Default)]
struct Server(Arc<Mutex<Vec<Arrival>>>);

impl Server {
    fn receive(&self, process: usize, priority: crate::Priority) {
        self.0.lock().push(Arrival { at: Instant::now(), process, lane: priority.lane, rank: priority.rank });
    }

    fn arrivals(&self, wanted: impl Fn(&Arrival) -> bool) -> Vec<Arrival> {
        self.0.lock().iter().copied().filter(wanted).collect()
    }

    /// The most by which any interval of t seconds exceeds `burst + qps × (t + slack)`.
    fn excess(&self, rate: Rate, slack: f64, wanted: impl Fn(&Arrival) -> bool) -> f64 {
        let arrivals = self.arrivals(wanted);
        let (mut debt, mut worst) = (0.0_f64, 0.0_f64);
        for (index, arrival) in arrivals.iter().enumerate() {
            let gap = arrival.at - arrivals[index.saturating_sub(1)].at;
            debt = (debt - gap.as_secs_f64() * rate.qps).max(0.0) + 1.0;
            worst = worst.max(debt);
        }
        worst - f64::from(rate.burst) - rate.qps * slack - 1e-6
    }
}

async fn seconds(seconds: f64) {
    sleep(Duration::from_secs_f64(seconds)).await;
}

/// The terms of up to three plugins under a random config that is valid.
fn any_terms(random: &mut Rng, total: Rate, modes: &[Mode]) -> Vec<Terms> {
    let needs = Needs { modes: modes.to_vec(), needed_qps: 1.0, wanted_qps: 0.0 };
    loop {
        let budgets: Vec<_> = (0..random.usize(1..=3)).map(|_| any_budget(random, total, modes)).collect();
        if validate(total, &budgets).is_ok() {
            return budgets.iter().map(|own| negotiate(total, &budgets, own, &needs).unwrap()).collect();
        }
    }
}

fn any_budget(random: &mut Rng, total: Rate, modes: &[Mode]) -> PluginBudget {
    PluginBudget {
        mode: random.choice(modes.iter().copied()),
        min_qps: random.bool().then(|| total.qps * (0.02 + random.f64() * 0.6)),
        max_qps: random.bool().then(|| total.qps * (0.05 + random.f64())),
        burst: random.bool().then(|| random.u32(1..=total.burst)),
        weight: random.bool().then(|| 0.1 + random.f64() * 10.0),
    }
}
