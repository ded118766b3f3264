//! The Rollweir controller: everything between the cluster and the engine's decisions.
//!
//! ```text
//! watches → cache → queue → rollouts, analysis (the engine) → executor → API server, plugins
//! ```
//!
//! [`run`] wires these together once `leader` has won the Lease.

pub mod config;
pub mod dry_run;
pub mod flags;

mod admin;
mod analysis;
mod argo_plugins;
mod cache;
mod context;
mod executor;
mod job_placement;
mod key;
mod leader;
mod metrics;
mod notifications;
mod parts;
mod preflight;
mod queue;
mod releases;
mod rollouts;
mod run;
mod vital;

pub use crate::run::run;
