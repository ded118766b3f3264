//! A token bucket that counts unanswered requests against its burst.
//!
//! A plain bucket bounds when requests leave. They can still bunch on the way, in a stalled process or a slow
//! handshake, while the bucket refills behind them. Here tokens and open permits together stay within the burst, so
//! the bound also holds for when requests arrive, however late that is.

use super::Seconds;
use crate::Rate;

/// However many permits are open, the bucket holds this much time's tokens plus one: slow answers cost burst,
/// never rate.
const LEAST_ROOM: Seconds = 0.05;

const ROUNDING: f64 = 1e-9;

#[derive(Debug)]
pub(super) struct Bucket {
    rate: Rate,
    tokens: f64,
    open: u32,
    updated: Seconds,
}

impl Bucket {
    pub fn empty(rate: Rate, open: u32, now: Seconds) -> Self {
        Self { rate, tokens: 0.0, open, updated: now }
    }

    pub fn rate(&self) -> Rate {
        self.rate
    }

    pub fn fill(&mut self) {
        self.tokens = self.room();
    }

    /// Keeps the tokens that still fit, and adds none.
    pub fn resize(&mut self, rate: Rate, now: Seconds) {
        self.refill(now);
        self.rate = rate;
        self.tokens = self.tokens.min(self.room());
    }

    /// When there is a whole token. It may be in the past.
    pub fn ready_at(&self) -> Seconds {
        self.updated + (1.0 - ROUNDING - self.tokens).max(0.0) / self.rate.qps
    }

    /// Turns a token into an open permit.
    pub fn take(&mut self, now: Seconds) {
        self.refill(now);
        self.tokens -= 1.0;
        self.open += 1;
    }

    /// Closes a permit. A refund never lifts tokens and open permits above the burst.
    pub fn close(&mut self, refund: bool, now: Seconds) {
        self.refill(now);
        self.open = self.open.saturating_sub(1);
        if refund {
            self.tokens = (self.tokens + 1.0).min(self.unspoken_burst()).max(self.tokens);
        }
    }

    fn refill(&mut self, now: Seconds) {
        self.tokens = (self.tokens + (now - self.updated) * self.rate.qps).min(self.room());
        self.updated = now;
    }

    fn unspoken_burst(&self) -> f64 {
        f64::from(self.rate.burst.saturating_sub(self.open))
    }

    fn room(&self) -> f64 {
        let least = (1.0 + self.rate.qps * LEAST_ROOM).min(f64::from(self.rate.burst));
        self.unspoken_burst().max(least)
    }
}
