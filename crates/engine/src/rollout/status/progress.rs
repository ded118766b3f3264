//! The `Progressing` condition, and the deadline that runs from it.

use rollweir_api::{ConditionStatus, ConditionType, RolloutStatus};

use super::conditions::{NOT_AVAILABLE, is_paused, put, set};
use super::waiting;
use crate::plan::{EventLevel, Kind, Lane, WriteError};
use crate::rollout::draft::Draft;
use crate::rollout::gates::{self, named_runs};
use crate::rollout::view::{View, seconds};
use crate::rollout::{Memory, commands};

pub const ABORTED: &str = "RolloutAborted";
pub const TIMED_OUT: &str = "ProgressDeadlineExceeded";
const FINISHED: &str = "NewReplicaSetAvailable";
const PAUSED: &str = "RolloutPaused";
const CREATE_ERROR: &str = "ReplicaSetCreateError";

fn reason(status: &RolloutStatus) -> &str {
    status.condition(&ConditionType::Progressing).map_or("", |condition| &condition.reason)
}

pub fn is_finished(status: &RolloutStatus) -> bool {
    reason(status) == FINISHED
}

pub fn update(view: &View, memory: &mut Memory, is_finished: bool, draft: &mut Draft) {
    use ConditionStatus::{False, True, Unknown};
    let (name, earlier) = (&view.revisions.name, reason(view.stored));
    let (value, reason, message) = if draft.status.abort {
        return report_abort(view, draft);
    } else if is_paused(view, &draft.status) && !draft.status.is_fully_promoted() {
        (Unknown, PAUSED, "Rollout is paused".to_owned())
    } else if is_finished {
        (True, FINISHED, format!("ReplicaSet {name:?} has successfully progressed."))
    } else if earlier == FINISHED && draft.status.current_pod_hash == view.stored.current_pod_hash {
        (True, "ReplicaSetNotAvailable", NOT_AVAILABLE.to_owned())
    } else if earlier.is_empty() || has_progressed(view.stored, &draft.status) {
        let message = format!("ReplicaSet {name:?} is progressing.");
        return put(view, &mut draft.status, ConditionType::Progressing, True, "ReplicaSetUpdated", message);
    } else if earlier == PAUSED {
        (Unknown, "RolloutResumed", "Rollout is resumed".to_owned())
    } else if earlier == ABORTED {
        (Unknown, "RolloutRetry", "Retrying Rollout after abort".to_owned())
    } else if is_overdue(view, memory, draft) {
        let message = format!("ReplicaSet {name:?} has timed out progressing.");
        if view.spec.progress_deadline_abort && !draft.status.is_fully_promoted() {
            (draft.abort_cause, draft.lane) = (Some(message), Lane::Recovery);
            commands::abort(view, draft);
            return report_abort(view, draft);
        }
        (False, TIMED_OUT, message)
    } else if let Some(WriteError::Refused(why)) = draft.failures().to_create(Kind::ReplicaSet, name) {
        (False, CREATE_ERROR, format!("Failed to create new replica set {name:?}: {why}"))
    } else if earlier == CREATE_ERROR && view.revisions.new.is_some() {
        (True, "NewReplicaSetCreated", format!("Created new replica set {name:?}"))
    } else {
        return;
    };
    if set(view, &mut draft.status, ConditionType::Progressing, value, reason, &message) && reason == CREATE_ERROR {
        draft.announce(EventLevel::Warning, CREATE_ERROR, message);
    }
}

pub fn report_abort(view: &View, draft: &mut Draft) {
    let cause = draft.abort_cause.as_ref().map(|cause| format!(": {cause}")).unwrap_or_default();
    let message = format!("Rollout aborted update to revision {}{cause}", view.revisions.number);
    // A retry can fail again before its own status is written.
    if view.stored.aborted_at != draft.status.aborted_at || reason(&draft.status) != ABORTED {
        put(view, &mut draft.status, ConditionType::Progressing, ConditionStatus::False, ABORTED, message.clone());
        draft.announce(EventLevel::Warning, ABORTED, message);
    }
}

fn has_progressed(earlier: &RolloutStatus, now: &RolloutStatus) -> bool {
    fn position(status: &RolloutStatus) -> impl PartialEq + '_ {
        (
            (&status.current_pod_hash, &status.stable_rs, status.current_step_index),
            (&status.blue_green.active_selector, &status.blue_green.preview_selector),
            status.canary.weights.as_ref().map_or(0, |weights| weights.canary.weight),
            named_runs(status).map(|run| run.status).collect::<Vec<_>>(),
            // The time spent invalid does not count.
            status.condition(&ConditionType::InvalidSpec).is_some(),
        )
    }
    let old_pods = |status: &RolloutStatus| status.replicas.saturating_sub(status.updated_replicas);
    position(earlier) != position(now)
        || now.updated_replicas > earlier.updated_replicas
        || now.ready_replicas > earlier.ready_replicas
        || now.available_replicas > earlier.available_replicas
        || old_pods(now) < old_pods(earlier)
}

fn is_overdue(view: &View, memory: &mut Memory, draft: &mut Draft) -> bool {
    let status = &draft.status;
    let step = view.spec.steps().get(draft.step_index());
    let is_gate = step.is_some_and(|step| step.analysis.is_some() || step.experiment.is_some())
        || (view.spec.blue_green().is_some() && named_runs(status).any(|run| !run.status.is_final()));
    // A gate takes as long as it takes, but one that cannot even begin has a deadline, from when that was so.
    let stalled_since = waiting::stalled_since(status).filter(|_| is_gate && gates::is_yet_to_be_created(view, status));
    let has_no_deadline = is_paused(view, status)
        || step.is_some_and(|step| step.pause.is_some())
        || (is_gate && stalled_since.is_none())
        || view
            .revisions
            .old()
            .any(|old| old.is_shrinking() || (old.size() > 0 && old.set.scale_down_deadline().is_some()));
    let Some(progressing) = status.condition(&ConditionType::Progressing).filter(|_| !has_no_deadline) else {
        return false;
    };
    let since = progressing.last_update_time;
    // The extra second makes up for the stored time being cut to whole seconds.
    let allowed = seconds(view.spec.progress_deadline_seconds()) + seconds(1) + memory.budget_wait_since(since);
    let since = [memory.first_pass_at, stalled_since].into_iter().flatten().fold(since, Ord::max);
    progressing.reason == TIMED_OUT || draft.has_passed(allowed, since)
}
