//! Permits, and the two places they come from: a pool in this process, or a relay to one in another.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::Instant;

use crate::ledger::{AccountId, Outcome};
use crate::{Lane, PERMIT_LIFETIME, Pool, Priority};

/// A source of permits.
#[derive(Clone)]
pub struct Meter(pub(crate) Source);

#[derive(Clone)]
pub(crate) enum Source {
    Pool(Pool, AccountId),
    Relay(Relay),
}

impl Meter {
    /// Joins the queue now, and resolves when it is this request's turn. Dropping the future leaves the queue.
    pub fn acquire(&self, priority: Priority) -> impl Future<Output = Permit> + Send + use<> {
        let (wake, woken) = oneshot::channel();
        let id = match &self.0 {
            Source::Pool(pool, account) => pool.ask(*account, priority, wake),
            Source::Relay(relay) => relay.ask(priority, wake),
        };
        let permit = Permit { source: self.0.clone(), id, priority, expires: Instant::now(), outcome: Outcome::Unused };
        permit.once_granted(woken)
    }

    /// Tells a pool in this process of a 429.
    pub(crate) fn throttled(&self, retry_after: Duration) {
        if let Source::Pool(pool, _) = &self.0 {
            pool.throttled(retry_after);
        }
    }
}

/// Leave to send one request, now. Hold it until the answer comes; dropped unspent, it goes back to the pool.
pub struct Permit {
    source: Source,
    id: u64,
    priority: Priority,
    expires: Instant,
    pub(crate) outcome: Outcome,
}

impl Permit {
    pub fn priority(&self) -> Priority {
        self.priority
    }

    /// How much longer a request may start on it.
    pub fn time_left(&self) -> Duration {
        self.expires.saturating_duration_since(Instant::now())
    }

    /// The lease's permits never expire: one request cannot bunch, and a busy process must still renew.
    pub(crate) fn has_expired(&self) -> bool {
        self.priority.lane != Lane::Lease && self.time_left().is_zero()
    }

    /// Records that a request is sent on it.
    pub fn spend(&mut self) {
        self.outcome = Outcome::Sent;
    }

    async fn once_granted(mut self, woken: oneshot::Receiver<Instant>) -> Self {
        match woken.await {
            Ok(expires) => self.expires = expires,
            // The source drops the sender only when this very permit is dropped.
            Err(_) => std::future::pending().await,
        }
        self
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        match &self.source {
            Source::Pool(pool, _) => pool.close(self.id, self.outcome),
            Source::Relay(relay) => relay.close(self.id, self.outcome),
        }
    }
}

/// What a [`Relay`] has to tell the process that keeps the pool.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RelayMessage {
    Ask { id: u64, priority: Priority },
    Done { id: u64, unused: bool },
}

/// A pooled plugin's line to the controller's pool.
#[derive(Clone)]
pub struct Relay(Arc<RelayState>);

struct RelayState {
    send: Box<dyn Fn(RelayMessage) + Send + Sync>,
    last_id: AtomicU64,
    waiters: Mutex<HashMap<u64, oneshot::Sender<Instant>>>,
}

impl Relay {
    pub fn new(send: impl Fn(RelayMessage) + Send + Sync + 'static) -> Self {
        Self(Arc::new(RelayState { send: Box::new(send), last_id: AtomicU64::new(0), waiters: Mutex::default() }))
    }

    pub fn meter(&self) -> Meter {
        Meter(Source::Relay(self.clone()))
    }

    /// Passes on the pool's answer to [`RelayMessage::Ask`].
    pub fn granted(&self, id: u64, time_left: Duration) {
        if let Some(waiter) = self.0.waiters.lock().remove(&id) {
            // A waiter that has just given up is about to say so.
            let _ = waiter.send(Instant::now() + time_left.min(PERMIT_LIFETIME));
        }
    }

    fn ask(&self, priority: Priority, wake: oneshot::Sender<Instant>) -> u64 {
        let id = self.0.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        self.0.waiters.lock().insert(id, wake);
        (self.0.send)(RelayMessage::Ask { id, priority });
        id
    }

    fn close(&self, id: u64, outcome: Outcome) {
        self.0.waiters.lock().remove(&id);
        (self.0.send)(RelayMessage::Done { id, unused: outcome == Outcome::Unused });
    }
}
