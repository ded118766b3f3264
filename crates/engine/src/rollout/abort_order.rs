//! Whether an abort that is found beside a new template was given before it, or is meant for it (rule D).

use std::cmp::Ordering;

use rollweir_api::ConditionType;

use super::revisions::is_observed_generation;
use super::view::View;
use super::{Memory, gates, status};

/// Whether the abort is known to be meant for an earlier update. When in doubt, it is not.
pub fn is_earlier(view: &View, has_seen_it_before: bool) -> bool {
    // An edit's time is that of its writer's last change, which may be another than the template's.
    let is_only_edit = view.stored.observed_generation.parse() == Ok(view.metadata.generation - 1);
    view.stored.aborted_at.is_some() || has_seen_it_before || (is_only_edit && order(view) == Some(Ordering::Less))
}

/// Whether an abort that we have stamped was given after the edit all the same: anew, or while the edit was held.
pub fn is_later(view: &View) -> bool {
    let (stored, given) = (view.stored, view.metadata.abort_order.as_ref().map(|order| order.aborted_by));
    let was_held = (stored.condition(&ConditionType::InvalidSpec).is_some() && is_observed_generation(view.snapshot))
        || status::waits_to_read(stored);
    order(view) == Some(Ordering::Greater) && (was_held || given > stored.aborted_at)
}

/// Notes an edit that waits with no abort beside it, as a user's abort that comes later is meant for it.
pub fn note_edit(view: &View, memory: &mut Memory) {
    if gates::stored_failure(view).is_some() {
        memory.unaborted_edit = None;
    } else if !view.stored.abort {
        memory.unaborted_edit = Some(edit(view));
    }
}

/// Whether we saw the edit before the abort was given.
pub fn was_seen_later(view: &View, memory: &Memory) -> bool {
    memory.unaborted_edit.as_ref().is_some_and(|seen| *seen == edit(view))
}

fn edit(view: &View) -> (String, String) {
    (view.template().hash(None), view.spec.step_hash())
}

/// The abort's time against the edit's. A workload's edits are not on the Rollout's record.
fn order(view: &View) -> Option<Ordering> {
    let order = view.metadata.abort_order.as_ref().filter(|_| view.spec.workload_ref.is_none())?;
    Some(order.aborted_by.cmp(&order.edited_by?))
}
