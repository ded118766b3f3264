//! Decides what to do next for one Rollout, in seven stages. Each imports only from those before it.
//!
//! | Stage | Gives | May not touch |
//! |---|---|---|
//! | `observe` | The `Observation` that all others read | The new status, actions |
//! | `classify` | The `UpdateState`, and the decisions that can be derived again after a crash | Routes, sizes, actions |
//! | `locate` | Where the traffic is, as far as we can be sure | Decisions, actions |
//! | `target` | The weight, pods and rules wanted at rest | Where the traffic is, actions |
//! | `moves` | The safe next actions | Decisions, the status |
//! | `conclude` | The decisions that must be stored before anything acts on them | Actions |
//! | `report` | The status, and the write of it | Decisions, any other action |
//!
//! Of the stages, only `observe` and `locate` change the `Memory`. Each may add to the `Waits`, which only `report`
//! reads.

mod arithmetic;
mod classify;
mod clearance;
mod conclude;
mod decisions;
mod locate;
mod memory;
mod moves;
mod observe;
mod plugin_steps;
mod preview;
mod reasons;
mod report;
mod settings;
mod snapshot;
mod standing;
mod steps;
mod target;
mod waits;

use jiff::Timestamp;
use rollweir_api::RolloutStatus;

pub use self::classify::{AbortReach, Halt, Position, Skip, Turn, UpdateState};
pub use self::clearance::{Clearance, Gate, GateKind, Mark, Start};
pub use self::decisions::Transition;
pub use self::memory::Memory;
use self::moves::Findings;
pub use self::moves::release_service;
pub use self::observe::{Hold, Objector, validate_surroundings};
pub use self::preview::{StepPreview, preview};
pub use self::reasons::is_at_gate;
use self::reasons::{QUEUED, reason};
use self::report::Report;
pub use self::report::set_aside;
pub use self::settings::{DRAIN_ANNOTATION, SETTLE_ANNOTATION, Settings};
pub use self::snapshot::{References, Snapshot, StoredTemplate, needs_pods, references};
pub use self::standing::{Stage, Standing};
pub use self::steps::RouteRules;
pub use self::waits::AWAITS_TURN;
use self::waits::Waits;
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
    /// The mark that the update is ready to pass, whether or not a release gate lets it.
    pub asks: Option<Mark>,
    /// Whether its writes lead up to the status that first shows an edit or a start from the queue.
    /// They go before other updates'.
    pub acknowledges: bool,
}

pub fn plan(snapshot: &Snapshot, memory: &mut Memory, now: Timestamp) -> RolloutPlan {
    let Memory { notes, traffic: known } = memory;
    let stored = observe::mended(&snapshot.rollout.status, now);
    let view = observe::observe(snapshot, &stored, notes, known, now);
    let mut waits = Waits::new(&view.notes.timers, &view.notes.failures, now);
    let class = classify::classify(&view, &mut waits);
    let traffic = locate::locate(&view, &class, known, &mut waits);
    let target = target::target(&view, &class);
    let found = Findings { view: &view, class: &class, traffic: &traffic, target: &target };
    let moves = moves::moves(found, &mut waits);
    let conclusion = conclude::conclude(found, &moves, &mut waits);
    let asks = conclusion.passage.asks;
    let Report { status, transitions, write } = report::report(found, &moves, conclusion, &mut waits);

    let mut actions = moves.actions;
    let seen = |it: &RolloutStatus| {
        (it.observed_generation.clone(), it.workload_observed_generation.clone(), reason(it) == QUEUED)
    };
    // Also with no backlog: one may form while the write waits, and a waiting write keeps its place.
    let acknowledges = write.is_some() && seen(&status) != seen(&stored);
    // An update's first status costs no more for coming before its ReplicaSet.
    let comes_first = snapshot.backlog && acknowledges && stored.is_fully_promoted() && view.revisions.new.is_none();
    let place = if comes_first { 0 } else { actions.len() };
    actions.splice(place..place, write);
    // Calls run in the background and need no permit, so they never wait behind a write.
    actions.sort_by_key(|action| (!matches!(action.effect, Effect::Route(_) | Effect::Step(_)), action.lane));
    view.recount_times().for_each(|time| waits.wake_at(time));
    let (waiting, wake_at, timers) = waits.finish();
    notes.timers = timers;
    moves.supposed.into_iter().for_each(|traffic| known.routes.suppose(traffic));
    RolloutPlan {
        plan: Plan { actions, waiting, wake_at },
        state: class.state,
        status,
        transitions,
        asks,
        acknowledges,
    }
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
