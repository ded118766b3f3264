//! Feeds the release gates from the cache and the passes, and wakes the Rollouts whose clearance changes.

mod metrics;
mod record;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use rollweir_api::Rollout;
use rollweir_engine::rollout::{Clearance, Mark};
use rollweir_releases::orders::Orders;
use rollweir_releases::report::Report;
use rollweir_releases::{Gatekeeper, Id, Rules};
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep, timeout};

pub use self::metrics::Series;
pub use self::record::Record;
use crate::cache::{Change, Store};
use crate::config::Settings;
use crate::key::Key;
use crate::queue::{Queue, Urgency};

/// Changes that come this close together are decided together, so that priorities count among them.
const BATCH: Duration = Duration::from_millis(50);
/// The wall clock, which windows go by, may be set while we sleep.
const LONGEST_SLEEP: Duration = Duration::from_secs(60);
const RETRY: Duration = Duration::from_secs(5);

pub struct Releases {
    keeper: Mutex<Gatekeeper>,
    in_force: Mutex<(Rules, Orders)>,
    record: Record,
    rollouts: Arc<Store<Rollout>>,
    settings: watch::Receiver<Arc<Settings>>,
    /// Set once the Lease says that someone has frozen releases, now or before.
    pub is_called_for: watch::Sender<bool>,
    queue: OnceLock<Arc<Queue>>,
    is_due: Notify,
    has_halted: Notify,
}

impl Releases {
    pub fn new(record: Record, rollouts: Arc<Store<Rollout>>, settings: watch::Receiver<Arc<Settings>>) -> Arc<Self> {
        Arc::new(Self {
            keeper: Mutex::default(),
            in_force: Mutex::default(),
            record,
            rollouts,
            settings,
            is_called_for: watch::Sender::new(false),
            queue: OnceLock::new(),
            is_due: Notify::new(),
            has_halted: Notify::new(),
        })
    }

    /// Takes in the whole fleet. No pass may run before this has returned.
    pub async fn start(self: &Arc<Self>, queue: Arc<Queue>) {
        while self.needs_record() && self.record.open().await.is_err_and(|error| error.is_passing()) {
            sleep(RETRY / 10).await;
        }
        let this = Arc::downgrade(self);
        self.rollouts.subscribe(move |change| this.upgrade().into_iter().for_each(|this| this.see(change)));
        self.configure();
        self.review();
        let _ = self.queue.set(queue);
    }

    /// Never returns.
    pub async fn follow(&self) {
        tokio::join!(self.keep_deciding(), self.follow_rules(), self.store_brakes());
    }

    /// None where no gate applies.
    pub fn clearance(&self, rollout: &Rollout, now: Timestamp) -> Option<Clearance> {
        // A window closes on the second, however late its timer is.
        if self.keeper.lock().next_change().is_some_and(|time| time <= now) {
            self.decide();
            self.is_due.notify_one();
        }
        self.keeper.lock().clearance(rollout, now)
    }

    pub fn hear(&self, rollout: &Rollout, asks: Option<Mark>, now: Timestamp) {
        if self.keeper.lock().hear(rollout, asks, now) {
            self.is_due.notify_one();
        }
    }

    pub fn report(&self) -> Report {
        Report { problem: self.record.problem(), ..self.keeper.lock().report(Timestamp::now()) }
    }

    fn see(&self, change: &Change<Rollout>) {
        let id = || Id { namespace: change.key.namespace().to_owned(), name: change.key.name().to_owned() };
        let is_news = match &change.new {
            Some(rollout) => self.keeper.lock().see(rollout, Timestamp::now()),
            None => self.keeper.lock().forget(&id()),
        };
        if is_news {
            self.is_due.notify_one();
        }
    }

    fn decide(&self) {
        let mut keeper = self.keeper.lock();
        let changed = keeper.decide(Timestamp::now());
        if !keeper.unstored_brakes().is_empty() {
            self.has_halted.notify_one();
        }
        drop(keeper);
        self.wake(changed.iter().map(|id| Key::new(&id.namespace, &id.name)), Urgency::Normal);
    }

    fn wake(&self, keys: impl Iterator<Item = Key>, urgency: Urgency) {
        if let Some(queue) = self.queue.get() {
            keys.for_each(|key| queue.wake(&key, urgency));
        }
    }

    async fn keep_deciding(&self) {
        let mut took = Duration::ZERO;
        loop {
            let next = self.keeper.lock().next_change();
            let wait = next.map(|time| Timestamp::now().duration_until(time).try_into().unwrap_or(Duration::ZERO));
            let _ = timeout(wait.map_or(Duration::MAX, |wait| wait.min(LONGEST_SLEEP)), self.is_due.notified()).await;
            // However long the line, deciding takes no more than a tenth of the time.
            sleep(BATCH.max(took * 10)).await;
            let began = Instant::now();
            self.decide();
            took = began.elapsed();
        }
    }

    fn needs_record(&self) -> bool {
        self.settings.borrow().releases.is_some() || *self.is_called_for.borrow()
    }

    /// Says whether the rules or the orders have changed.
    fn configure(&self) -> bool {
        let wanted = (self.settings.borrow().releases.clone().unwrap_or_default(), self.record.orders());
        let is_news = std::mem::replace(&mut *self.in_force.lock(), wanted.clone()) != wanted;
        if is_news {
            self.keeper.lock().configure(wanted.0, wanted.1, Timestamp::now());
        }
        is_news
    }

    fn review(&self) {
        let now = Timestamp::now();
        self.rollouts.all().iter().for_each(|rollout| _ = self.keeper.lock().see(rollout, now));
        self.decide();
        self.is_due.notify_one();
    }

    async fn follow_rules(&self) {
        let (mut settings, mut is_called_for) = (self.settings.clone(), self.is_called_for.subscribe());
        loop {
            let has_failed = self.needs_record() && self.record.open().await.is_err();
            if self.configure() {
                self.review();
                // Those that no gate covers any more are unknown to the keeper by now.
                self.wake(self.rollouts.keys().into_iter(), Urgency::Low);
            }
            tokio::select! {
                Ok(()) = settings.changed() => {}
                Ok(()) = is_called_for.changed() => {}
                () = self.record.changed() => {}
                () = sleep(RETRY), if has_failed => {}
            }
        }
    }

    async fn store_brakes(&self) {
        loop {
            self.has_halted.notified().await;
            let brakes = self.keeper.lock().unstored_brakes().clone();
            for (limit, brake) in &brakes {
                let aborted = brake.aborted.join(", ");
                tracing::warn!(limit, aborted, "no further update starts until `kubectl rollweir resume {limit}`");
                self.record.store(limit, brake).await;
            }
            if !brakes.is_empty() {
                sleep(RETRY).await;
                self.has_halted.notify_one();
            }
        }
    }
}
