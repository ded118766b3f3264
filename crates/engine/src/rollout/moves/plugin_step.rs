//! Calls step plugins, one call at a time. Nothing else in a pass waits for one.

use std::time::Duration;

use rollweir_api::StepOperation;

use super::{Agenda, Findings};
use crate::plan::Effect;
use crate::plugins::StepAnswer;
use crate::rollout::classify::UpdateState;
use crate::rollout::waits::Cause;

/// After a plugin could not be asked.
const RETRY: Duration = Duration::from_secs(2);

pub fn call(Findings { view, class, .. }: Findings, agenda: &mut Agenda) {
    let (stored, decisions, last) = (&view.decided, &class.decisions, view.notes.step_call.as_deref());
    let Some((call, due)) = stored.next_plugin_call(view.spec) else { return };
    // A call is made only on what is stored, and only if this pass has not overturned that.
    if decisions.next_plugin_call(view.spec).is_none_or(|(next, _)| next != call) {
        return;
    }
    let may_run = matches!(class.state, UpdateState::Updating { skip: None, halt: None, .. });
    if call.operation == StepOperation::Run && !(may_run && decisions.pauses.is_empty()) {
        return;
    }
    let failure = stored.plugin_run().filter(|run| run.phase == Some(rollweir_api::StepPhase::Error));
    match (last.and_then(|last| last.obstacle.as_ref()), failure.filter(|_| call.operation == StepOperation::Run)) {
        (Some(obstacle), _) => agenda.waits.on(Cause::Step, obstacle),
        (_, Some(run)) => agenda.waits.on(Cause::Step, format!("plugin {}: {}", run.name, run.message)),
        _ => agenda.waits.on(Cause::Planned, format!("plugin {} is at work on a step", call.plugin)),
    }
    let is_free = last.is_none_or(|last| match &last.answer {
        Some((StepAnswer::Unavailable(_), at)) => !agenda.waits.during(RETRY, *at),
        _ => false,
    });
    if is_free && !agenda.waits.until(due) {
        agenda.act(agenda.lane, Effect::Step(Box::new(call)), Vec::new());
    }
}
