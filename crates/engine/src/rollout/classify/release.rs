//! What the release gates mean for this update (rule M).

use super::state::{Turn, skips_gates};
use crate::rollout::clearance::{Clearance, GROUP_ABORT, Gate, Mark, Start};
use crate::rollout::decisions::Decisions;
use crate::rollout::observe::Observation;
use crate::rollout::reasons::{ABORTED, QUEUED, reason};
use crate::rollout::settings::is_let_through;

/// The mark that an update is ready to pass, and the gate that holds it.
#[derive(Clone, Debug, Default)]
pub struct Passage {
    pub asks: Option<Mark>,
    pub held: Option<Gate>,
}

impl Passage {
    /// States that the update is ready for a mark, and says whether it may pass.
    pub fn try_for(&mut self, view: &Observation, decisions: &Decisions, mark: Mark, raises_share: bool) -> bool {
        self.asks = Some(mark);
        self.held = gate_before(view, decisions, mark, raises_share).cloned();
        self.held.is_none()
    }
}

/// None where no gate applies, or the update is one that none may hold.
fn clearance<'a>(view: &Observation<'a>, decisions: &Decisions) -> Option<&'a Clearance> {
    let is_exempt = || skips_gates(view, decisions) || is_let_through(view.metadata, &view.revisions.hash);
    view.snapshot.clearance.as_ref().filter(|_| !is_exempt())
}

pub fn gate_before<'a>(view: &Observation<'a>, decisions: &Decisions, mark: Mark, raises: bool) -> Option<&'a Gate> {
    clearance(view, decisions)?.gate_before(mark, raises)
}

/// Whether the status shows this update under way. Limits count by that, so it is stored before the update acts.
pub fn has_begun(view: &Observation) -> bool {
    view.stored.current_pod_hash == view.revisions.hash && !matches!(reason(view.stored), QUEUED | ABORTED)
}

pub fn is_queued(view: &Observation, decisions: &Decisions) -> bool {
    clearance(view, decisions).is_some() && !has_begun(view)
}

/// None if the update has no need to wait for its turn.
pub fn turn(view: &Observation, decisions: &Decisions, passage: &mut Passage) -> Option<Turn> {
    let clearance = clearance(view, decisions).filter(|_| !has_begun(view))?;
    if view.spec.paused {
        return Some(Turn::StandsAside);
    }
    passage.asks = Some(Mark::Start);
    Some(match &clearance.start {
        Start::Undecided => Turn::Undecided,
        Start::Granted => Turn::Come,
        Start::Held(gate) => {
            passage.held = Some(gate.clone());
            Turn::Later
        }
    })
}

/// Why the stored update must be aborted with its group.
pub fn group_abort(view: &Observation, decisions: &Decisions) -> Option<String> {
    let member = clearance(view, decisions)?.aborted_member.as_ref()?;
    let is_current = view.stored.current_pod_hash == view.revisions.hash && reason(view.stored) != ABORTED;
    (is_current && !decisions.abort).then(|| format!("Rollout {member} {GROUP_ABORT}"))
}
