//! Why a Rollout waits (rule C).

use std::time::Duration;

use rollweir_api::{Condition, ConditionType, RolloutStatus};

/// A wait that lasts this long is named in the `Waiting` condition.
pub const PATIENCE: Duration = Duration::from_secs(5);

/// Sorted by how much it explains.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cause {
    /// The stable ReplicaSet was deleted during an update.
    Stable,
    /// A kind of object that cannot be listed.
    Read,
    /// A write that fails, or cannot be made.
    Write,
    Router,
    /// A plugin's requests are queueing for budget.
    Budget,
    /// A call that is open, with nothing known to be wrong.
    Answer,
    Pods,
    /// A wait that the spec asks for, such as a pause.
    Planned,
}

impl Cause {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Stable => "StableMissing",
            Self::Read => "ReadFailed",
            Self::Write => "WriteFailed",
            Self::Router | Self::Answer => "TrafficRouting",
            Self::Budget => "PluginBudget",
            Self::Pods | Self::Planned => "PodsUnavailable",
        }
    }

    /// The `Waiting` condition, if it names this cause.
    pub fn named_in(self, status: &RolloutStatus) -> Option<&Condition> {
        status.condition(&ConditionType::Waiting).filter(|waiting| waiting.reason == self.reason())
    }
}

/// A message can quote a user's value, and a status that outgrows its object could never be written.
pub fn shortened(message: &str) -> &str {
    const MAX_BYTES: usize = 4096;
    &message[..message.floor_char_boundary(MAX_BYTES)]
}
