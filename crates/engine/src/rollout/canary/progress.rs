//! Completes a canary's steps, one a pass, and promotes it after the last.

use rollweir_api::{CanaryStep, CanaryStrategy, Pause, PauseReason, PingPongSide};

use super::is_halted;
use crate::plan::EventLevel;
use crate::rollout::draft::{Cause, Draft};
use crate::rollout::view::View;
use crate::rollout::{commands, gates, steps};

pub fn advance(view: &View, strategy: &CanaryStrategy, reached: bool, resumed: bool, draft: &mut Draft) {
    let index = draft.step_index();
    let step = strategy.steps.get(index);
    if step.is_none_or(|step| step.pause.is_none()) {
        draft.end_pause(&PauseReason::CanaryPauseStep);
    }
    let Some(step) = step else {
        if reached && may_go_on(view, draft) {
            promote(view, strategy, draft);
        }
        return;
    };
    if !is_complete(view, step, reached, resumed, draft) {
        return;
    }
    draft.end_pause(&PauseReason::CanaryPauseStep);
    commands::set_step(view, &mut draft.status, index + 1);
    let message = format!("Rollout step {}/{} completed ({})", index + 1, strategy.steps.len(), steps::describe(step));
    draft.announce(EventLevel::Milestone, "RolloutStepCompleted", message);
    if strategy.steps.get(index + 1).is_some_and(|next| next.pause.is_some()) {
        draft.pause(PauseReason::CanaryPauseStep, view.stamp());
    }
}

fn may_go_on(view: &View, draft: &Draft) -> bool {
    !is_halted(view, &draft.status) && gates::is_background_watching(view, &draft.status)
}

fn is_complete(view: &View, step: &CanaryStep, reached: bool, resumed: bool, draft: &mut Draft) -> bool {
    if let Some(pause) = &step.pause {
        // A resume that `spec.paused` holds back stays in the status until then.
        return if resumed {
            !view.spec.paused
        } else {
            has_paused_enough(view, pause, draft) && may_go_on(view, draft)
        };
    }
    let is_gate = step.analysis.is_some() || step.experiment.is_some();
    may_go_on(view, draft) && if is_gate { gates::has_step_passed(view, &draft.status) } else { reached }
}

fn has_paused_enough(view: &View, pause: &Pause, draft: &mut Draft) -> bool {
    let reason = PauseReason::CanaryPauseStep;
    if view.spec.paused && draft.status.pause_condition(&reason).is_none() {
        return false;
    }
    let start = draft.pause(reason, view.stamp());
    let length = pause.length().ok().flatten().map(|length| length.unsigned_abs());
    let is_over = length.is_some_and(|length| draft.has_passed(length, start));
    if !is_over {
        draft.wait(Cause::Planned, if length.is_some() { "a timed pause" } else { "paused until promoted" });
    }
    is_over
}

fn promote(view: &View, strategy: &CanaryStrategy, draft: &mut Draft) {
    let why = if draft.status.promote_full {
        "Full promotion requested".to_owned()
    } else if view.is_within_rollback_window() {
        "Rollback within window".to_owned()
    } else {
        format!("Completed all {} canary steps", strategy.steps.len())
    };
    commands::promote(view, draft, &why);
    let canary = &mut draft.status.canary;
    if strategy.ping_pong.is_some() {
        let was_ping = canary.stable_ping_pong == Some(PingPongSide::Ping);
        canary.stable_ping_pong = Some(if was_ping { PingPongSide::Pong } else { PingPongSide::Ping });
        if let Some(weights) = &mut canary.weights {
            std::mem::swap(&mut weights.stable.weight, &mut weights.canary.weight);
        }
    }
}
