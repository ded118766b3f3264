//! Completes a canary's steps, one a pass, and promotes it after the last.

use rollweir_api::{Pause, PauseReason, PingPongSide};

use crate::analysis::RunPurpose;
use crate::rollout::cause::Cause;
use crate::rollout::classify::gates::gated_update;
use crate::rollout::classify::{Position, Skip, UpdateState};
use crate::rollout::decisions::{Decisions, Transition};
use crate::rollout::observe::Observation;
use crate::rollout::observe::gates::{analysis, has_step_passed, named_run};
use crate::rollout::waits::Waits;

const PAUSE: PauseReason = PauseReason::CanaryPauseStep;

pub fn advance(
    view: &Observation,
    state: &UpdateState,
    reached: bool,
    decisions: &mut Decisions,
    waits: &mut Waits,
) -> Option<Transition> {
    let UpdateState::Updating { at, skip, halt, resumed } = *state else { return None };
    let may_go_on = halt.is_none() && is_background_watching(view, decisions);
    let Position::Step(index) = at else {
        decisions.end_pause(&PAUSE);
        return (reached && may_go_on).then(|| promote(view, skip, decisions));
    };
    let step = view.spec.steps().get(index)?;
    let is_complete = match &step.pause {
        // A resume that `spec.paused` holds back stays in the status until then.
        Some(_) if resumed => !view.spec.paused,
        Some(pause) => has_paused_enough(view, pause, decisions, waits) && may_go_on,
        None if step.analysis.is_some() || step.experiment.is_some() => {
            may_go_on && has_step_passed(view.snapshot, decisions)
        }
        None => may_go_on && reached,
    };
    if is_complete || step.pause.is_none() {
        decisions.end_pause(&PAUSE);
    }
    is_complete.then(|| {
        decisions.set_step(view.spec, index + 1);
        if view.spec.steps().get(index + 1).is_some_and(|next| next.pause.is_some()) {
            decisions.pause(PAUSE, view.stamp());
        }
        Transition::StepCompleted(index)
    })
}

/// False while a background analysis is due and does not exist yet.
fn is_background_watching(view: &Observation, decisions: &Decisions) -> bool {
    gated_update(view, decisions).is_none()
        || analysis(view.spec, decisions, RunPurpose::Background).is_none()
        || named_run(view.snapshot, decisions, RunPurpose::Background).is_some()
}

fn has_paused_enough(view: &Observation, pause: &Pause, decisions: &mut Decisions, waits: &mut Waits) -> bool {
    if view.spec.paused && decisions.paused_at(&PAUSE).is_none() {
        return false;
    }
    let start = decisions.pause(PAUSE, view.stamp());
    let length = pause.length().ok().flatten().map(|length| length.unsigned_abs());
    let goes_on = length.is_none_or(|length| waits.during(length, start));
    if goes_on {
        waits.on(Cause::Planned, if length.is_some() { "a timed pause" } else { "paused until promoted" });
    }
    !goes_on
}

fn promote(view: &Observation, skip: Option<Skip>, decisions: &mut Decisions) -> Transition {
    if view.spec.canary().is_some_and(|canary| canary.ping_pong.is_some()) {
        let was_ping = decisions.stable_side == Some(PingPongSide::Ping);
        decisions.stable_side = Some(if was_ping { PingPongSide::Pong } else { PingPongSide::Ping });
    }
    match skip {
        Some(Skip::PromoteFull) => decisions.promote("Full promotion requested"),
        Some(_) => decisions.promote("Rollback within window"),
        None => decisions.promote(format!("Completed all {} canary steps", view.spec.steps().len())),
    }
}
