//! The plugin contract: code generated from proto/, and the constants that its comments name.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// The package `rollweir.plugin.v1`.
pub mod v1 {
    tonic::include_proto!("rollweir.plugin.v1");
}

/// The protocol version that this build speaks.
pub const VERSION: u32 = 1;

/// The environment variable that tells a plugin where to listen.
pub const SOCKET_VARIABLE: &str = "ROLLWEIR_PLUGIN_SOCKET";

/// Set to `1` for a spawned plugin, which exits when its standard input closes.
pub const SPAWNED_VARIABLE: &str = "ROLLWEIR_PLUGIN_SPAWNED";

/// Tells the bridge to Argo's plugins which one to run, in JSON.
pub const ARGO_PLUGIN_VARIABLE: &str = "ROLLWEIR_ARGO_PLUGIN";

impl v1::Offer {
    pub fn serves(&self, service: v1::Service) -> bool {
        self.services.contains(&service.into()) || (self.services.is_empty() && service == v1::Service::Traffic)
    }
}

/// The time on the machine's clock once `delay` has passed, as the `*_unix_micros` fields hold it.
pub fn unix_micros_after(delay: Duration) -> i64 {
    let since_epoch = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    i64::try_from(since_epoch.saturating_add(delay).as_micros()).unwrap_or(i64::MAX)
}

/// How long it is until a `*_unix_micros` time. Zero once that has passed.
pub fn time_until(unix_micros: i64) -> Duration {
    let left = unix_micros.saturating_sub(unix_micros_after(Duration::ZERO));
    Duration::from_micros(u64::try_from(left).unwrap_or(0))
}

/// A duration as the `*_micros` fields hold it.
pub fn micros(duration: Duration) -> u64 {
    u64::try_from(duration.as_micros()).unwrap_or(u64::MAX)
}
