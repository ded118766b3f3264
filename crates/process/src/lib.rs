//! What every Rollweir binary shares: logs, memory, metrics, priority, profiling and shutdown.

#[cfg(unix)]
pub mod child;
pub mod logs;
pub mod memory;
pub mod metrics;
pub mod priority;
#[cfg(unix)]
pub mod profile;
pub mod shutdown;
