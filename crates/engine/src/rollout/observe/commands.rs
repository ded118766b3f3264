//! Notices a new update, and which of the commands that stand beside it were given for an earlier one (rule D).

use std::cmp::Ordering;

use rollweir_api::ConditionType;

use super::revisions::Revisions;
use crate::rollout::memory::{Aliases, CommandsAtStart, Notes, WaitingEdit};
use crate::rollout::snapshot::Snapshot;
use crate::rollout::waits::Cause;

/// Adopts a step hash of an unknown make, if the last controller stored it for these very steps.
pub fn has_new_steps(snapshot: &Snapshot, aliases: &mut Aliases) -> bool {
    let (spec, stored) = (&snapshot.rollout.spec, &snapshot.rollout.status.current_step_hash);
    if spec.has_step_hash(stored) {
        return false;
    }
    if !aliases.sealed && snapshot.is_observed() {
        aliases.add(&spec.step_hash(), stored);
    }
    !aliases.contains(&spec.step_hash(), stored)
}

pub fn note(snapshot: &Snapshot, revisions: &Revisions, has_new_steps: bool, notes: &mut Notes) {
    let stored = &snapshot.rollout.status;
    if !has_new_steps && stored.current_pod_hash == revisions.hash {
        (notes.commands_at_start, notes.waiting_edit, notes.has_seen_abort) = (None, None, stored.abort);
        return;
    }
    let was_unpromoted = note_edit(snapshot, notes).was_unpromoted;
    notes.has_seen_abort &= stored.abort;
    // An edit's time is that of its writer's last change, which may be another than the template's.
    let came_first = snapshot.unobserved_edits() == Some(1) && abort_against_edit(snapshot) == Some(Ordering::Less);
    let update = (revisions.number, revisions.hash.clone());
    notes.commands_at_start.take_if(|commands| commands.update != update);
    let commands = notes.commands_at_start.get_or_insert(CommandsAtStart {
        update,
        // When in doubt, an abort is meant for the new update.
        abort: stored.abort && (stored.aborted_at.is_some() || notes.has_seen_abort || came_first),
        // With no update under way, a full promotion can only be meant for the next one.
        promote_full: stored.promote_full && !stored.is_fully_promoted(),
    });
    commands.promote_full &= !was_unpromoted;
}

pub fn note_edit<'a>(snapshot: &Snapshot, notes: &'a mut Notes) -> &'a WaitingEdit {
    let (stored, hashes) =
        (&snapshot.rollout.status, (snapshot.template().hash(None), snapshot.rollout.spec.step_hash()));
    notes.waiting_edit.take_if(|edit| edit.hashes != hashes);
    let edit = notes.waiting_edit.get_or_insert_with(|| WaitingEdit { hashes, ..WaitingEdit::default() }.into());
    if !stored.abort {
        edit.stamp_before_abort = Some(stored.aborted_at);
    }
    edit.is_aborted = stored.abort && (edit.is_aborted || edit.stamp_before_abort == Some(stored.aborted_at));
    edit.was_unpromoted |= !stored.promote_full;
    edit
}

/// Whether the abort, even if we have stamped it, was given after the edit: as we saw, anew, or while the edit was held.
pub fn abort_follows_edit(snapshot: &Snapshot, notes: &Notes) -> bool {
    if notes.waiting_edit.as_ref().is_some_and(|edit| edit.is_aborted) {
        return true;
    }
    let (stored, order) = (&snapshot.rollout.status, snapshot.rollout.metadata.abort_order.as_ref());
    let was_invalid = stored.condition(&ConditionType::InvalidSpec).is_some() && snapshot.unobserved_edits() == Some(0);
    let is_anew = order.map(|order| order.aborted_by) > stored.aborted_at;
    abort_against_edit(snapshot) == Some(Ordering::Greater)
        && (is_anew || was_invalid || Cause::Read.named_in(stored).is_some())
}

/// A workload's edits are not on the Rollout's record.
fn abort_against_edit(snapshot: &Snapshot) -> Option<Ordering> {
    let order =
        snapshot.rollout.metadata.abort_order.as_ref().filter(|_| snapshot.rollout.spec.workload_ref.is_none())?;
    Some(order.aborted_by.cmp(&order.edited_by?))
}
