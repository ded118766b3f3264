//! Decides, at the last moment, whether a write may start, and for how long the server may work on it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use http::Uri;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use super::seats::Place;

/// Beyond this many slow places, all are forgotten and found again.
const MAX_SLOW_PLACES: usize = 1024;

/// Asked in the sender's task, once the permit is in hand. Reads and the lease's own requests pass without asking.
pub type WriteGate = Arc<dyn Gate>;

pub trait Gate: Send + Sync {
    /// How much longer it is sure to be open. Zero when it is shut.
    fn time_left(&self) -> Duration;
}

/// A gate that is open or shut, with no end in sight.
impl<F: Fn() -> bool + Send + Sync> Gate for F {
    fn time_left(&self) -> Duration {
        if self() { Duration::MAX } else { Duration::ZERO }
    }
}

/// Until when the leader may write. `None` while it does not hold the lease.
pub type Validity = watch::Receiver<Option<Instant>>;

/// A gate that is open while the lease is valid.
pub fn lease_gate(validity: Validity) -> WriteGate {
    Arc::new(LeaseGate(validity))
}

struct LeaseGate(Validity);

impl Gate for LeaseGate {
    fn time_left(&self) -> Duration {
        self.0.borrow().map_or(Duration::ZERO, |until| until.saturating_duration_since(Instant::now()))
    }
}

/// Resolves once the gate has shut. A lease that is renewed keeps it open.
pub(super) async fn until_shut(gate: &dyn Gate) {
    while !gate.time_left().is_zero() {
        sleep(gate.time_left()).await;
    }
}

/// Tells the server to drop the request after this long, even if we are gone by then.
pub(super) fn with_timeout(uri: &Uri, timeout: Duration) -> Uri {
    let separator = if uri.query().is_some() { '&' } else { '?' };
    let uri = format!("{uri}{separator}timeout={}ms", timeout.as_millis().max(1));
    uri.parse().expect("a URI with one more parameter")
}

/// Where the last write needed more time than the lease had left, as behind a webhook that is down and ignored after
/// 10 s. The next write there is sent without a timeout, or none would ever land.
#[derive(Default)]
pub(super) struct SlowPlaces(Mutex<HashSet<Place>>);

impl SlowPlaces {
    pub fn contains(&self, place: Place) -> bool {
        self.0.lock().contains(&place)
    }

    pub fn note(&self, place: Place, is_slow: bool) {
        let mut places = self.0.lock();
        if places.len() >= MAX_SLOW_PLACES {
            places.clear();
        }
        if is_slow {
            places.insert(place);
        } else {
            places.remove(&place);
        }
    }
}
