//! Where the budget goes: each process's grant, use and waiting.

use std::time::Duration;

use crate::{Grant, Lane, Rate};

/// The name of the controller's own account.
pub const CONTROLLER: &str = "controller";

#[derive(Clone, Debug, PartialEq)]
pub struct PoolReport {
    pub total: Rate,
    /// Below `total.qps` while backing off after 429s.
    pub effective_qps: f64,
    /// The 429s seen or reported so far.
    pub throttled: u64,
    /// [`CONTROLLER`] first.
    pub accounts: Vec<AccountReport>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AccountReport {
    pub name: String,
    /// Absent while a plugin has no session. The controller's is what reservations leave of the total.
    pub grant: Option<Grant>,
    pub min_qps: f64,
    pub weight: f64,
    /// Permits given whose requests have no answer yet.
    pub unanswered: u32,
    /// Requests are waiting on this account's own grant, not on the total.
    pub at_own_limit: bool,
    /// The grant is reserved and its holder has told nothing of its use, so `lanes` does not count this session.
    pub unreported: bool,
    /// In the order of [`Lane::ALL`].
    pub lanes: [LaneUsage; 5],
}

impl AccountReport {
    /// Requests waiting now, in all lanes.
    pub fn waiting(&self) -> u64 {
        self.lanes.iter().map(|usage| usage.waiting).sum()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LaneUsage {
    pub lane: Lane,
    /// Requests sent so far. Each is counted when its answer comes, or when it fails.
    pub requests: u64,
    /// The time spent waiting for budget, added up over requests, those given up included.
    pub waited: Duration,
    /// Requests waiting now.
    pub waiting: u64,
    /// How long the one that is next in line has waited.
    pub next_waited: Duration,
}

impl LaneUsage {
    pub fn idle(lane: Lane) -> Self {
        Self { lane, requests: 0, waited: Duration::ZERO, waiting: 0, next_waited: Duration::ZERO }
    }
}
