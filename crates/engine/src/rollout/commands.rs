//! Folds the user's commands into the status: a new template or steps, abort, retry and full promotion (rule D).

use jiff::Timestamp;
use rollweir_api::{AnalysisRunRef, PingPongSide, RolloutStatus};

use super::draft::Draft;
use super::memory::{Aliases, Memory};
use super::revisions::is_observed;
use super::view::View;
use super::{abort_order, stable};
use crate::plan::EventLevel;

/// The commands, meant for an earlier update, that stood when this one was first seen. Any given later is meant for it.
#[derive(Clone, Debug)]
pub struct FirstSight {
    update: (i64, String),
    abort: bool,
    promote_full: bool,
}

/// Accepts a step hash of an unknown make, if the last controller stored it for these very steps.
pub fn vouch_for_steps(view: &View, aliases: &mut Aliases) {
    if !aliases.sealed && is_observed(view.snapshot) && !has_stored_steps(view, aliases) {
        aliases.add(&view.spec.step_hash(), &view.stored.current_step_hash);
    }
}

fn has_stored_steps(view: &View, aliases: &Aliases) -> bool {
    let stored = &view.stored.current_step_hash;
    view.spec.has_step_hash(stored) || aliases.contains(&view.spec.step_hash(), stored)
}

pub fn accept(view: &View, memory: &mut Memory, draft: &mut Draft) {
    let new_steps = !has_stored_steps(view, &memory.aliases);
    if new_steps {
        draft.status.current_step_hash = view.spec.step_hash();
    }
    if new_steps || view.stored.current_pod_hash != view.revisions.hash {
        begin_update(view, note_first_sight(view, memory), draft);
        draft.status.abort |= view.stored.abort && abort_order::was_seen_later(view, memory);
    } else {
        (memory.first_sight, memory.has_seen_abort) = (None, view.stored.abort);
        memory.unaborted_edit = None;
    }
    stable::restate(view, draft);
    draft.status.collision_count = view.revisions.collision_count;
    if view.revisions.is_promoted() {
        adopt_as_stable(view, draft);
    }

    // We stamp an abort that we have seen, so a stamped one is older than the full promotion beside it.
    let status = &mut draft.status;
    status.abort &= !(status.promote_full && status.aborted_at.is_some());
    if status.abort {
        return abort(view, draft);
    }
    if status.aborted_at.is_some() {
        retry(view, draft);
    }
    let skips_steps = skips_gates(view, &draft.status);
    if skips_steps {
        draft.end_all_pauses();
    }
    let index = if skips_steps { usize::MAX } else { draft.step_index() };
    set_step(view, &mut draft.status, index);
}

fn retry(view: &View, draft: &mut Draft) {
    forget_gates(&mut draft.status);
    // Without the stamp, the abort's deadline would pass for that of a revision which has been active (rule J).
    if fast_rollback_deadline(view).is_none_or(|deadline| draft.has_come(deadline)) {
        draft.status.aborted_at = None;
    }
}

pub fn note_first_sight<'a>(view: &View, memory: &'a mut Memory) -> &'a FirstSight {
    let stored = view.stored;
    let update = (view.revisions.number, view.revisions.hash.clone());
    // With no update under way, a full promotion can only be meant for the next one.
    let was_updating = !stored.is_fully_promoted();
    abort_order::note_edit(view, memory);
    memory.has_seen_abort &= stored.abort;
    let abort = stored.abort && abort_order::is_earlier(view, memory.has_seen_abort);
    memory.first_sight.take_if(|sight| sight.update != update);
    memory.first_sight.get_or_insert(FirstSight { update, abort, promote_full: stored.promote_full && was_updating })
}

fn begin_update(view: &View, sight: &FirstSight, draft: &mut Draft) {
    draft.end_all_pauses();
    let status = &mut draft.status;
    status.abort &= (!sight.abort && status.aborted_at.is_none()) || abort_order::is_later(view);
    status.promote_full &= !sight.promote_full;
    status.aborted_at = None;
    status.current_step_index = None;
    status.blue_green.scale_up_preview_check_point = false;
    forget_gates(status);
    if status.current_pod_hash != view.revisions.hash {
        status.current_pod_hash.clone_from(&view.revisions.hash);
        // New pods need no restart, but one that is under way ends only once its evictions are counted.
        if view.revisions.all.iter().all(|revision| revision.is_counted()) {
            status.restarted_at = view.spec.restart_at;
        }
        let message = format!("Rollout updated to revision {}", view.revisions.number);
        draft.announce(EventLevel::Milestone, "RolloutUpdated", message);
    }
    if is_proven(view) && !view.stored.stable_rs.is_empty() && !view.spec.steps().is_empty() {
        draft.announce(EventLevel::Milestone, "SkipSteps", "Skipping the steps of a revision that has been stable");
    }
}

/// A first deploy has no steps to take, and a stable revision nothing left to promote or abort.
fn adopt_as_stable(view: &View, draft: &mut Draft) {
    draft.status.promote_full = false;
    if std::mem::take(&mut draft.status.abort) {
        draft.announce(EventLevel::Warning, "NothingToAbort", "The abort is cleared, as no update is under way");
    }
    if view.spec.canary().is_some_and(|canary| canary.ping_pong.is_some()) && view.stored.stable_rs.is_empty() {
        draft.status.canary.stable_ping_pong = Some(PingPongSide::Ping);
    }
    if draft.status.stable_rs == view.revisions.hash {
        return;
    }
    match view.revisions.new {
        Some(_) => promote(view, draft, "Initial deploy"),
        // Left standing, it would look like a stable revision that was deleted during this update.
        None => draft.status.stable_rs.clear(),
    }
}

pub fn promote(view: &View, draft: &mut Draft, why: &str) {
    draft.end_all_pauses();
    draft.status.stable_rs.clone_from(&view.revisions.hash);
    draft.status.promote_full = false;
    draft.status.blue_green.scale_up_preview_check_point = false;
    let (number, hash) = (view.revisions.number, &view.revisions.hash);
    let message = format!("Rollout completed update to revision {number} ({hash}): {why}");
    draft.announce(EventLevel::Milestone, "RolloutCompleted", message);
}

pub fn abort(view: &View, draft: &mut Draft) {
    draft.end_all_pauses();
    let status = &mut draft.status;
    status.abort = true;
    status.aborted_at.get_or_insert(view.stamp());
    status.promote_full = false;
    status.blue_green.scale_up_preview_check_point = false;
    set_step(view, status, if view.revisions.is_promoted() { usize::MAX } else { 0 });

    // A blue-green Rollout goes on showing the runs that ended it.
    let finished = |run: &mut Option<AnalysisRunRef>| run.take().filter(|run| run.status.is_final());
    let pre = finished(&mut status.blue_green.pre_promotion_analysis_run_status);
    let post = finished(&mut status.blue_green.post_promotion_analysis_run_status);
    forget_gates(status);
    status.blue_green.pre_promotion_analysis_run_status = pre;
    status.blue_green.post_promotion_analysis_run_status = post;
}

pub fn set_step(view: &View, status: &mut RolloutStatus, index: usize) {
    let count = view.spec.steps().len();
    status.current_step_index = i32::try_from(index.min(count)).ok().filter(|_| count > 0);
}

fn forget_gates(status: &mut RolloutStatus) {
    status.canary.current_step_analysis_run_status = None;
    status.canary.current_background_analysis_run_status = None;
    status.canary.current_experiment.clear();
    status.blue_green.pre_promotion_analysis_run_status = None;
    status.blue_green.post_promotion_analysis_run_status = None;
}

/// Whether the new revision needs no steps, pauses or analysis.
pub fn skips_gates(view: &View, status: &RolloutStatus) -> bool {
    status.promote_full || is_proven(view)
}

fn is_proven(view: &View) -> bool {
    view.revisions.is_promoted() || view.is_within_rollback_window() || is_back_within_delay(view)
}

/// Whether an earlier revision is taking over again from one that still has pods, with no steps to hold it up.
pub fn is_rolling_back(view: &View) -> bool {
    let revisions = &view.revisions;
    let Some(new) = revisions.new else { return false };
    let is_reused = new.history().is_some() || new.number() < revisions.number;
    is_reused && is_proven(view) && revisions.all.iter().any(|other| *other != new && other.size() > 0)
}

/// Whether a blue-green Rollout goes back to a revision whose pods still wait out their delay.
pub fn is_back_within_delay(view: &View) -> bool {
    // The deadline of a revision that is being retried comes from its abort.
    let is_retry = view.stored.aborted_at.is_some() && view.stored.current_pod_hash == view.revisions.hash;
    !is_retry && fast_rollback_deadline(view).is_some_and(|deadline| view.now < deadline)
}

fn fast_rollback_deadline(view: &View) -> Option<Timestamp> {
    view.spec.blue_green().and(view.revisions.distance_back())?;
    view.revisions.new?.set.scale_down_deadline()
}
