//! Decides, at the last moment, whether a write may start.

use std::sync::Arc;

use tokio::sync::watch;
use tokio::time::Instant;

/// Asked in the sender's task, once the permit is in hand. Reads and the lease's own requests pass without asking.
pub type WriteGate = Arc<dyn Fn() -> bool + Send + Sync>;

/// Until when the leader may write. `None` while it does not hold the lease.
pub type Validity = watch::Receiver<Option<Instant>>;

/// A gate that is open while the lease is valid.
pub fn lease_gate(validity: Validity) -> WriteGate {
    Arc::new(move || validity.borrow().is_some_and(|until| Instant::now() < until))
}
