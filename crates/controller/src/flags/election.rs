//! The flags of leader election, and where its Lease lives.

use std::time::Duration;

use clap::Args;
use rollweir_duration::parse_setting;

use super::switch::Switch;

const SERVICE_ACCOUNT_NAMESPACE: &str = "/var/run/secrets/kubernetes.io/serviceaccount/namespace";

#[derive(Clone, Copy, Debug, Args)]
#[command(next_help_heading = "Leader election")]
pub struct ElectionFlags {
    /// Work only while holding the Lease
    #[arg(long = "leader-elect", switch(), default_value = "true")]
    pub enabled: bool,
    /// How long a standby waits for the leader to renew before it takes over
    #[arg(long = "leader-election-lease-duration", value_name = "DURATION")]
    #[arg(default_value = "15s", value_parser = parse_setting)]
    pub lease_duration: Duration,
    /// How long after its last renewal the leader may still write
    #[arg(long = "leader-election-renew-deadline", value_name = "DURATION")]
    #[arg(default_value = "10s", value_parser = parse_setting)]
    pub renew_deadline: Duration,
    /// How often the leader renews, and a standby looks
    #[arg(long = "leader-election-retry-period", value_name = "DURATION")]
    #[arg(default_value = "2s", value_parser = parse_setting)]
    pub retry_period: Duration,
}

/// The namespace of the Lease, found as Argo finds it so that both contend for the same one.
pub fn controller_namespace() -> String {
    let found = |namespace: String| Some(namespace.trim().to_owned()).filter(|namespace| !namespace.is_empty());
    (std::env::var("POD_NAMESPACE").ok().and_then(found))
        .or_else(|| std::fs::read_to_string(SERVICE_ACCOUNT_NAMESPACE).ok().and_then(found))
        .unwrap_or_else(|| "argo-rollouts".to_owned())
}
