//! Requests that go on in the background while a test acts.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::task::JoinHandle;
use tokio::time::MissedTickBehavior;

use crate::{Gateway, Tally};

const PERIOD: Duration = Duration::from_millis(20);

/// Up to 50 requests a second, until this is dropped.
pub struct SteadyTraffic {
    tally: Arc<Mutex<Tally>>,
    sender: JoinHandle<()>,
}

impl Gateway {
    /// Call `until_share` first: a new route answers 404 until Traefik has loaded it.
    pub fn steady(&self) -> SteadyTraffic {
        let tally = Arc::new(Mutex::new(Tally::default()));
        let (gateway, shared) = (self.clone(), tally.clone());
        let sender = tokio::spawn(async move {
            let mut ticks = tokio::time::interval(PERIOD);
            ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
            loop {
                ticks.tick().await;
                let answer = gateway.get().await;
                shared.lock().add(answer);
            }
        });
        SteadyTraffic { tally, sender }
    }
}

impl SteadyTraffic {
    /// The answers since the start or the last call.
    pub fn take(&self) -> Tally {
        std::mem::take(&mut self.tally.lock())
    }

    /// Like `take`, but fails the test unless there were requests and all succeeded.
    #[track_caller]
    pub fn assert_none_failed(&self, during: &str) -> Tally {
        let tally = self.take();
        let (failed, total, first) = (tally.failures.len(), tally.total(), tally.failures.first());
        assert!(total > 0 && failed == 0, "{failed} of {total} requests failed during {during}; the first: {first:?}");
        tally
    }
}

impl Drop for SteadyTraffic {
    fn drop(&mut self) {
        self.sender.abort();
    }
}
