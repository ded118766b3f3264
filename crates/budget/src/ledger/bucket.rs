//! A token bucket that counts unanswered requests against its burst.
//!
//! A plain bucket bounds when requests leave. They can still bunch on the way, in a stalled process or a slow
//! handshake, while the bucket refills behind them. Here tokens and open permits together stay within the burst, so
//! the bound also holds for when requests arrive.
//!
//! Slow answers must not stop all traffic, though. So the bucket keeps a little room however many permits are open,
//! and gives out more than its burst of them once the earlier ones have had time to arrive.

use std::collections::VecDeque;

use super::Seconds;
use crate::Rate;

/// The room that is always kept is one token and this much time's more.
const LEAST_ROOM: Seconds = 0.05;

/// This much time's permits may be on their way beyond the burst, so that a small burst does not cost rate. With
/// [`LEAST_ROOM`] it stays within the 0.25 s that the promise allows for jitter.
const OVERLAP: Seconds = 0.15;

/// A request that is unanswered for longer is taken to have arrived, and to be slow at the server.
const ON_ITS_WAY: Seconds = 1.0;

const ROUNDING: f64 = 1e-9;

#[derive(Debug)]
pub(super) struct Bucket {
    rate: Rate,
    tokens: f64,
    /// When each open permit was given, oldest first.
    open: VecDeque<Seconds>,
    updated: Seconds,
}

impl Bucket {
    pub fn empty(rate: Rate, now: Seconds) -> Self {
        Self { rate, tokens: 0.0, open: VecDeque::new(), updated: now }
    }

    pub fn rate(&self) -> Rate {
        self.rate
    }

    pub fn fill(&mut self) {
        self.tokens = self.room();
    }

    pub fn drain(&mut self, now: Seconds) {
        (self.tokens, self.updated) = (0.0, now);
    }

    /// Keeps the tokens that still fit, and adds none.
    pub fn resize(&mut self, rate: Rate, now: Seconds) {
        self.refill(now);
        self.rate = rate;
        self.tokens = self.tokens.min(self.room());
    }

    /// When there is a whole token. It may be in the past.
    pub fn token_at(&self) -> Seconds {
        self.updated + (1.0 - ROUNDING - self.tokens).max(0.0) / self.rate.qps
    }

    /// When there is a whole token, and few enough requests on their way.
    pub fn ready_at(&self) -> Seconds {
        let most = (self.rate.burst as usize).saturating_add((self.rate.qps * OVERLAP - 1.0) as usize);
        let in_the_way = self.open.len().checked_sub(most).and_then(|index| self.open.get(index));
        in_the_way.map_or(0.0, |given| given + ON_ITS_WAY).max(self.token_at())
    }

    /// Turns a token into an open permit.
    pub fn take(&mut self, now: Seconds) {
        self.refill(now);
        self.tokens -= 1.0;
        self.open.push_back(now);
    }

    /// Closes a permit. A refund never lifts tokens and open permits above the burst.
    pub fn close(&mut self, given: Seconds, refund: bool, now: Seconds) {
        self.refill(now);
        // A permit can be older than the bucket.
        let Ok(index) = self.open.binary_search_by(|other| other.total_cmp(&given)) else { return };
        self.open.remove(index);
        if refund {
            self.tokens = (self.tokens + 1.0).min(self.unspoken_burst()).max(self.tokens);
        }
    }

    fn refill(&mut self, now: Seconds) {
        self.tokens = (self.tokens + (now - self.updated) * self.rate.qps).min(self.room());
        self.updated = now;
    }

    fn unspoken_burst(&self) -> f64 {
        f64::from(self.rate.burst) - self.open.len() as f64
    }

    fn room(&self) -> f64 {
        let least = (1.0 + self.rate.qps * LEAST_ROOM).min(f64::from(self.rate.burst));
        self.unspoken_burst().max(least)
    }
}
