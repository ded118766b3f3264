//! Where a request stands in the queue for budget.

/// How urgent a request is. Earlier lanes go first; later ones keep a small share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Lane {
    /// The leader's lease. Nothing but the total rate holds it back.
    Lease,
    /// An abort, a rollback or a change of replicas.
    Recovery,
    /// Measurements and steps.
    Progress,
    /// Many similar writes, such as pod metadata.
    Bulk,
    /// Events, history and expiry.
    Housekeeping,
}

impl Lane {
    /// Most urgent first.
    pub const ALL: [Self; 5] = [Self::Lease, Self::Recovery, Self::Progress, Self::Bulk, Self::Housekeeping];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Lease => "lease",
            Self::Recovery => "recovery",
            Self::Progress => "progress",
            Self::Bulk => "bulk",
            Self::Housekeeping => "housekeeping",
        }
    }
}

/// The lesser priority is served first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Priority {
    pub lane: Lane,
    /// The order within the lane. Equal ranks are served as they arrived.
    pub rank: u64,
}

impl From<Lane> for Priority {
    /// The front of the lane.
    fn from(lane: Lane) -> Self {
        Self { lane, rank: 0 }
    }
}
