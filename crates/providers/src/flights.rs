//! Lets identical measurements that are due together share one request.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::OnceCell;
use tokio::time::Instant;

/// A request that left longer ago may describe the time before a later measurement's release changed.
const BOARDING: Duration = Duration::from_secs(1);

pub struct Flights<T>(Mutex<HashMap<u64, Weak<Flight<T>>>>);

pub struct Flight<T> {
    /// Whoever is first fills it. If they give up, the next in line does.
    pub answer: OnceCell<T>,
    left_at: Mutex<Option<Instant>>,
}

impl<T> Default for Flights<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Flights<T> {
    /// The flight, and whether it was there already. Without a `likeness` it is the caller's alone.
    pub fn join(&self, likeness: Option<u64>) -> (Arc<Flight<T>>, bool) {
        let mut all = self.0.lock();
        if let Some(flight) = likeness.and_then(|key| all.get(&key)?.upgrade()).filter(|flight| flight.is_boarding()) {
            return (flight, true);
        }
        let flight = Arc::new(Flight { answer: OnceCell::new(), left_at: Mutex::default() });
        if all.len() == all.capacity() {
            all.retain(|_, other| other.strong_count() > 0);
        }
        all.extend(likeness.map(|key| (key, Arc::downgrade(&flight))));
        (flight, false)
    }
}

impl<T> Flight<T> {
    /// The request is being sent, or with `false`, waits to be sent again.
    pub fn set_sent(&self, is_sent: bool) {
        *self.left_at.lock() = is_sent.then(Instant::now);
    }

    pub fn is_sent(&self) -> bool {
        self.left_at.lock().is_some()
    }

    fn is_boarding(&self) -> bool {
        self.left_at.lock().is_none_or(|left| left.elapsed() < BOARDING)
    }
}
