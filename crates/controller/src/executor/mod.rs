//! Carries out plans, one write at a time, for any kind of object.
//!
//! Each busy object has a task of its own, so one that waits for budget holds nothing that another needs. The permit
//! comes first and the decision last: a write is planned afresh from the caches in the instant before it is sent.

mod backlog;
mod events;
mod request;
mod writer;

use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use jiff::Timestamp;
use rollweir_budget::{self as budget, Cluster, Permit, Pool, Priority};
use rollweir_engine::plan::{Action, Effect, Lane, WriteError};
use rollweir_process::logs::object_span;
use tokio::time::Instant;
use tracing::Instrument;

pub use self::backlog::Backlog;
pub use self::events::{Events, Subject};
pub use self::writer::Writer;
use crate::cache::{Caches, Resource, WatchError};
use crate::key::Key;
use crate::metrics::{Driven, Metrics};
use crate::queue::{Claim, Queue, sleep_until};

/// How soon to look again at an object whose pass could not be run, or panicked.
const FAILED_PASS_RETRY: Duration = Duration::from_secs(5);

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
}

#[derive(Default)]
pub struct Pass {
    pub next: Option<NextWrite>,
    pub wake_at: Option<Timestamp>,
}

pub struct NextWrite {
    /// Its effect is an [`Effect::Write`].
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
}

/// A place in the pool's line, kept across passes while the priority stays the same.
type Reservation<'a> = (Priority, BoxFuture<'a, Permit>);

impl Executor {
    pub fn start(cluster: Cluster, pool: Pool, caches: Arc<Caches>, metrics: Metrics) -> Self {
        let (writer, backlog) = (Writer::new(cluster, caches), Backlog::new(pool));
        Self { events: Events::start(writer.clone(), backlog.clone(), metrics.clone()), writer, backlog, metrics }
    }

    /// Works on the queue's objects until it is dropped.
    pub async fn serve<D: Driver>(&self, queue: &Arc<Queue>, driver: &Arc<D>) {
        let mut workers = tokio::task::JoinSet::new();
        loop {
            tokio::select! {
                claim = queue.next() => {
                    let span = object_span(Resource::from(D::KIND).kind, claim.key().namespace(), claim.key().name());
                    workers.spawn(self.clone().work(claim, driver.clone()).instrument(span));
                    // Lets the worker start, so that a later and more urgent wake can overtake a long line.
                    tokio::task::yield_now().await;
                }
                Some(_) = workers.join_next() => {}
            }
        }
    }

    async fn work<D: Driver>(self, claim: Claim, driver: Arc<D>) {
        let due =
            AssertUnwindSafe(self.write_until_settled(&claim, &driver)).catch_unwind().await.unwrap_or_else(|_| {
                tracing::error!("a pass over this object has panicked");
                self.metrics.pass_failed(D::KIND, claim.key());
                Some(Instant::now() + FAILED_PASS_RETRY)
            });
        claim.rest_until(due);
    }

    async fn write_until_settled<D: Driver>(&self, claim: &Claim, driver: &Arc<D>) -> Option<Instant> {
        let key = claim.key();
        let mut permit: Option<Permit> = None;
        let mut reservation: Option<Reservation> = None;
        loop {
            let mut woken = pin!(claim.next_wake());
            let prepared = tokio::select! {
                biased;
                prepared = driver.prepare(key) => prepared,
                // A long list must not keep the object's news, such as an abort, waiting.
                () = &mut woken => continue,
            };
            if let Err(error) = prepared {
                tracing::warn!("{error}");
                self.metrics.pass_failed(D::KIND, key);
                return Some(Instant::now() + FAILED_PASS_RETRY);
            }
            let (began, now) = (Instant::now(), Timestamp::now());
            let Pass { next, wake_at } = driver.pass(key, now);
            let due = wake_at.map(|at| began + Duration::try_from(at.duration_since(now)).unwrap_or_default());
            let Some(next) = next else { return due };
            if let Some(permit) = permit.take().filter(|permit| !permit.time_left().is_zero()) {
                self.write(&**driver, key, next, permit).await;
                continue;
            }
            let priority = priority(next.action.lane, next.rank);
            drop(next);
            reservation.take_if(|(reserved, _)| *reserved != priority);
            let (_, granted) = reservation.get_or_insert_with(|| (priority, self.writer.reserve(priority).boxed()));
            permit = tokio::select! {
                biased;
                permit = granted => Some(permit),
                () = woken => None,
                () = sleep_until(due.filter(|due| *due > began)) => None,
            };
            reservation.take_if(|_| permit.is_some());
            driver.waited(key, began.elapsed());
        }
    }

    async fn write<D: Driver>(&self, driver: &D, key: &Key, next: NextWrite, permit: Permit) {
        let Effect::Write(write) = &next.action.effect else { return };
        driver.sending(key, &next.action);
        // Boxed, or every task that only waits would carry the space of an HTTP exchange.
        let outcome = self.writer.send(permit, write).boxed().await;
        match &outcome {
            Ok(()) => self.events.report(&next.subject, &next.action.events),
            Err(error @ (WriteError::Conflict | WriteError::AlreadyExists | WriteError::NotFound)) => {
                tracing::debug!("cannot {write}: {error}");
            }
            Err(error) => {
                tracing::warn!("cannot {write}: {error}");
                self.metrics.pass_failed(D::KIND, key);
            }
        }
        driver.finished(key, &next.action, outcome);
    }
}
