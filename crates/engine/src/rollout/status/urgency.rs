//! Tells a status that records a decision from one that only reports, and can wait to be merged into the next.

use std::time::Duration;

use rollweir_api::{ConditionStatus, ConditionType, Phase, RolloutStatus};

use super::waiting;
use crate::plan::Lane;
use crate::rollout::draft::{Cause, Draft};
use crate::rollout::gates::named_runs;
use crate::rollout::memory::{Timers, after};
use crate::rollout::retirement::delay;
use crate::rollout::view::View;

/// Pods that start together turn ready within about this time.
const IDLE_HOLD: Duration = Duration::from_millis(500);
const BACKLOG_HOLD: Duration = Duration::from_secs(30);
/// How often a held report looks whether the backlog is over.
const BACKLOG_RECHECK: Duration = Duration::from_secs(2);
/// After a scale-down delay this short, the status that ends the update comes soon enough to tell of its health.
const SHORT_DELAY: Duration = Duration::from_secs(5);

/// The lane in which to write a changed status now; none to hold it back.
pub fn lane(view: &View, timers: &mut Timers, draft: &mut Draft) -> Option<Lane> {
    if is_urgent(view, draft) {
        let is_resize = view.stored.observed_generation != draft.status.observed_generation
            && view.revisions.new.is_some()
            && view.stored.stable_rs == view.revisions.hash;
        return Some(if is_resize { Lane::Recovery } else { draft.lane });
    }
    let since = timers.since("status differs", view.now);
    if !view.snapshot.backlog {
        return draft.has_passed(IDLE_HOLD, since).then_some(draft.lane);
    }
    if waiting::begins_for_pods(view.stored, &draft.status) || draft.has_passed(BACKLOG_HOLD, since) {
        // Telling of a wait for budget must not spend the budget that is waited for.
        return Some(if draft.waits_for(Cause::Budget) { Lane::Housekeeping } else { Lane::Bulk });
    }
    draft.has_come(after(view.now, BACKLOG_RECHECK));
    None
}

fn is_urgent(view: &View, draft: &Draft) -> bool {
    let (stored, next) = (view.stored, &draft.status);
    let changed = |kind| stored.condition(&kind) != next.condition(&kind);
    let became = |kind, status: ConditionStatus| {
        let is_so = |it: &RolloutStatus| it.condition(&kind).is_some_and(|condition| condition.status == status);
        is_so(next) && !is_so(stored)
    };
    let ends_soon = view.snapshot.backlog
        && view.spec.canary().is_some_and(|canary| delay(canary.scale_down_delay_seconds) <= SHORT_DELAY);
    let is_notable = |phase: &Option<Phase>| matches!(phase, Some(Phase::Paused | Phase::Degraded));
    let phase_matters =
        is_notable(&stored.phase) || is_notable(&next.phase) || (next.phase == Some(Phase::Healthy) && !ends_soon);

    !has_same_decisions(stored, next)
        || (draft.weights_matter && stored.canary.weights != next.canary.weights)
        || (phase_matters && stored.phase != next.phase)
        || changed(ConditionType::InvalidSpec)
        || (changed(ConditionType::Waiting) && (draft.waits_for(Cause::Write) || draft.waits_for(Cause::Router)))
        || became(ConditionType::Healthy, ConditionStatus::True)
        || became(ConditionType::Progressing, ConditionStatus::False)
}

fn has_same_decisions(left: &RolloutStatus, right: &RolloutStatus) -> bool {
    fn decisions(status: &RolloutStatus) -> impl PartialEq + '_ {
        let (canary, blue_green) = (&status.canary, &status.blue_green);
        (
            (&status.observed_generation, &status.workload_observed_generation, status.collision_count),
            (&status.current_pod_hash, &status.stable_rs, &status.current_step_hash, status.current_step_index),
            (status.abort, status.aborted_at, status.promote_full, status.restarted_at),
            (status.controller_pause, &status.pause_conditions),
            (&canary.current_experiment, &canary.stable_ping_pong),
            (&blue_green.active_selector, blue_green.scale_up_preview_check_point),
            named_runs(status).map(|run| &run.name).collect::<Vec<_>>(),
        )
    }
    decisions(left) == decisions(right)
}
