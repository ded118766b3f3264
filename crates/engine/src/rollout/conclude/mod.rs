//! Stage 6: completes a step, promotes, names the next gate, or gives up at the deadline. Only a later pass acts on any
//! of it, once the API server has accepted it.

mod counts;
mod gates;
mod progress;
mod release;
mod steps;

use rollweir_api::PauseReason;

pub use self::counts::Counts;
pub use self::progress::Progress;
use crate::analysis::RunPurpose;
use crate::rollout::classify::{Passage, Skip, UpdateState};
use crate::rollout::clearance::Mark;
use crate::rollout::decisions::{Decisions, Transition};
use crate::rollout::moves::{Findings, Moves};
use crate::rollout::observe::Observation;
use crate::rollout::reasons::{FINISHED, reason};
use crate::rollout::waits::{Cause, Waits};

pub struct Conclusion {
    pub decisions: Decisions,
    pub counts: Counts,
    /// None if there is nothing new to say.
    pub progress: Option<Progress>,
    pub traffic_at_rest: bool,
    /// Whether the traffic is at rest, and every pod of the promoted revision and available.
    pub is_finished: bool,
    pub passage: Passage,
}

pub fn conclude(found: Findings, moves: &Moves, waits: &mut Waits) -> Conclusion {
    let Findings { view, class, traffic, .. } = found;
    let (mut decisions, mut passage) = (class.decisions.clone(), class.passage.clone());
    if let Some(hash) = &moves.active_hash {
        decisions.active_hash.clone_from(hash);
    }
    if traffic.starves_experiment {
        decisions.give_up_experiment();
    }
    if class.follows_abort {
        decisions.abort(view.spec, view.stamp());
        passage = Passage::default();
    }
    let counts = Counts::of(view, &decisions);
    if class.follows_abort || matches!(class.state, UpdateState::Held { .. }) {
        let progress = (decisions.abort && decisions.aborted_at.is_some()).then_some(Progress::Aborted);
        return Conclusion { decisions, counts, progress, traffic_at_rest: false, is_finished: false, passage };
    }
    if view.spec.blue_green().is_some() && moves.reached {
        after_switch(view, &class.state, &mut decisions, &mut passage);
    } else if view.spec.canary().is_some() && view.revisions.new.is_some() {
        steps::advance(found, moves.reached, &mut decisions, &mut passage, waits);
    }
    decisions.transitions.extend(release::let_through_by(view, class, &decisions).map(Transition::LetThrough));
    if let Some(gate) = passage.held.as_ref().filter(|_| !view.spec.paused && decisions.pauses.is_empty()) {
        waits.on(Cause::Gate(gate.kind), &gate.message);
    }
    if moves.reached || !moves.checks_targets {
        gates::name_next(view, &mut decisions);
    }
    end_restart(view, &mut decisions, waits);

    // What was at rest is taken to be so until something moves, or a restart would rewrite every status.
    let was_finished = view.stored.phase == Some(rollweir_api::Phase::Healthy) || reason(view.stored) == FINISHED;
    let traffic_at_rest = moves.traffic_at_rest || (was_finished && view.decided.pod_hash == view.revisions.hash);
    let is_finished = traffic_at_rest && decisions.is_fully_promoted() && counts.are_complete(view);
    let mut conclusion = Conclusion { decisions, counts, progress: None, traffic_at_rest, is_finished, passage };
    conclusion.progress = progress::judge(found, moves, &mut conclusion, waits);
    conclusion
}

fn after_switch(view: &Observation, state: &UpdateState, decisions: &mut Decisions, passage: &mut Passage) {
    decisions.end_pause(&PauseReason::BlueGreenPause);
    let UpdateState::Updating { skip, .. } = state else { return };
    let why = match skip {
        Some(Skip::PromoteFull) => "Full promotion requested",
        Some(_) => "Fast rollback",
        None if view.has_passed(decisions, RunPurpose::PostPromotion) => "Completed blue-green update",
        None => return,
    };
    if passage.try_for(view, decisions, Mark::Promotion, false) {
        decisions.promote(why);
    }
}

fn end_restart(view: &Observation, decisions: &mut Decisions, waits: &mut Waits) {
    let Some(restart_at) = view.pending_restart(decisions) else { return };
    if waits.until(restart_at) {
        waits.on(Cause::Planned, format!("a restart is due at {restart_at}"));
    } else if view.pods_older_than(restart_at).next().is_some() {
        waits.on(Cause::Planned, "pods are restarting");
    } else if view.has_counted_evictions() && view.notes.unconfirmed.doubt().is_none() {
        decisions.restarted_at = Some(restart_at);
    }
}
