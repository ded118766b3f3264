//! One API budget for many processes, and the only way to build a Kubernetes client.
//!
//! ```text
//! config ─ negotiate ─▶ Terms ─▶ Account ─┐
//!                                         ├─▶ Pool (the ledger on a clock) ─▶ Meter ─▶ Permit ─▶ Cluster
//!          a pooled plugin's Relay ───────┘
//! ```

mod account;
mod client;
mod config;
mod ledger;
mod meter;
mod negotiate;
mod pool;
mod priority;
mod report;
#[cfg(test)]
mod simulation;
mod watch_backoff;
#[cfg(feature = "protocol")]
mod wire;

use std::time::Duration;

pub use account::{Account, Admission};
pub use client::{
    ClientOptions, Cluster, ConnectionFlags, Gate, RequestObserver, RequestRecord, Target, TargetError, Unanswered,
    Validity, WriteGate, lease_gate, standalone_client, with_priority,
};
pub use config::{ConfigError, Mode, PluginBudget, Rate, validate};
pub use meter::{Meter, Permit, Relay, RelayMessage};
pub use negotiate::{Grant, Needs, Refusal, Terms, negotiate};
pub use pool::Pool;
pub use priority::{Lane, Priority};
pub use report::{AccountReport, CONTROLLER, LaneUsage, PoolReport};
pub use watch_backoff::WatchBackoff;

/// The most requests that one process may have sent without an answer, the lease's aside.
pub const MAX_UNANSWERED: u32 = 32;

/// How long after it was given a permit can start a request.
pub const PERMIT_LIFETIME: Duration = Duration::from_millis(200);
