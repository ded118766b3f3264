//! The passes over a Rollout that cannot go on. It stays where it is and says why, and an abort still acts (rule C).

use std::time::Duration;

use rollweir_api::ConditionType;

use super::draft::{Cause, Draft};
use super::pass::steer;
use super::snapshot::is_named;
use super::view::View;
use super::writes::{replica_sets, services};
use super::{Memory, abort_order, commands, gates, status};
use crate::plan::{Lane, Plan};

/// No event tells that a cache has become readable.
const UNREADABLE_RECHECK: Duration = Duration::from_secs(5);

/// Holds an invalid Rollout.
pub fn refuse(view: &View, memory: &mut Memory, mut draft: Draft, message: String) -> Plan {
    abort_if_due(view, memory, &mut draft);
    status::report_invalid(view, memory, message, &mut draft);
    draft.into_plan()
}

/// Like [`refuse`], for a fault that lies in other objects. They may have been applied together with the Rollout.
pub fn suspect(view: &View, memory: &mut Memory, draft: Draft, message: String) -> Plan {
    let stored = view.stored.condition(&ConditionType::InvalidSpec);
    memory.suspects_lag = stored.is_none_or(|stored| stored.message != status::shortened(&message));
    if memory.suspects_lag && view.snapshot.may_lag {
        let cause = format!("reading the objects that it names, as it seems invalid: {message}");
        return stand_still(view, memory, draft, Cause::Read, &cause);
    }
    refuse(view, memory, draft, message)
}

/// Holds an update whose stable ReplicaSet was deleted, and makes that again if we still know it.
pub fn without_stable(view: &View, memory: &mut Memory, mut draft: Draft) -> Plan {
    if let Some(set) = &memory.last_stable {
        replica_sets::restore(set, &mut draft);
    }
    let refusal = draft.waits.first().map(|wait| format!(" ({})", wait.message)).unwrap_or_default();
    let cause = format!(
        "the stable ReplicaSet {}-{} was deleted during this update{refusal}; put its pod template back, or promote in full",
        view.metadata.name, view.stored.stable_rs
    );
    stand_still(view, memory, draft, Cause::Stable, &cause)
}

/// Holds a Rollout that lacks something to go by.
pub fn stand_still(view: &View, memory: &mut Memory, mut draft: Draft, cause: Cause, message: &str) -> Plan {
    if cause == Cause::Read {
        draft.has_passed(UNREADABLE_RECHECK, view.now);
    }
    abort_if_due(view, memory, &mut draft);
    status::report_standstill(view, &mut memory.timers, cause, message, &mut draft);
    draft.into_plan()
}

/// By a user or by a failed analysis.
fn abort_if_due(view: &View, memory: &mut Memory, draft: &mut Draft) {
    abort_order::note_edit(view, memory);
    if !must_abort(view) {
        return;
    }
    // A full promotion ends the abort before it, and waits for the hold to end. A later abort can then be told apart.
    if view.stored.promote_full && view.stored.aborted_at.is_some() {
        (draft.status.abort, draft.status.aborted_at) = (false, None);
        return;
    }
    draft.lane = Lane::Recovery;
    draft.abort_cause = gates::stored_failure(view);
    commands::abort(view, draft);
    let can_steer = can_steer(view);
    if can_steer {
        let steering = steer(view, memory, draft, false);
        replica_sets::resize(view, &steering.sizes, draft);
    }
    services::return_to_stable(view, |name| !can_steer || !is_named(view.spec, name), draft);
    gates::stop_unnamed(view, draft);
}

/// Whether enough of the spec makes sense to move routes and pods by. If not, only its Services can move.
fn can_steer(view: &View) -> bool {
    let one_strategy = view.spec.canary().is_some() != view.spec.blue_green().is_some();
    // Routes that the spec no longer tells of may still lead to the canary's pods, which must then stay.
    let has_lost_routes = view.stored.canary.weights.is_some() && view.spec.traffic_routing().is_none();
    one_strategy && !has_lost_routes && view.replicas() >= 0 && view.spec.max_traffic_weight() > 0
}

pub fn must_abort(view: &View) -> bool {
    (view.stored.abort || gates::stored_failure(view).is_some())
        && view.revisions.new.is_some()
        && !view.revisions.is_promoted()
}

/// Whether an abort may have yet to take traffic off the stored update, so that nothing may be waited for.
pub fn has_abort_to_finish(view: &View) -> bool {
    let stored = view.stored;
    let has_weight = stored.canary.weights.as_ref().is_some_and(|weights| weights.canary.weight > 0);
    (stored.abort && (stored.aborted_at.is_none() || has_weight)) || gates::stored_failure(view).is_some()
}
