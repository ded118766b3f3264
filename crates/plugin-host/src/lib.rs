//! Spawns, attaches to, supervises and checks plugins.
//!
//! The [`Host`] runs a supervisor for each configured plugin. A supervisor holds one session at a time, through which
//! the plugin gets its budget; calls go straight to whichever session is live.

mod argo;
mod calls;
pub mod check;
mod config;
mod diagnostics;
mod host;
mod line;
mod loss;
mod metering;
mod offer;
mod output;
mod permits;
mod plugin;
mod process;
mod session;
mod socket_folder;
mod stream;
mod supervisor;
#[cfg(test)]
mod tests;

pub use argo::{ArgoEntry, ArgoSettings};
pub use calls::{CallObserver, CallRecord};
pub use config::{PluginConfig, ProcessConfig, Protocol, validate};
pub use host::{Host, HostSettings};
pub use line::CallError;
pub use metering::Metering;
pub use plugin::{Event, EventKind, PluginReport, PluginState};
pub use process::is_installed;
