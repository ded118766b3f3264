//! Ends a step ahead of the status, where its end follows from what is stored.
//!
//! Any later pass, by any leader, comes to the same end. So the next weight need not wait for a status write, and under a
//! backlog that write is merged with the one after it.

use rollweir_api::PauseReason;

use super::gates::{drop_obsolete, gated_update};
use super::state::halt;
use crate::analysis::RunPurpose;
use crate::rollout::decisions::{Decisions, Transition};
use crate::rollout::observe::Observation;
use crate::time::after;

const PAUSE: PauseReason = PauseReason::CanaryPauseStep;

/// Says whether it has ended one that no person is waiting to see end.
pub fn end_step(view: &Observation, decisions: &mut Decisions) -> bool {
    let (steps, index, is_resumed) = (view.spec.steps(), decisions.step_index(), decisions.is_resumed());
    let Some(step) = steps.get(index).filter(|_| may_run_ahead(view, decisions)) else { return false };
    let is_over = match (&step.pause, decisions.pauses.as_slice()) {
        (Some(pause), pauses) => pause.length().ok().flatten().is_some_and(|length| match pauses {
            [only] => only.reason == PAUSE && after(only.start_time, length.unsigned_abs()) <= view.now,
            _ => is_resumed,
        }),
        (None, []) => step.analysis.is_some() && !is_resumed && view.has_step_passed(decisions),
        (None, _) => false,
    };
    if is_over {
        decisions.end_pause(&PAUSE);
        decisions.set_step(view.spec, index + 1);
        decisions.transitions.push(Transition::StepCompleted(index));
        drop_obsolete(view, decisions);
    }
    is_over && !is_resumed
}

/// Only into a step that stores nothing as it begins, and where nothing else counts by the stored index.
fn may_run_ahead(view: &Observation, decisions: &Decisions) -> bool {
    let Some(canary) = view.spec.canary() else { return false };
    let is_as_stored =
        !view.has_new_steps && view.decided.pod_hash == decisions.pod_hash && view.decided.aborted_at.is_none();
    is_as_stored
        && view.snapshot.clearance.is_none()
        && gated_update(view, decisions).is_some()
        && halt(view, decisions).is_none()
        && canary.steps.get(decisions.step_index() + 1).is_none_or(|next| next.set_weight.is_some())
        && canary.steps.iter().all(|step| step.set_canary_scale.is_none())
        && (canary.analysis.is_none() || view.named_run(decisions, RunPurpose::Background).is_some())
}
