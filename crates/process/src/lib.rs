//! What every Rollweir binary shares: logs, metrics, priority, profiling and shutdown.

pub mod logs;
pub mod metrics;
pub mod priority;
#[cfg(unix)]
pub mod profile;
pub mod shutdown;
