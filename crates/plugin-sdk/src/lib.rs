//! All that a plugin in Rust needs.
//!
//! Implement [`Router`] and call [`run`] from `main`. The handshake, the budget in both modes, a metered client,
//! the order and deadlines of calls, health, logs and metrics come with it. A [`Bundle`] serves several routers,
//! a [`MetricProvider`] or a [`Step`].

mod bundle;
mod metric;
mod router;
pub mod routes;
mod serve;
mod session;
mod step;

pub use bundle::Bundle;
pub use kube;
pub use metric::MetricProvider;
pub use rollweir_budget::Permit;
pub use rollweir_protocol::v1;
pub use router::Router;
pub use serve::{run, run_bundle};
pub use session::{Health, RouterFlags, Session};
pub use step::Step;
