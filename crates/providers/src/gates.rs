//! Keeps the requests to each address within its limit, and holds them while it has asked for a pause.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use governor::clock::{Clock, DefaultClock};
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use parking_lot::Mutex;
use rollweir_queries::{Call, Kind, Limit};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, sleep, sleep_until};
use url::Origin;

/// Beyond this many, gates that nobody is at are dropped.
const MAX_IDLE: usize = 1024;

#[derive(Default)]
pub struct Gates {
    by_address: Mutex<HashMap<(&'static str, Origin), Arc<Allowance>>>,
    /// By account, so that one team's spent quota does not hold up another's.
    pauses: Mutex<HashMap<u64, Instant>>,
}

struct Allowance {
    limit: Limit,
    seats: Option<Arc<Semaphore>>,
    /// The lock lets requests through in the order in which they came.
    rate: Option<tokio::sync::Mutex<DefaultDirectRateLimiter>>,
}

/// What one request has to get through.
pub struct Gate<'a> {
    gates: &'a Gates,
    allowance: Option<Arc<Allowance>>,
    account: u64,
}

/// To be held until the reply has come.
pub struct Pass {
    seat: Option<OwnedSemaphorePermit>,
}

impl Pass {
    /// Whether a limit on concurrency counts it, so that others wait while it is held.
    pub fn is_counted(&self) -> bool {
        self.seat.is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hindrance {
    /// Our own.
    Limit,
    /// The provider has asked for it.
    Pause,
}

impl Allowance {
    fn of(limit: Limit) -> Self {
        let quota = limit.rate.and_then(|(qps, burst)| {
            Some(Quota::with_period(Duration::try_from_secs_f64(qps.recip()).ok()?)?.allow_burst(burst))
        });
        let seats = limit.concurrency.map(|seats| Arc::new(Semaphore::new(seats.get() as usize)));
        Self { limit, seats, rate: quota.map(|quota| RateLimiter::direct(quota).into()) }
    }
}

impl Gates {
    pub fn gate(&self, kind: &Kind, call: &Call, limit: Limit) -> Gate<'_> {
        let allowance = (limit != Limit::NONE).then(|| {
            let (mut all, address) = (self.by_address.lock(), (kind.key, call.url.origin()));
            if all.len() >= MAX_IDLE && !all.contains_key(&address) {
                all.retain(|_, allowance| Arc::strong_count(allowance) > 1);
            }
            let kept = all.get(&address).filter(|kept| kept.limit == limit).cloned();
            let allowance = kept.unwrap_or_else(|| Arc::new(Allowance::of(limit)));
            all.insert(address, allowance.clone());
            allowance
        });
        Gate { gates: self, allowance, account: call.account() }
    }
}

impl Gate<'_> {
    /// What a request that cannot enter at once is waiting for.
    pub fn hindrance(&self) -> Hindrance {
        if self.paused_until().is_some() { Hindrance::Pause } else { Hindrance::Limit }
    }

    pub async fn enter(&self) -> Pass {
        loop {
            while let Some(until) = self.paused_until() {
                sleep_until(until).await;
            }
            let Some(Allowance { seats, rate, .. }) = self.allowance.as_deref() else { return Pass { seat: None } };
            let seat = match seats {
                Some(seats) => seats.clone().acquire_owned().await.ok(),
                None => None,
            };
            if let Some(rate) = rate.as_ref().filter(|_| self.paused_until().is_none()) {
                let rate = rate.lock().await;
                while let Err(next) = rate.check() {
                    sleep(next.wait_time_from(DefaultClock::default().now())).await;
                }
            }
            // The reply that freed the seat may be the one that asked for a pause.
            if self.paused_until().is_none() {
                return Pass { seat };
            }
        }
    }

    pub fn pause(&self, length: Duration) {
        let (mut pauses, now) = (self.gates.pauses.lock(), Instant::now());
        pauses.retain(|_, until| *until > now);
        let until = pauses.entry(self.account).or_insert(now);
        *until = (*until).max(now + length);
    }

    fn paused_until(&self) -> Option<Instant> {
        self.gates.pauses.lock().get(&self.account).copied().filter(|until| *until > Instant::now())
    }
}
