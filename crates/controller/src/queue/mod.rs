//! The work queue: one entry per object, woken by a change that matters or by a deadline, never by a sweep.

mod schedule;
mod turns;

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;

use self::schedule::Schedule;
pub use self::schedule::Urgency;
pub use self::turns::{Turn, Turns};
use crate::key::Key;
use crate::metrics::{QueueLoad, QueueMetrics};

pub struct Queue {
    state: Mutex<State>,
    stirred: Notify,
    metrics: QueueMetrics,
}

#[derive(Default)]
struct State {
    schedule: Schedule,
    workers: HashMap<Key, Worker>,
}

struct Worker {
    since: Instant,
    woken: Arc<Notify>,
}

impl Queue {
    pub fn new(metrics: &QueueMetrics) -> Arc<Self> {
        let queue = Arc::new(Self { state: Mutex::default(), stirred: Notify::new(), metrics: metrics.clone() });
        let observed = Arc::downgrade(&queue);
        metrics.read_load_with(move || observed.upgrade().map(|queue| queue.load()).unwrap_or_default());
        queue
    }

    /// Asks for a pass over the object. If its worker is waiting for budget, that wait is interrupted.
    pub fn wake(&self, key: &Key, urgency: Urgency) {
        let mut state = self.state.lock();
        state.schedule.wake(key, urgency, Instant::now());
        match state.workers.get(key) {
            Some(worker) => worker.woken.notify_waiters(),
            None => self.stirred.notify_one(),
        }
    }

    /// Waits for an object that is due. It is not handed out again until its item is dropped.
    pub async fn next(self: &Arc<Self>) -> WorkItem {
        loop {
            match self.try_next() {
                Ok(item) => return item,
                Err(due) => tokio::select! {
                    () = self.stirred.notified() => {}
                    () = sleep_until(due) => {}
                },
            }
        }
    }

    /// Fails with the time of the next deadline.
    fn try_next(self: &Arc<Self>) -> Result<WorkItem, Option<Instant>> {
        let (mut state, now) = (self.state.lock(), Instant::now());
        let (key, ready_since) = state.schedule.take(now).ok_or_else(|| state.schedule.next_due())?;
        self.metrics.taken(now - ready_since);
        let woken = Arc::new(Notify::new());
        state.workers.insert(key.clone(), Worker { since: now, woken: woken.clone() });
        Ok(WorkItem { queue: self.clone(), key, woken, due: None })
    }

    fn load(&self) -> QueueLoad {
        let state = self.state.lock();
        let ages = || state.workers.values().map(|worker| worker.since.elapsed());
        QueueLoad { depth: state.schedule.depth(), unfinished: ages().sum(), longest: ages().max().unwrap_or_default() }
    }
}

/// The right to work on one object.
pub struct WorkItem {
    queue: Arc<Queue>,
    key: Key,
    woken: Arc<Notify>,
    due: Option<Instant>,
}

impl WorkItem {
    pub fn key(&self) -> &Key {
        &self.key
    }

    /// Call before looking at the object. The future ends at the first wake after this call.
    pub fn next_wake(&self) -> impl Future<Output = ()> + '_ {
        let woken = self.woken.notified();
        self.queue.state.lock().schedule.acknowledge(&self.key);
        woken
    }

    /// Ends the work, to be taken up again at `due` or on a wake.
    pub fn rest_until(mut self, due: Option<Instant>) {
        self.due = due;
    }
}

impl Drop for WorkItem {
    fn drop(&mut self) {
        let mut state = self.queue.state.lock();
        state.workers.remove(&self.key);
        state.schedule.finish(&self.key, self.due, Instant::now());
        self.queue.stirred.notify_one();
    }
}

/// Sleeps for ever if nothing is due.
pub async fn sleep_until(due: Option<Instant>) {
    match due {
        Some(due) => tokio::time::sleep_until(due).await,
        None => std::future::pending().await,
    }
}
