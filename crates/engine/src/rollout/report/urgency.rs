//! Tells a status that records a decision from one that only reports, and can wait to be merged into the next.

use std::time::Duration;

use rollweir_api::{ConditionStatus, ConditionType, Phase, RolloutStatus};

use crate::plan::Lane;
use crate::rollout::decisions::Decisions;
use crate::rollout::moves::{Findings, delay};
use crate::rollout::observe::Observation;
use crate::rollout::reasons::{HELD, QUEUED, reason};
use crate::rollout::waits::{Cause, Fact, Waits};
use crate::time::after;

/// Pods that start together turn ready within about this time.
const IDLE_HOLD: Duration = Duration::from_millis(500);
const BACKLOG_HOLD: Duration = Duration::from_secs(30);
/// How often a held report looks whether the backlog is over.
const BACKLOG_RECHECK: Duration = Duration::from_secs(2);
/// Under a backlog, with a delay this short, `Healthy` waits for the update's last status write, which saves a request.
const SHORT_DELAY: Duration = Duration::from_secs(5);

/// The lane in which to write a changed status now; none to hold it back.
pub fn lane(
    Findings { view, class, .. }: Findings,
    next: &RolloutStatus,
    usual: Lane,
    weights_matter: bool,
    waits: &mut Waits,
) -> Option<Lane> {
    let stored = view.stored;
    if *next == view.snapshot.rollout.status {
        return None;
    }
    let ahead = (class.is_ahead && view.snapshot.backlog).then_some(&class.decisions);
    if is_urgent(view, ahead, next, waits) || (weights_matter && stored.canary.weights != next.canary.weights) {
        let is_resize = stored.observed_generation != next.observed_generation
            && view.revisions.new.is_some()
            && stored.stable_rs == view.revisions.hash;
        return Some(if is_resize { Lane::Recovery } else { usual });
    }
    let since = waits.since(Fact::StatusDiffers);
    if !view.snapshot.backlog {
        return (!waits.during(IDLE_HOLD, since)).then_some(usual);
    }
    let begins_to_wait_for_pods = Cause::Pods.named_in(next).is_some() && Cause::Pods.named_in(stored).is_none();
    if begins_to_wait_for_pods || !waits.during(BACKLOG_HOLD, since) {
        // Telling of a wait for budget must not spend the budget that is waited for.
        return Some(if has(waits, Cause::Budget) { Lane::Housekeeping } else { Lane::Bulk });
    }
    waits.wake_at(after(view.now, BACKLOG_RECHECK));
    None
}

fn has(waits: &Waits, cause: Cause) -> bool {
    waits.causes().iter().any(|(other, _)| *other == cause)
}

/// `ahead` has the decisions that need not be stored yet, as they follow from those that are.
fn is_urgent(view: &Observation, ahead: Option<&Decisions>, next: &RolloutStatus, waits: &Waits) -> bool {
    let stored = view.stored;
    let changed = |kind| stored.condition(&kind) != next.condition(&kind);
    let became = |kind, status: ConditionStatus| {
        let is_so = |it: &RolloutStatus| it.condition(&kind).is_some_and(|condition| condition.status == status);
        is_so(next) && !is_so(stored)
    };
    let ends_soon = view.snapshot.backlog
        && view.spec.canary().is_some_and(|canary| delay(canary.scale_down_delay_seconds) <= SHORT_DELAY);
    let is_notable = |phase: &Option<Phase>| matches!(phase, Some(Phase::Paused | Phase::Degraded));
    let phase_matters = (is_notable(&stored.phase) && ahead.is_none())
        || is_notable(&next.phase)
        || (next.phase == Some(Phase::Healthy) && !ends_soon);

    let known = Decisions { transitions: Vec::new(), ..ahead.unwrap_or(&view.decided).clone() };

    known.without_run_results() != Decisions::of(next).without_run_results()
        || stored.observed_generation != next.observed_generation
        || stored.workload_observed_generation != next.workload_observed_generation
        || !view.snapshot.rollout.status.unreadable.is_empty()
        || (phase_matters && stored.phase != next.phase)
        || (reason(stored) == QUEUED) != (reason(next) == QUEUED)
        || (reason(stored) == HELD && reason(next) != HELD)
        || changed(ConditionType::InvalidSpec)
        || (changed(ConditionType::Waiting) && (has(waits, Cause::Write) || has(waits, Cause::Router)))
        || became(ConditionType::Healthy, ConditionStatus::True)
        || became(ConditionType::Progressing, ConditionStatus::False)
}
