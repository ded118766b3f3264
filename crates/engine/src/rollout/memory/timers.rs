//! How long something has been so, as seen by consecutive passes.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use jiff::Timestamp;

#[derive(Clone, Debug, Default)]
pub struct Timers(Vec<Timer>);

#[derive(Clone, Debug)]
struct Timer {
    fact: u64,
    since: Timestamp,
    restated: bool,
}

impl Timers {
    /// When an unbroken run of passes first stated this fact.
    pub fn since(&mut self, fact: impl Hash, now: Timestamp) -> Timestamp {
        let mut hasher = DefaultHasher::new();
        fact.hash(&mut hasher);
        let fact = hasher.finish();
        if let Some(timer) = self.0.iter_mut().find(|timer| timer.fact == fact) {
            timer.restated = true;
            return timer.since;
        }
        self.0.push(Timer { fact, since: now, restated: true });
        now
    }

    /// Forgets the facts that this pass did not state.
    pub fn end_pass(&mut self) {
        self.0.retain_mut(|timer| std::mem::take(&mut timer.restated));
    }
}

/// Saturates, as a user may ask for any duration.
pub fn after(start: Timestamp, wait: Duration) -> Timestamp {
    start.checked_add(wait).unwrap_or(Timestamp::MAX)
}

/// The wait after this many failures in a row.
pub(super) fn back_off(failures: u32, limit: Duration) -> Duration {
    Duration::from_millis(125).saturating_mul(2u32.saturating_pow(failures)).min(limit)
}
