//! Why this process cannot lead.

#[derive(Debug, thiserror::Error)]
pub enum LeaderError {
    #[error(
        "the leader election's durations must be in this order: 0 < --leader-election-retry-period < \
         --leader-election-renew-deadline < --leader-election-lease-duration"
    )]
    Timing,
    #[error(
        "the Lease's namespace {0} does not exist; create it, name another in POD_NAMESPACE, or pass \
         --leader-elect=false"
    )]
    NoNamespace(String),
    #[error("cannot use the Lease {lease}, which takes the rights get, create and update: {reason}")]
    Refused { lease: String, reason: String },
    #[error("lost the Lease to {0}")]
    Deposed(String),
    #[error("the leader election has stopped")]
    Stopped,
}
