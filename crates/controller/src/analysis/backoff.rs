//! Spaces out the tries after a request has failed.

use jiff::{SignedDuration, Timestamp};
use rollweir_engine::plan::{Plan, WriteError};

use crate::executor::{NextWrite, Pass, Subject};

const FIRST_DELAY: SignedDuration = SignedDuration::from_millis(100);
const LONGEST_DELAY: SignedDuration = SignedDuration::from_secs(10);

#[derive(Default)]
pub struct Backoff {
    delay: SignedDuration,
    until: Option<Timestamp>,
}

impl Backoff {
    pub fn record(&mut self, outcome: &Result<(), WriteError>, now: Timestamp) {
        match outcome {
            Ok(()) => *self = Self::default(),
            // The executor has already waited for the newer object.
            Err(WriteError::Conflict) => {}
            Err(_) => self.until = now.checked_add(self.next_delay()).ok(),
        }
    }

    pub fn next_delay(&mut self) -> SignedDuration {
        self.delay = (self.delay * 2).clamp(FIRST_DELAY, LONGEST_DELAY);
        self.delay
    }

    /// The plan's first write, if its time has come.
    pub fn pass(&self, plan: Plan, subject: Subject, now: Timestamp) -> Pass {
        let held_until = self.until.filter(|until| now < *until && !plan.actions.is_empty());
        let action = plan.actions.into_iter().next().filter(|_| held_until.is_none());
        Pass {
            next: action.map(|action| NextWrite { action, rank: 0, subject }),
            wake_at: plan.wake_at.into_iter().chain(held_until).min(),
        }
    }
}

/// An unwell API server says nothing about a release, and a creation without an answer may have happened. So a
/// measurement repeats such a request rather than count an error.
pub async fn until_answered<T, F>(request: impl Fn() -> F) -> Result<T, WriteError>
where
    F: Future<Output = Result<T, WriteError>>,
{
    let mut backoff = Backoff::default();
    loop {
        match request().await {
            Err(WriteError::Unavailable(_)) => tokio::time::sleep(backoff.next_delay().unsigned_abs()).await,
            answer => return answer,
        }
    }
}
