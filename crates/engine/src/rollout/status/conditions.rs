//! The conditions that follow from the state alone.

use rollweir_api::{Condition, ConditionStatus, ConditionType, RolloutStatus};

use crate::plan::EventLevel;
use crate::rollout::draft::Draft;
use crate::rollout::view::View;

/// A message can quote a user's value, and a status that outgrows its object could never be written.
pub fn shortened(message: &str) -> &str {
    const MAX_BYTES: usize = 4096;
    &message[..message.floor_char_boundary(MAX_BYTES)]
}

/// Replaces a condition, which then comes last in the list.
pub fn put(
    view: &View,
    status: &mut RolloutStatus,
    kind: ConditionType,
    value: ConditionStatus,
    reason: &str,
    message: String,
) {
    let now = view.stamp();
    let unchanged = status.condition(&kind).filter(|earlier| earlier.status == value);
    let last_transition_time = unchanged.map_or(now, |earlier| earlier.last_transition_time);
    status.conditions.retain(|condition| condition.kind != kind);
    let reason = reason.to_owned();
    status.conditions.push(Condition {
        kind,
        status: value,
        last_update_time: now,
        last_transition_time,
        reason,
        message: shortened(&message).to_owned(),
    });
}

/// Rewrites a condition only if its status or reason changes, and says whether it did.
pub fn set(
    view: &View,
    status: &mut RolloutStatus,
    kind: ConditionType,
    value: impl Into<ConditionStatus>,
    reason: &str,
    message: &str,
) -> bool {
    let value = value.into();
    let changes = status.condition(&kind).is_none_or(|earlier| earlier.status != value || earlier.reason != reason);
    if changes {
        put(view, status, kind, value, reason, message.to_owned());
    }
    changes
}

/// Sets a condition that is true or absent, and whose message is what it has to say.
pub fn state(view: &View, status: &mut RolloutStatus, kind: ConditionType, reason: &str, message: String) {
    if status.condition(&kind).is_none_or(|earlier| earlier.reason != reason || earlier.message != shortened(&message))
    {
        put(view, status, kind, ConditionStatus::True, reason, message);
    }
}

pub fn is_paused(view: &View, status: &RolloutStatus) -> bool {
    view.spec.paused || !status.pause_conditions.is_empty()
}

/// Whether every pod is of the promoted revision and available. Blue-green leaves old pods out of account.
pub fn has_finished(view: &View, status: &RolloutStatus) -> bool {
    let replicas = view.replicas();
    status.is_fully_promoted()
        && status.updated_replicas == replicas
        && status.available_replicas == replicas
        && (view.spec.blue_green().is_some() || status.replicas == replicas)
}

pub fn update(view: &View, is_finished: bool, draft: &mut Draft) {
    let status = &mut draft.status;
    let is_paused = is_paused(view, status);
    let is_healthy = is_finished && !is_paused;
    if is_healthy || status.condition(&ConditionType::Healthy).is_some() {
        let message = if is_healthy { "Rollout is healthy" } else { "Rollout is not healthy" };
        set(view, status, ConditionType::Healthy, is_healthy, "RolloutHealthy", message);
    }
    if !status.abort && (is_paused || status.condition(&ConditionType::Paused).is_some()) {
        set(view, status, ConditionType::Paused, is_paused, "RolloutPaused", "Rollout is paused");
    }

    let is_serving = view.spec.blue_green().is_none() || !status.blue_green.active_selector.is_empty();
    let is_available = is_serving && status.available_replicas >= view.replicas();
    let message = if is_available { "Rollout has minimum availability" } else { NOT_AVAILABLE };
    set(view, status, ConditionType::Available, is_available, "AvailableReason", message);

    let revisions = &view.revisions;
    match revisions.new.iter().chain(&revisions.all).find_map(|revision| revision.set.replica_failure()) {
        Some(it) => _ = set(view, status, ConditionType::ReplicaFailure, it.status.clone(), &it.reason, &it.message),
        None => status.conditions.retain(|condition| condition.kind != ConditionType::ReplicaFailure),
    }

    let is_completed = status.is_fully_promoted();
    if set(view, status, ConditionType::Completed, is_completed, "RolloutCompleted", "RolloutCompleted")
        && !is_completed
    {
        let message =
            format!("Rollout not completed, started update to revision {} ({})", revisions.number, revisions.hash);
        draft.announce(EventLevel::Detail, "RolloutNotCompleted", message);
    }
}

pub const NOT_AVAILABLE: &str = "Rollout does not have minimum availability";
