//! Which steps a closed window holds, and when a person has let an update past a gate.

use rollweir_api::RolloutSpec;

use crate::rollout::classify::{Class, Position, has_begun};
use crate::rollout::decisions::Decisions;
use crate::rollout::observe::Observation;
use crate::rollout::reasons::{HELD, reason};
use crate::rollout::settings::is_let_through;
use crate::rollout::target::at_position;

/// Whether the step after this one, or the end of the steps, sends the new revision more requests.
pub fn next_raises_share(spec: &RolloutSpec, index: usize) -> bool {
    let [now, next] = [index, index + 1].map(|index| at_position(spec, Position::Step(index)));
    let experiment = spec.steps().get(index + 1).and_then(|step| step.experiment.as_ref());
    next.weight > now.weight
        || next.rules.header.iter().any(|rule| !now.rules.header.contains(rule))
        || next.rules.mirror.iter().any(|rule| !now.rules.mirror.contains(rule))
        || experiment.is_some_and(|it| it.templates.iter().any(|template| template.weight.is_some()))
}

/// The means by which a person has taken this pass's decisions past a gate.
pub fn let_through_by(view: &Observation, class: &Class, decisions: &Decisions) -> Option<&'static str> {
    let clearance = view.snapshot.clearance.as_ref().filter(|_| class.state.is_updating())?;
    let has_moved = (view.decided.step, &view.decided.active_hash) != (decisions.step, &decisions.active_hash);
    let has_passed = !has_begun(view) || reason(view.stored) == HELD || (has_moved && clearance.closed.is_some());
    let by_annotation = is_let_through(view.metadata, &view.revisions.hash).then_some("its let-through annotation");
    class.decisions.promote_full.then_some("a full promotion").or(by_annotation).filter(|_| has_passed)
}
