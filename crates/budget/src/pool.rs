//! The ledger on tokio's clock: it wakes each waiter when its permit is due.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{oneshot, watch};
use tokio::time::{Instant, sleep_until};

use crate::ledger::{AccountId, Ledger, Outcome, Seconds, Ticket};
use crate::meter::{Meter, Source};
use crate::{Account, PERMIT_LIFETIME, PoolReport, Priority, Rate};

/// The one budget of a controller and its plugins. Clones share it.
#[derive(Clone)]
pub struct Pool(Arc<Shared>);

struct Shared {
    epoch: Instant,
    state: Mutex<State>,
    alarm: watch::Sender<Option<Instant>>,
}

struct State {
    ledger: Ledger,
    /// Each is told when its permit expires.
    waiters: HashMap<Ticket, oneshot::Sender<Instant>>,
}

impl Pool {
    /// A pool that starts empty, so that a restart mints nothing. Must be called inside a tokio runtime.
    pub fn new(total: Rate) -> Self {
        let (alarm, alarms) = watch::channel(None);
        let state = Mutex::new(State { ledger: Ledger::new(total), waiters: HashMap::new() });
        let shared = Arc::new(Shared { epoch: Instant::now(), state, alarm });
        tokio::spawn(grant_when_due(Arc::downgrade(&shared), alarms));
        Self(shared)
    }

    /// A pool that starts with its whole burst: a reserved grant, or a program that answers to no controller.
    pub fn full(total: Rate) -> Self {
        let pool = Self::new(total);
        pool.change(|ledger, _| ledger.fill());
        pool
    }

    /// The meter for this process's own requests.
    pub fn meter(&self) -> Meter {
        Meter(Source::Pool(self.clone(), AccountId::OWNER))
    }

    /// Opens an account for a plugin.
    pub fn account(&self, name: &str) -> Account {
        Account::new(self.clone(), self.change(|ledger, _| ledger.open_account(name)))
    }

    /// Changes the total. Waiters keep their places, and no burst is minted.
    pub fn reconfigure(&self, total: Rate) {
        self.change(|ledger, now| ledger.resize(total, now));
    }

    /// Gives up what has been saved. A new leader does so, because its predecessor may just have spent a burst.
    pub fn drain(&self) {
        self.change(Ledger::drain);
    }

    pub fn total(&self) -> Rate {
        self.read(|ledger, _| ledger.total())
    }

    /// Slows the pool after a 429.
    pub fn throttled(&self, retry_after: Duration) {
        self.change(|ledger, now| ledger.throttled(retry_after.as_secs_f64(), now));
    }

    /// How long it will take to serve the requests that wait for the total. Zero when none does.
    pub fn backlog(&self) -> Duration {
        self.read(Ledger::backlog)
    }

    pub fn report(&self) -> PoolReport {
        self.read(Ledger::report)
    }

    pub(crate) fn ask(&self, account: AccountId, priority: Priority, wake: oneshot::Sender<Instant>) -> Ticket {
        self.update(|state, now| {
            let ticket = state.ledger.ask(account, priority, now);
            state.waiters.insert(ticket, wake);
            ticket
        })
    }

    pub(crate) fn close(&self, ticket: Ticket, outcome: Outcome) {
        self.update(|state, now| {
            state.waiters.remove(&ticket);
            state.ledger.close(ticket, outcome, now);
        });
    }

    pub(crate) fn read<T>(&self, read: impl FnOnce(&Ledger, Seconds) -> T) -> T {
        let state = self.0.state.lock();
        read(&state.ledger, self.0.epoch.elapsed().as_secs_f64())
    }

    pub(crate) fn change<T>(&self, change: impl FnOnce(&mut Ledger, Seconds) -> T) -> T {
        self.update(|state, now| change(&mut state.ledger, now))
    }

    /// Makes a change, gives out the permits that are then due, and sets the alarm for the next.
    fn update<T>(&self, update: impl FnOnce(&mut State, Seconds) -> T) -> T {
        let mut state = self.0.state.lock();
        // Read under the lock, so that the ledger never sees time go back.
        let instant = Instant::now();
        let now = (instant - self.0.epoch).as_secs_f64();
        let result = update(&mut state, now);
        while let Some(ticket) = state.ledger.grant(now) {
            if let Some(waiter) = state.waiters.remove(&ticket) {
                // A waiter that has just given up is about to close its ticket.
                let _ = waiter.send(instant + PERMIT_LIFETIME);
            }
        }
        // Rounded up, so that the permit is due when the alarm rings.
        let due = state.ledger.next_grant_at().map(|at| self.0.epoch + Duration::from_micros((at * 1e6) as u64 + 1));
        self.0.alarm.send_if_modified(|alarm| std::mem::replace(alarm, due) != due);
        result
    }
}

async fn grant_when_due(pool: Weak<Shared>, mut alarms: watch::Receiver<Option<Instant>>) {
    loop {
        let alarm = *alarms.borrow_and_update();
        tokio::select! {
            changed = alarms.changed() => if changed.is_err() { return },
            () = sleep_until(alarm.unwrap_or_else(Instant::now)), if alarm.is_some() => {
                let Some(shared) = pool.upgrade() else { return };
                Pool(shared).change(|_, _| ());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::task::JoinSet;
    use tokio::time::timeout;

    use super::*;
    use crate::Lane;

    #[tokio::test(start_paused = true)]
    async fn ten_thousand_waiters_are_served_by_rank_at_the_full_rate() {
        let (pool, started) = (Pool::new(Rate { qps: 100.0, burst: 10 }), Instant::now());
        let mut waiters = JoinSet::new();
        for rank in (0..10_000).rev() {
            let meter = pool.meter();
            waiters.spawn(async move {
                meter.acquire(Priority { lane: Lane::Progress, rank }).await.spend();
                rank
            });
        }
        assert!(waiters.join_all().await.is_sorted());
        assert_eq!(started.elapsed().as_secs(), 100);
    }

    #[tokio::test(start_paused = true)]
    async fn a_cancelled_wait_and_an_unused_permit_cost_nothing() {
        let (pool, started) = (Pool::new(Rate { qps: 1.0, burst: 1 }), Instant::now());
        let meter = pool.meter();
        assert!(timeout(Duration::from_millis(500), meter.acquire(Lane::Recovery.into())).await.is_err());
        assert_eq!(pool.backlog(), Duration::ZERO);
        drop(meter.acquire(Lane::Progress.into()).await);
        meter.acquire(Lane::Progress.into()).await.spend();
        assert_eq!(started.elapsed().as_secs(), 1);
        assert_eq!(pool.report().accounts[0].lanes.map(|usage| usage.requests), [0, 0, 1, 0, 0]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_drained_pool_has_no_burst_left() {
        let (pool, started) = (Pool::full(Rate { qps: 1.0, burst: 10 }), Instant::now());
        pool.drain();
        pool.meter().acquire(Lane::Progress.into()).await;
        assert_eq!(started.elapsed().as_secs(), 1);
    }

    #[tokio::test(start_paused = true)]
    async fn raising_the_total_reaches_those_who_already_wait() {
        let (pool, started) = (Pool::new(Rate { qps: 0.01, burst: 1 }), Instant::now());
        let meter = pool.meter();
        tokio::join!(meter.acquire(Lane::Progress.into()), async { pool.reconfigure(Rate { qps: 1.0, burst: 100 }) });
        assert_eq!(started.elapsed().as_secs(), 1);
    }
}
