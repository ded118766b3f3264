//! Reasons of the `Progressing` condition, which is where a pass finds what the last one concluded.

use rollweir_api::{ConditionType, RolloutStatus};

pub const ABORTED: &str = "RolloutAborted";
pub const TIMED_OUT: &str = "ProgressDeadlineExceeded";
pub const FINISHED: &str = "NewReplicaSetAvailable";
pub const PAUSED: &str = "RolloutPaused";
pub const CREATE_ERROR: &str = "ReplicaSetCreateError";
/// An update that a release gate has not let start.
pub const QUEUED: &str = "RolloutQueued";
/// One that has started, and that a release gate keeps from its next step.
pub const HELD: &str = "RolloutHeld";

pub fn reason(status: &RolloutStatus) -> &str {
    status.condition(&ConditionType::Progressing).map_or("", |condition| &condition.reason)
}

pub fn is_at_gate(status: &RolloutStatus) -> bool {
    matches!(reason(status), QUEUED | HELD)
}
