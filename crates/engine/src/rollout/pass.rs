//! One pass over a Rollout: the stages, in order.

use jiff::Timestamp;
use rollweir_api::RolloutStatus;

use super::classify::{UpdateState, classify};
use super::conclude::conclude;
use super::decisions::Transition;
use super::locate::locate;
use super::memory::Memory;
use super::moves::moves;
use super::observe::{mended, observe};
use super::report::{Report, report};
use super::snapshot::Snapshot;
use super::target::target;
use super::waits::Waits;
use crate::plan::{Action, Effect, Plan};

/// Far more than one for each router that a Rollout may have, or have had.
const MAX_STARTS: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub struct RolloutPlan {
    pub plan: Plan,
    pub state: UpdateState,
    /// What the status is to become. The plan holds its write, unless that can wait to be merged with the next.
    pub status: RolloutStatus,
    /// What that status tells of, and the stored one does not.
    pub transitions: Vec<Transition>,
}

pub fn plan(snapshot: &Snapshot, memory: &mut Memory, now: Timestamp) -> RolloutPlan {
    let Memory { notes, traffic: known } = memory;
    let stored = mended(&snapshot.rollout.status, now);
    let view = observe(snapshot, &stored, notes, known, now);
    let mut waits = Waits::new(view.notes, now);
    let class = classify(&view, &mut waits);
    let traffic = locate(&view, &class, known, &mut waits);
    let moves = moves(&view, &class, &target(&view, &class), &traffic, &mut waits);
    let conclusion = conclude(&view, &class, &traffic, &moves, &mut waits);
    let Report { status, transitions, write } = report(&view, &class, &traffic, &moves, conclusion, &mut waits);

    let mut actions = moves.actions;
    actions.extend(write);
    // Calls run in the background and need no permit, so they never wait behind a write.
    actions.sort_by_key(|action| (!matches!(action.effect, Effect::Route(_)), action.lane));
    view.recount_times().for_each(|time| waits.wake_at(time));
    let (waiting, wake_at, timers) = waits.finish();
    notes.timers = timers;
    moves.supposed.into_iter().for_each(|traffic| known.routes.suppose(traffic));
    RolloutPlan { plan: Plan { actions, waiting, wake_at }, state: class.state, status, transitions }
}

/// Takes each leading background action as started, since it changes what is wanted next, and plans again. Returns
/// those actions for the caller to carry out, and a plan that is empty or begins with a write.
///
/// # Panics
/// If the engine asks for background actions without end, which would be a bug.
pub fn plan_up_to_a_write(snapshot: &Snapshot, memory: &mut Memory, now: Timestamp) -> (Vec<Action>, RolloutPlan) {
    let mut started = Vec::new();
    while started.len() < MAX_STARTS {
        let mut next = plan(snapshot, memory, now);
        if next.plan.actions.first().is_none_or(|action| matches!(action.effect, Effect::Write(_))) {
            return (started, next);
        }
        memory.started(started.push_mut(next.plan.actions.swap_remove(0)));
    }
    panic!("the engine asks for background actions without end");
}
