//! Folds the user's commands into the decisions: a new template or steps, abort, retry and full promotion (rule D).

use rollweir_api::PingPongSide;

use super::state::{fast_rollback_deadline, is_stable_or_fast_rollback, skips_gates};
use crate::rollout::decisions::{Decisions, Transition};
use crate::rollout::memory::CommandsAtStart;
use crate::rollout::observe::{Observation, abort_follows_edit};
use crate::rollout::waits::Waits;

pub fn accept(view: &Observation, decisions: &mut Decisions, waits: &mut Waits) {
    if view.has_new_steps {
        // The step hash is the last sign that this was a canary, whose stable revision has served.
        if view.spec.blue_green().is_some() && decisions.active_hash.is_empty() && !view.revisions.is_promoted() {
            decisions.active_hash.clone_from(&decisions.stable_hash);
        }
        decisions.step_hash = view.spec.step_hash();
    }
    if let Some(earlier) = &view.notes.commands_at_start {
        begin_update(view, earlier, decisions);
    }
    decisions.collision_count = view.revisions.collision_count;
    if view.revisions.is_promoted() {
        adopt_as_stable(view, decisions);
    } else if decisions.stable_hash.is_empty() {
        restate_stable(view, decisions);
    }

    // We stamp an abort that we have seen, so a stamped one is older than the full promotion beside it.
    decisions.abort &= !(decisions.promote_full && decisions.aborted_at.is_some());
    if decisions.abort {
        return decisions.abort(view.spec, view.stamp());
    }
    if decisions.aborted_at.is_some() {
        decisions.forget_gates();
        // Keep `abortedAt` while the abort's scale-down deadline runs, or the retry would look like a fast rollback and
        // skip analysis (rule J).
        decisions.aborted_at.take_if(|_| fast_rollback_deadline(view).is_none_or(|deadline| !waits.until(deadline)));
    }
    let skips_steps = skips_gates(view, decisions);
    if skips_steps {
        decisions.end_all_pauses();
    }
    decisions.set_step(view.spec, if skips_steps { usize::MAX } else { decisions.step_index() });
}

fn begin_update(view: &Observation, earlier: &CommandsAtStart, decisions: &mut Decisions) {
    decisions.end_all_pauses();
    decisions.forget_gates();
    decisions.abort &=
        (!earlier.abort && decisions.aborted_at.is_none()) || abort_follows_edit(view.snapshot, view.notes);
    decisions.promote_full &= !earlier.promote_full;
    (decisions.aborted_at, decisions.step, decisions.preview_passed) = (None, None, false);
    if decisions.pod_hash != view.revisions.hash {
        decisions.pod_hash.clone_from(&view.revisions.hash);
        // New pods need no restart, but one that is under way ends only once its evictions are counted. Behind a
        // release gate they may be long in coming.
        if view.has_counted_evictions() && view.snapshot.clearance.is_none() {
            decisions.restarted_at = view.spec.restart_at;
        }
        decisions.transitions.push(Transition::Updated);
        if decisions.stable_hash == view.revisions.hash || view.revisions.distance_back().is_some() {
            decisions.transitions.push(Transition::RolledBack);
        }
        if view.spec.traffic_routing().is_some() && view.routers().next().is_none() {
            decisions.transitions.push(Transition::UpdatedWithoutRouter);
        }
    }
    if is_stable_or_fast_rollback(view) && !decisions.stable_hash.is_empty() && !view.spec.steps().is_empty() {
        decisions.transitions.push(Transition::StepsSkipped);
    }
}

/// A first deploy has no steps to take, and a stable revision nothing left to promote or abort.
fn adopt_as_stable(view: &Observation, decisions: &mut Decisions) {
    decisions.promote_full = false;
    decisions.transitions.extend(std::mem::take(&mut decisions.abort).then_some(Transition::AbortCleared));
    if view.spec.canary().is_some_and(|canary| canary.ping_pong.is_some()) && decisions.stable_hash.is_empty() {
        decisions.stable_side = Some(PingPongSide::Ping);
    }
    match view.revisions.new {
        _ if decisions.is_fully_promoted() => {}
        Some(_) => decisions.promote("Initial deploy"),
        // Left standing, it would look like a stable revision that was deleted during this update.
        None => decisions.stable_hash.clear(),
    }
}

/// Names again the stable revision of a status that was wiped.
fn restate_stable(view: &Observation, decisions: &mut Decisions) {
    let Some(stable) = view.revisions.stable else { return };
    decisions.stable_hash = stable.hash().to_owned();
    if let Some(pair) = view.spec.canary().and_then(|canary| canary.ping_pong.as_ref()) {
        let is_pong = view.snapshot.selected_by(&pair.pong_service) == Some(&decisions.stable_hash);
        decisions.stable_side = Some(if is_pong { PingPongSide::Pong } else { PingPongSide::Ping });
    }
    decisions.transitions.push(Transition::StableRecognised);
}
