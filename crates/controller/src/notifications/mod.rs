//! Joins notifications to the caches and to the Rollouts' writes. What to send is `rollweir-notify`'s to decide.
//!
//! A Rollout that anyone subscribes to has a desk. Its events and changes wait there in order, are turned into letters
//! off the controller's thread, and go to the courier. What has been told is stored by the Rollout's own worker.

mod configs;
mod desk;
mod intake;
mod metrics;
mod post;
mod riders;
mod scene;

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::{Mutex, RwLock};
use rollweir_api::admin::Delivery;
use rollweir_budget::WriteGate;
use rollweir_notify::{Clients, Courier};
use tokio::sync::{Semaphore, watch};

pub use self::configs::ConfigSources;
use self::configs::Configs;
use self::desk::Desk;
use self::metrics::{Drops, Series};
pub use self::riders::is_record;
use crate::cache::Caches;
use crate::config::Settings;
use crate::executor::Executor;
use crate::key::Key;
use crate::queue::{Queue, Urgency};

/// At shutdown: for the queues to empty, and then for the last answers and their records.
const FINISH_TIME: Duration = Duration::from_secs(2);
const MAX_DELIVERIES: usize = 1000;
const POLL: Duration = Duration::from_millis(10);

pub struct Notifier {
    sources: ConfigSources,
    caches: Arc<Caches>,
    executor: Executor,
    settings: watch::Receiver<Arc<Settings>>,
    configs: RwLock<Configs>,
    desks: Mutex<HashMap<Key, Arc<Desk>>>,
    courier: Arc<Courier>,
    rollout_queue: OnceLock<Arc<Queue>>,
    /// A thread for the central config's templates and one for all tenants', which so cannot delay them.
    threads: [Semaphore; 2],
    drops: Drops,
    /// The last [`MAX_DELIVERIES`].
    deliveries: Mutex<VecDeque<Delivery>>,
}

impl Notifier {
    /// Does nothing until it is started.
    pub fn new(
        sources: ConfigSources,
        caches: Arc<Caches>,
        executor: Executor,
        settings: watch::Receiver<Arc<Settings>>,
        lease_gate: WriteGate,
    ) -> Arc<Self> {
        let notifier = Arc::new(Self {
            sources,
            caches,
            executor,
            settings,
            configs: RwLock::default(),
            desks: Mutex::default(),
            courier: Courier::new(Clients::from_env(), Arc::new(move || !lease_gate.time_left().is_zero())),
            rollout_queue: OnceLock::new(),
            threads: [Semaphore::new(1), Semaphore::new(1)],
            drops: Drops::default(),
            deliveries: Mutex::default(),
        });
        notifier.executor.metrics.collect(Series(Arc::downgrade(&notifier)));
        notifier
    }

    pub fn deliveries(&self) -> Vec<Delivery> {
        self.deliveries.lock().iter().cloned().collect()
    }

    fn note_delivery(&self, delivery: Delivery) {
        let mut deliveries = self.deliveries.lock();
        if deliveries.len() == MAX_DELIVERIES {
            deliveries.pop_front();
        }
        deliveries.push_back(delivery);
    }

    /// Lets what is on its way arrive and be recorded, so that the next leader repeats none of it.
    pub async fn finish(&self) {
        let is_composing = || self.all_desks().iter().any(|desk| desk.state.lock().is_working);
        until(FINISH_TIME, || !self.courier.is_busy() && !is_composing()).await;
        self.stop();
        let is_saved = || self.all_desks().iter().all(|desk| desk.state.lock().ledger.is_saved());
        until(FINISH_TIME, || !self.courier.is_busy() && is_saved()).await;
    }

    pub fn stop(&self) {
        self.courier.close();
    }

    fn all_desks(&self) -> Vec<Arc<Desk>> {
        self.desks.lock().values().cloned().collect()
    }

    /// Has the Rollout's worker store what its ledger holds.
    fn ask_for_record(&self, desk: &Desk) {
        if let Some(queue) = self.rollout_queue.get().filter(|_| !desk.state.lock().ledger.is_saved()) {
            queue.wake(&desk.key, Urgency::Normal);
        }
    }
}

async fn until(patience: Duration, is_so: impl Fn() -> bool) {
    let deadline = tokio::time::Instant::now() + patience;
    while !is_so() && tokio::time::Instant::now() < deadline {
        tokio::time::sleep(POLL).await;
    }
}
