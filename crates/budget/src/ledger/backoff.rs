//! The pool's answer to a 429: pause, resume at half the rate without a burst, and climb back.

use super::Seconds;

/// A longer `Retry-After` is cut to this, so that one answer cannot stop every Rollout for an hour.
const LONGEST_PAUSE: Seconds = 60.0;

/// How long the climb from nothing to the full rate takes.
const CLIMB: Seconds = 10.0;

/// Halving stops at this share of the full rate.
const LEAST_SHARE: f64 = 0.05;

#[derive(Debug)]
pub(super) struct Backoff {
    resumes: Seconds,
    share_on_resuming: f64,
    next_request: Seconds,
}

impl Backoff {
    pub fn none() -> Self {
        Self { resumes: 0.0, share_on_resuming: 1.0, next_request: 0.0 }
    }

    pub fn throttled(&mut self, retry_after: Seconds, now: Seconds) {
        // The requests that were already on their way are refused together, and count as one signal.
        if now >= self.resumes {
            self.share_on_resuming = (self.share(now) / 2.0).max(LEAST_SHARE);
        }
        self.resumes = self.resumes.max(now + retry_after.min(LONGEST_PAUSE));
        self.next_request = self.next_request.max(self.resumes);
    }

    /// The share of the full rate that is in force.
    pub fn share(&self, now: Seconds) -> f64 {
        (self.share_on_resuming + (now - self.resumes).max(0.0) / CLIMB).min(1.0)
    }

    pub fn ready_at(&self) -> Seconds {
        self.next_request
    }

    pub fn take(&mut self, full_qps: f64, now: Seconds) {
        let share = self.share(now);
        if share < 1.0 {
            self.next_request = now + (1.0 / (share * full_qps)).min(CLIMB);
        }
    }
}
