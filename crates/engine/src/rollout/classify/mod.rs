//! Stage 2: folds what has happened (a new template, a command, a finished analysis) into the decisions, and names the
//! state of the update. All of it can be derived again after a crash, so this pass may act on it before it is stored.

mod ahead;
mod blue_green;
mod commands;
mod gates;
mod release;
mod state;

pub use self::gates::{drop_obsolete, gated_update, is_experiment_due, is_run_due};
pub use self::release::{Passage, gate_before, has_begun};
pub use self::state::{AbortReach, Halt, Position, Skip, Turn, UpdateState, halt, is_back_within_delay, skips_gates};
use crate::plan::Lane;
use crate::rollout::clearance::Mark;
use crate::rollout::decisions::Decisions;
use crate::rollout::observe::{Hold, Observation};
use crate::rollout::reasons::{QUEUED, reason};
use crate::rollout::waits::{Cause, Fact, PATIENCE, Waits};

pub struct Class {
    pub state: UpdateState,
    pub decisions: Decisions,
    /// For this Rollout's ordinary writes.
    pub lane: Lane,
    /// Why we aborted, if it was not the user.
    pub abort_cause: Option<String>,
    /// Whether another member of its group was aborted. A retry there would undo that, so ours is stored before it acts.
    pub follows_abort: bool,
    pub passage: Passage,
    /// Whether a step has ended that the status need not show at once.
    pub is_ahead: bool,
}

pub fn classify(view: &Observation, waits: &mut Waits) -> Class {
    let (mut decisions, mut passage, mut is_ahead) = (view.decided.clone(), Passage::default(), false);
    let (state, abort_cause) = match view.hold.clone().or_else(|| awaits_routers(view, waits)) {
        Some(why) => {
            // A new leader's wait for the routers must not cost a place in line.
            let keeps_place = why == Hold::AwaitsRouters && reason(view.stored) == QUEUED && !view.spec.paused;
            passage.asks = keeps_place.then_some(Mark::Start);
            hold(view, why, &mut decisions)
        }
        None => {
            gates::take_in_plugin_answer(view, &mut decisions);
            commands::accept(view, &mut decisions, waits);
            let resumed = decisions.is_resumed();
            let abort_cause = gates::judge(view, &mut decisions, waits);
            let index = decisions.step;
            is_ahead = ahead::end_step(view, &mut decisions);
            let resumed = resumed && decisions.step == index;
            (state(view, &mut decisions, resumed, &mut passage, waits), abort_cause)
        }
    };
    if state.steers() {
        decisions.keep_to_strategy(view.spec);
    }
    let group_abort = release::group_abort(view, &decisions);
    let lane = match state {
        _ if group_abort.is_some() => Lane::Recovery,
        UpdateState::Held { abort: None, .. } => Lane::Progress,
        _ if decisions.abort || decisions.failed_plugin_run().is_some() || state::is_rolling_back(view) => {
            Lane::Recovery
        }
        _ => Lane::Progress,
    };
    let goes_on =
        matches!(state, UpdateState::Updating { .. } | UpdateState::Promoted { .. } | UpdateState::Queued(Turn::Come));
    if view.snapshot.backlog && goes_on && lane == Lane::Progress && view.revisions.new.is_none() {
        waits.on(Cause::Turn, "waiting for its turn, as earlier work is using the API budget");
    }
    Class {
        state,
        decisions,
        lane,
        follows_abort: group_abort.is_some(),
        abort_cause: abort_cause.or(group_abort),
        passage,
        is_ahead,
    }
}

fn state(
    view: &Observation,
    decisions: &mut Decisions,
    resumed: bool,
    passage: &mut Passage,
    waits: &mut Waits,
) -> UpdateState {
    if decisions.abort {
        return UpdateState::Aborted;
    }
    if let Some(turn) = release::turn(view, decisions, passage) {
        return UpdateState::Queued(turn);
    }
    let at = match blue_green::position(view, decisions, passage, waits) {
        Some(position) => position,
        None if decisions.step_index() < view.spec.steps().len() => Position::Step(decisions.step_index()),
        None => Position::AfterLastStep,
    };
    let halt = halt(view, decisions);
    if view.revisions.is_promoted() {
        return UpdateState::Promoted { halt };
    }
    UpdateState::Updating { at, skip: state::skip(view, decisions), halt, resumed }
}

/// A new ReplicaSet is not made for routes that may yet be refused. An abort waits for nothing.
fn awaits_routers(view: &Observation, waits: &mut Waits) -> Option<Hold> {
    let has_weight = view.stored.canary.weights.as_ref().is_some_and(|weights| weights.canary.weight > 0);
    let has_abort_to_finish = (view.decided.abort && (view.decided.aborted_at.is_none() || has_weight))
        || view.stored_failure().is_some()
        || release::group_abort(view, &view.decided).is_some();
    if view.revisions.new.is_some() || view.routers_have_judged || has_abort_to_finish {
        return None;
    }
    (!waits.has_lasted(Fact::Waits(Cause::Router), PATIENCE)).then_some(Hold::AwaitsRouters)
}

/// Whatever holds a Rollout, an abort still acts, by a user or by a failed analysis (rule C).
fn hold(view: &Observation, why: Hold, decisions: &mut Decisions) -> (UpdateState, Option<String>) {
    let failure = view.stored_failure();
    // An update can be stored before it has a ReplicaSet, while the one that it replaces still has traffic.
    let has_update = view.revisions.new.is_some() || !(view.stored.is_fully_promoted() || why == Hold::AwaitsRouters);
    let is_updating = has_update && !view.revisions.is_promoted() && why != Hold::Deleting;
    if !is_updating || !(decisions.abort || failure.is_some()) {
        return (UpdateState::Held { why, abort: None }, None);
    }
    // A full promotion ends the abort before it, and waits for the hold to end. A later abort can then be told apart.
    if decisions.promote_full && decisions.aborted_at.is_some() {
        (decisions.abort, decisions.aborted_at) = (false, None);
        return (UpdateState::Held { why, abort: None }, None);
    }
    decisions.abort(view.spec, view.stamp());
    let has_one_strategy = view.spec.canary().is_some() != view.spec.blue_green().is_some();
    // Routes that the spec no longer tells of may still lead to the canary's pods, which must then stay.
    let has_lost_routes = view.stored.canary.weights.is_some() && view.spec.traffic_routing().is_none();
    let makes_sense =
        has_one_strategy && !has_lost_routes && view.replicas() >= 0 && view.spec.max_traffic_weight() > 0;
    let reach = if makes_sense { AbortReach::Everything } else { AbortReach::ServicesOnly };
    (UpdateState::Held { why, abort: Some(reach) }, failure)
}
