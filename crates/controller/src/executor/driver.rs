//! What the executor asks of the code that drives one kind of object.

use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use jiff::Timestamp;
use rollweir_budget::{self as budget, Priority};
use rollweir_engine::plan::{Action, Lane, Write, WriteError};

use super::events::Subject;
use super::objects::Edition;
use crate::cache::WatchError;
use crate::key::Key;
use crate::metrics::Driven;

/// A write that has been sent.
pub type Outcome = BoxFuture<'static, Result<(), WriteError>>;

/// Connects one kind of object to its engine.
pub trait Driver: Send + Sync + 'static {
    const KIND: Driven;

    /// Opens the caches that the next pass over this object needs. Without them no pass is run.
    fn prepare(&self, key: &Key) -> impl Future<Output = Result<(), WatchError>> + Send;

    /// Plans from the caches and starts whatever runs in the background. It never waits. Passes over live objects
    /// are the driver's to count in the metrics.
    fn pass(self: &Arc<Self>, key: &Key, now: Timestamp) -> PassResult;

    /// The object's next write has spent this much more time waiting for budget.
    fn waited(&self, _key: &Key, _time: Duration) {}

    fn sending(&self, _key: &Key, _action: &Action) {}

    /// What goes along with a write that is about to be sent.
    fn rider(&self, _key: &Key, _action: &Action) -> Option<Rider> {
        None
    }

    /// The caches already show the outcome.
    fn finished(&self, key: &Key, action: &Action, outcome: Result<(), WriteError>);

    /// A write for this edition of the object is slow to be answered. The next pass runs when this returns.
    fn overdue(
        self: &Arc<Self>,
        key: &Key,
        action: Arc<Action>,
        _edition: Option<Edition>,
        outcome: Outcome,
    ) -> impl Future<Output = ()> + Send {
        async move { self.finished(key, &action, outcome.await) }
    }
}

pub struct Rider {
    /// Is sent in place of the action's own.
    pub write: Option<Write>,
    /// Is dropped if the write fails or is given up.
    pub on_success: Box<dyn FnOnce() + Send>,
}

#[derive(Default)]
pub struct PassResult {
    pub next: Option<NextWrite>,
    pub wake_at: Option<Timestamp>,
}

pub struct NextWrite {
    /// Its effect is a single write.
    pub action: Action,
    /// The order within the lane, lowest first.
    pub rank: u64,
    /// Whom the action's events are about.
    pub subject: Subject,
}

/// The pool's view of a lane of the engine.
pub fn priority(lane: Lane, rank: u64) -> Priority {
    match lane {
        Lane::Recovery => Priority { lane: budget::Lane::Recovery, rank },
        Lane::Measurement => Priority { lane: budget::Lane::Progress, rank: 0 },
        Lane::Progress => Priority { lane: budget::Lane::Progress, rank },
        Lane::Bulk => Priority { lane: budget::Lane::Bulk, rank },
        Lane::Housekeeping => Priority { lane: budget::Lane::Housekeeping, rank },
    }
}
