//! Stage 6: completes a step, promotes, names the next gate, or gives up at the deadline. Only a later pass acts on any
//! of it, once the API server has accepted it.

mod counts;
mod gates;
mod progress;
mod steps;

use rollweir_api::PauseReason;

pub use self::counts::Counts;
pub use self::progress::{ABORTED, CREATE_ERROR, FINISHED, PAUSED, Progress, TIMED_OUT, reason};
use crate::analysis::RunPurpose;
use crate::rollout::cause::Cause;
use crate::rollout::classify::{Class, Skip, UpdateState};
use crate::rollout::decisions::{Decisions, Transition};
use crate::rollout::locate::TrafficNow;
use crate::rollout::moves::Moves;
use crate::rollout::observe::Observation;
use crate::rollout::observe::gates::has_passed;
use crate::rollout::waits::Waits;

pub struct Conclusion {
    pub decisions: Decisions,
    /// With those of `classify`.
    pub transitions: Vec<Transition>,
    pub counts: Counts,
    /// None if there is nothing new to say.
    pub progress: Option<Progress>,
    pub traffic_at_rest: bool,
    /// Whether the traffic is at rest, and every pod of the promoted revision and available.
    pub is_finished: bool,
}

pub fn conclude(
    view: &Observation,
    class: &Class,
    traffic: &TrafficNow,
    moves: &Moves,
    waits: &mut Waits,
) -> Conclusion {
    let (mut decisions, mut transitions) = (class.decisions.clone(), class.transitions.clone());
    if let Some(hash) = &moves.active_hash {
        decisions.active_hash.clone_from(hash);
    }
    transitions.extend(traffic.starves_experiment.then(|| decisions.give_up_experiment()));
    let counts = Counts::of(view, &decisions);
    if let UpdateState::Held { .. } = class.state {
        let progress = (decisions.abort && decisions.aborted_at.is_some()).then_some(Progress::Aborted);
        return Conclusion { decisions, transitions, counts, progress, traffic_at_rest: false, is_finished: false };
    }
    if view.spec.blue_green().is_some() && moves.reached {
        transitions.extend(after_switch(view, &class.state, &mut decisions));
    } else if view.spec.canary().is_some() && view.revisions.new.is_some() {
        transitions.extend(steps::advance(view, &class.state, moves.reached, &mut decisions, waits));
    }
    gates::name_next(view, &mut decisions);
    end_restart(view, &mut decisions, waits);

    // What was at rest is taken to be so until something moves, or a restart would rewrite every status.
    let was_finished = view.stored.phase == Some(rollweir_api::Phase::Healthy) || reason(view.stored) == FINISHED;
    let traffic_at_rest = moves.traffic_at_rest || (was_finished && view.decided.pod_hash == view.revisions.hash);
    let is_finished = traffic_at_rest && decisions.is_fully_promoted() && counts.are_complete(view);
    let progress = progress::judge(view, moves, &counts, is_finished, &mut decisions, waits);
    Conclusion { decisions, transitions, counts, progress, traffic_at_rest, is_finished }
}

fn after_switch(view: &Observation, state: &UpdateState, decisions: &mut Decisions) -> Option<Transition> {
    decisions.end_pause(&PauseReason::BlueGreenPause);
    let UpdateState::Updating { skip, .. } = state else { return None };
    let why = match skip {
        Some(Skip::PromoteFull) => "Full promotion requested",
        Some(_) => "Fast rollback",
        None if has_passed(view.snapshot, decisions, RunPurpose::PostPromotion) => "Completed blue-green update",
        None => return None,
    };
    Some(decisions.promote(why))
}

fn end_restart(view: &Observation, decisions: &mut Decisions, waits: &mut Waits) {
    let Some(restart_at) = view.pending_restart(decisions) else { return };
    if waits.until(restart_at) {
        waits.on(Cause::Planned, format!("a restart is due at {restart_at}"));
    } else if view.pods_older_than(restart_at).next().is_some() {
        waits.on(Cause::Planned, "pods are restarting");
    } else if view.revisions.all.iter().all(|it| it.is_counted()) && view.notes.unconfirmed.doubt().is_none() {
        // Afterwards pods are no longer read, so the ReplicaSets must have counted our evictions.
        decisions.restarted_at = Some(restart_at);
    }
}
