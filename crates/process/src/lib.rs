//! What every Rollweir binary shares: logs, metrics, priority, profiling and shutdown.
