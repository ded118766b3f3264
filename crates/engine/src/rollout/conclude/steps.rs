//! Completes a canary's steps, one a pass, and promotes it after the last.

use rollweir_api::{Pause, PauseReason, PingPongSide, StepPhase, StepPluginStatus};

use super::release::next_raises_share;
use crate::analysis::RunPurpose;
use crate::rollout::classify::{Passage, Position, Skip, UpdateState, gated_update};
use crate::rollout::clearance::Mark;
use crate::rollout::decisions::{Decisions, Transition};
use crate::rollout::moves::Findings;
use crate::rollout::observe::Observation;
use crate::rollout::waits::Waits;

const PAUSE: PauseReason = PauseReason::CanaryPauseStep;

pub fn advance(found: Findings, reached: bool, decisions: &mut Decisions, passage: &mut Passage, waits: &mut Waits) {
    let Findings { view, class, target, .. } = found;
    let UpdateState::Updating { at, skip, halt, resumed } = class.state else { return };
    let may_go_on = halt.is_none() && is_background_watching(view, decisions);
    let has_reached = |passage: &mut Passage| {
        passage.held = target.capped_by.clone().filter(|_| !reached);
        reached
    };
    let Position::Step(index) = at else {
        decisions.end_pause(&PAUSE);
        // A routed canary without steps gets its traffic by the promotion.
        let raises_share = target.weight < view.spec.max_traffic_weight();
        if has_reached(passage) && may_go_on && passage.try_for(view, decisions, Mark::Promotion, raises_share) {
            promote(view, skip, decisions);
        }
        return;
    };
    let Some(step) = view.spec.steps().get(index) else { return };
    let mut is_complete = match &step.pause {
        // A resume that `spec.paused` holds back stays in the status until then.
        Some(_) if resumed => !view.spec.paused,
        Some(pause) => has_paused_enough(view, pause, decisions, waits) && may_go_on,
        None if step.analysis.is_some() || step.experiment.is_some() => may_go_on && view.has_step_passed(decisions),
        None if step.plugin.is_some() => {
            let has_passed = |run: &StepPluginStatus| run.disabled || run.phase == Some(StepPhase::Successful);
            may_go_on && decisions.plugin_run().is_some_and(has_passed)
        }
        None => has_reached(passage) && may_go_on,
    };
    let next = Mark::of_step(view.spec, index + 1);
    if is_complete && !passage.try_for(view, decisions, next, next_raises_share(view.spec, index)) {
        // A pause that is over stays in the status as a resume.
        decisions.pauses.retain(|pause| pause.reason != PAUSE);
        is_complete = false;
    }
    if is_complete || step.pause.is_none() {
        decisions.end_pause(&PAUSE);
    }
    if is_complete {
        decisions.set_step(view.spec, index + 1);
        if view.spec.steps().get(index + 1).is_some_and(|next| next.pause.is_some()) {
            decisions.pause(PAUSE, view.stamp());
        }
        decisions.transitions.push(Transition::StepCompleted(index));
    }
}

/// False while a background analysis is due and does not exist yet.
fn is_background_watching(view: &Observation, decisions: &Decisions) -> bool {
    gated_update(view, decisions).is_none()
        || view.analysis(decisions, RunPurpose::Background).is_none()
        || view.named_run(decisions, RunPurpose::Background).is_some()
}

fn has_paused_enough(view: &Observation, pause: &Pause, decisions: &mut Decisions, waits: &mut Waits) -> bool {
    if view.spec.paused && decisions.paused_at(&PAUSE).is_none() {
        return false;
    }
    let start = decisions.pause(PAUSE, view.stamp());
    !waits.for_pause(pause.length().ok().flatten().map(|length| length.unsigned_abs()), start)
}

fn promote(view: &Observation, skip: Option<Skip>, decisions: &mut Decisions) {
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
