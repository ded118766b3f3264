//! All that a traffic plugin in Rust needs.
//!
//! Implement [`Router`] and call [`run`] from `main`. The handshake, the budget in both modes, a metered client,
//! the order and deadlines of calls, health, logs and metrics come with it.

mod bundle;
mod router;
pub mod routes;
mod serve;
mod session;

pub use bundle::Bundle;
pub use kube;
pub use rollweir_budget::Permit;
pub use rollweir_protocol::v1;
pub use router::Router;
pub use serve::{run, run_bundle};
pub use session::{RouterFlags, Session};
