//! `status.duration`: when an update began and ended, how, and how long it waited for people.

use rollweir_api::{CompletionStatus, DurationStatus, PauseReason, RolloutStatus};

use crate::rollout::classify::skips_gates;
use crate::rollout::decisions::Decisions;
use crate::rollout::observe::Observation;

/// Only the start of an update creates the field, so a CRD that prunes it causes no further write.
pub fn update(view: &Observation, status: &mut RolloutStatus) {
    let (stored, now) = (view.stored, view.stamp());
    let is_complete = status.is_fully_promoted() && view.new_available() >= view.replicas();
    let is_new = stored.current_pod_hash != status.current_pod_hash;
    let is_retry = stored.aborted_at.is_some() && !status.abort;
    let was_running = stored.duration.as_ref().is_some_and(|duration| duration.finished_at.is_none());
    let is_rollback = view.revisions.is_promoted() || view.revisions.distance_back().is_some();

    let ending = if is_new && was_running && is_rollback {
        let is_fast = skips_gates(view, &Decisions::of(status));
        Some(if is_fast { CompletionStatus::FastRolledBack } else { CompletionStatus::RolledBack })
    } else {
        if (is_new || is_retry) && !is_complete {
            status.duration = Some(DurationStatus { rollout_started_at: Some(now), ..DurationStatus::default() });
        }
        (stored.promote_full && status.is_fully_promoted()).then_some(CompletionStatus::FastPromoted)
    };
    let has_ended = is_complete || status.abort;
    let waits_for_user = !has_ended && waits_for_user(view, status);
    let Some(duration) = status.duration.as_mut().filter(|duration| duration.finished_at.is_none()) else { return };
    duration.completion_status = ending.or(duration.completion_status.take());
    if waits_for_user {
        duration.manual_pause_started_at.get_or_insert(now);
    } else if let Some(start) = duration.manual_pause_started_at.take() {
        let total = duration.total_manual_pause_duration_seconds.get_or_insert(0);
        *total = total.saturating_add(now.duration_since(start).as_secs().max(0));
    }
    if has_ended {
        duration.finished_at = Some(now);
        let usual = if is_complete { CompletionStatus::Promoted } else { CompletionStatus::Aborted };
        duration.completion_status.get_or_insert(usual);
    }
}

fn waits_for_user(view: &Observation, status: &RolloutStatus) -> bool {
    let step = status.current_step_index.and_then(|index| view.spec.steps().get(usize::try_from(index).ok()?));
    view.spec.paused
        || status.pause_conditions.iter().any(|pause| match pause.reason {
            PauseReason::CanaryPauseStep => {
                step.and_then(|step| step.pause.as_ref()).is_some_and(|it| it.duration.is_none())
            }
            PauseReason::BlueGreenPause => {
                view.spec.blue_green().is_some_and(|it| it.auto_promotion_enabled == Some(false))
            }
            _ => true,
        })
}
