//! Carries out plans, one write at a time, for any kind of object.
//!
//! Each busy object has a task of its own, so one that waits for budget holds nothing that another needs. The permit
//! comes first and the decision last: a write is planned afresh from the caches in the instant before it is sent.

mod backlog;
mod conduct;
mod cpu;
mod events;
mod objects;
mod request;
mod worker;
mod writer;

use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use jiff::Timestamp;
use rollweir_budget::{self as budget, Cluster, Pool, Priority};
use rollweir_engine::plan::{Action, Lane, WriteError};
use rollweir_process::logs::object_span;
use tracing::Instrument;

pub use self::backlog::Backlog;
pub use self::events::{Events, Subject};
pub use self::objects::Edition;
use self::worker::Worker;
pub use self::writer::Writer;
use crate::cache::{Caches, Resource, WatchError};
use crate::key::Key;
use crate::metrics::{Driven, Metrics};
use crate::queue::Queue;

/// A write that has been sent.
pub type Outcome = BoxFuture<'static, Result<(), WriteError>>;

/// Connects one kind of object to its engine.
pub trait Driver: Send + Sync + 'static {
    const KIND: Driven;

    /// Opens the caches that the next pass over this object needs. Without them no pass is run.
    fn prepare(&self, key: &Key) -> impl Future<Output = Result<(), WatchError>> + Send;

    /// Plans from the caches and starts whatever runs in the background. It never waits. Passes over live objects
    /// are the driver's to count in the metrics.
    fn pass(self: &Arc<Self>, key: &Key, now: Timestamp) -> Pass;

    /// The object's next write has spent this much more time waiting for budget.
    fn waited(&self, _key: &Key, _time: Duration) {}

    fn sending(&self, _key: &Key, _action: &Action) {}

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

#[derive(Default)]
pub struct Pass {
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

#[derive(Clone)]
pub struct Executor {
    pub writer: Writer,
    pub events: Events,
    pub backlog: Backlog,
    pub metrics: Metrics,
    caches: Arc<Caches>,
    /// The CPU time that one pass may take.
    pass_limit: Duration,
}

impl Executor {
    pub fn start(cluster: Cluster, pool: Pool, caches: Arc<Caches>, metrics: Metrics, pass_limit: Duration) -> Self {
        let (writer, backlog) = (Writer::new(cluster, caches.clone()), Backlog::new(pool));
        let events = Events::start(writer.clone(), backlog.clone(), metrics.clone());
        Self { writer, events, backlog, metrics, caches, pass_limit }
    }

    /// Works on the queue's objects until it is dropped.
    pub async fn serve<D: Driver>(&self, queue: &Arc<Queue>, driver: &Arc<D>) {
        let (mut workers, conduct) = (tokio::task::JoinSet::new(), Arc::default());
        loop {
            tokio::select! {
                claim = queue.next() => {
                    let span = object_span(Resource::from(D::KIND).kind, claim.key().namespace(), claim.key().name());
                    let worker = Worker { executor: self.clone(), driver: driver.clone(), conduct: Arc::clone(&conduct), claim };
                    workers.spawn(worker.run().instrument(span));
                    // Lets the worker start, so that a later and more urgent wake can overtake a long line.
                    tokio::task::yield_now().await;
                }
                Some(_) = workers.join_next() => {}
            }
        }
    }
}
