//! The conditions of the status, apart from `Waiting`.

use rollweir_api::{Condition, ConditionStatus, ConditionType, RolloutStatus};

use crate::rollout::conclude::Progress;
use crate::rollout::decisions::Transition;
use crate::rollout::moves::Findings;
use crate::rollout::observe::{Handover, Observation};
use crate::rollout::reasons::{ABORTED, CREATE_ERROR, FINISHED, HELD, PAUSED, QUEUED, TIMED_OUT, reason};
use crate::rollout::waits::shortened;

const NOT_AVAILABLE: &str = "Rollout does not have minimum availability";

/// Replaces a condition, which then comes last in the list.
fn put(
    view: &Observation,
    status: &mut RolloutStatus,
    kind: ConditionType,
    value: ConditionStatus,
    reason: &str,
    message: &str,
) {
    let (last_update_time, reason, message) = (view.stamp(), reason.into(), shortened(message).into());
    let unchanged = status.condition(&kind).filter(|earlier| earlier.status == value);
    let last_transition_time = unchanged.map_or(last_update_time, |earlier| earlier.last_transition_time);
    status.conditions.retain(|condition| condition.kind != kind);
    status.conditions.push(Condition { kind, status: value, last_update_time, last_transition_time, reason, message });
}

/// Rewrites a condition only if its status or reason changes, and says whether it did.
fn set(
    view: &Observation,
    status: &mut RolloutStatus,
    kind: ConditionType,
    value: impl Into<ConditionStatus>,
    reason: &str,
    message: &str,
) -> bool {
    let value = value.into();
    let changes = status.condition(&kind).is_none_or(|earlier| earlier.status != value || earlier.reason != reason);
    if changes {
        put(view, status, kind, value, reason, message);
    }
    changes
}

/// Sets a condition that is true or absent, and whose message is what it has to say.
pub fn state(view: &Observation, status: &mut RolloutStatus, kind: ConditionType, reason: &str, message: &str) {
    if status.condition(&kind).is_none_or(|earlier| earlier.reason != reason || earlier.message != shortened(message)) {
        put(view, status, kind, ConditionStatus::True, reason, message);
    }
}

pub fn progressing(found: Findings, progress: &Progress, status: &mut RolloutStatus) -> Option<Transition> {
    use ConditionStatus::{False, True, Unknown};
    let (view, name) = (found.view, &found.view.revisions.name);
    let timed_out = || format!("ReplicaSet {name:?} has timed out progressing.");
    let (value, reason, message) = match progress {
        Progress::Aborted => return aborted(view, found.class.abort_cause.as_deref(), status),
        Progress::TimedOut { aborts: true } => return aborted(view, Some(&timed_out()), status),
        Progress::Advanced => {
            let message = format!("ReplicaSet {name:?} is progressing.");
            put(view, status, ConditionType::Progressing, True, "ReplicaSetUpdated", &message);
            return None;
        }
        Progress::Queued => (Unknown, QUEUED, "The update has yet to start".to_owned()),
        Progress::Held => (Unknown, HELD, "The update is held at a release gate".to_owned()),
        Progress::Paused => (Unknown, PAUSED, "Rollout is paused".to_owned()),
        Progress::Resumed => (Unknown, "RolloutResumed", "Rollout is resumed".to_owned()),
        Progress::Retried => (Unknown, "RolloutRetry", "Retrying Rollout after abort".to_owned()),
        Progress::Finished => (True, FINISHED, format!("ReplicaSet {name:?} has successfully progressed.")),
        Progress::NoLongerAvailable => (True, "ReplicaSetNotAvailable", NOT_AVAILABLE.to_owned()),
        Progress::TimedOut { aborts: false } => (False, TIMED_OUT, timed_out()),
        Progress::CreationRefused(why) => {
            (False, CREATE_ERROR, format!("Failed to create new replica set {name:?}: {why}"))
        }
        Progress::Created => (True, "NewReplicaSetCreated", format!("Created new replica set {name:?}")),
    };
    let is_news = set(view, status, ConditionType::Progressing, value, reason, &message);
    (is_news && reason == CREATE_ERROR).then_some(Transition::CreationRefused(message))
}

fn aborted(view: &Observation, cause: Option<&str>, status: &mut RolloutStatus) -> Option<Transition> {
    let cause = cause.map(|cause| format!(": {cause}")).unwrap_or_default();
    let message = format!("Rollout aborted update to revision {}{cause}", view.revisions.number);
    // A retry can fail again before its own status is written.
    (view.stored.aborted_at != status.aborted_at || reason(status) != ABORTED).then(|| {
        put(view, status, ConditionType::Progressing, ConditionStatus::False, ABORTED, &message);
        Transition::Aborted(message)
    })
}

/// Those that follow from the rest of the status.
pub fn update(found: Findings, is_finished: bool, status: &mut RolloutStatus) -> Option<Transition> {
    let view = found.view;
    status.conditions.retain(|condition| condition.kind != ConditionType::InvalidSpec);
    let is_paused = view.spec.paused || !status.pause_conditions.is_empty();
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
    let is_news = set(view, status, ConditionType::Completed, is_completed, "RolloutCompleted", "RolloutCompleted");
    // Its time is when the update arrived at the release gates, which orders the line.
    if found.class.state.is_queued() && reason(view.stored) != QUEUED {
        put(view, status, ConditionType::Completed, ConditionStatus::False, "RolloutCompleted", "RolloutCompleted");
    }
    (is_news && !is_completed).then_some(Transition::NoLongerCompleted)
}

/// Says why the Deployment of a `workloadRef` keeps pods that `scaleDown` would take.
pub fn workload(view: &Observation, status: &mut RolloutStatus) -> Option<Transition> {
    let (kind, name) = (ConditionType::WorkloadNotDrained, view.spec.workload_ref.as_ref().map_or("", |it| &it.name));
    let (reason, message) = match view.handover() {
        Some(Handover::LacksReplicas(pods)) => (
            "ReplicasNotSet",
            format!("Deployment {name} keeps its {pods} pods, as the Rollout would have only 1; set spec.replicas"),
        ),
        Some(Handover::ScaledUpAgain(pods)) => (
            "ScaledUpAgain",
            format!(
                "Deployment {name} runs {pods} pods beside the Rollout's, and may have been scaled up again on purpose; scale it to 0 if not"
            ),
        ),
        _ => {
            status.conditions.retain(|condition| condition.kind != kind);
            return None;
        }
    };
    let is_news = status.condition(&kind).is_none_or(|earlier| earlier.reason != reason);
    state(view, status, kind, reason, &message);
    is_news.then_some(Transition::WorkloadNotDrained(message))
}
