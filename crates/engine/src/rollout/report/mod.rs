//! Stage 7: puts the decisions, counts and waits into a status, and decides whether that is worth a request yet.

mod conditions;
mod duration;
mod events;
mod phase;
mod urgency;
mod waiting;

use std::time::Duration;

use rollweir_api::{ConditionType, RolloutStatus};
use serde_json::json;

pub use self::waiting::set_aside;
use crate::plan::{Action, Effect, Kind, Lane, Verb};
use crate::rollout::classify::{Turn, UpdateState};
use crate::rollout::conclude::{Conclusion, Counts, Progress};
use crate::rollout::decisions::Transition;
use crate::rollout::moves::{Findings, Moves};
use crate::rollout::observe::{Hold, Observation};
use crate::rollout::waits::{Cause, Waits};
use crate::time::after;

/// No event tells that a cache has become readable.
const UNREADABLE_RECHECK: Duration = Duration::from_secs(5);

pub struct Report {
    pub status: RolloutStatus,
    pub transitions: Vec<Transition>,
    pub write: Option<Action>,
}

pub fn report(found: Findings, moves: &Moves, conclusion: Conclusion, waits: &mut Waits) -> Report {
    let Findings { view, class, .. } = found;
    let Conclusion { mut decisions, counts, progress, traffic_at_rest, is_finished, .. } = conclusion;
    let mut transitions = std::mem::take(&mut decisions.transitions);
    let mut status = view.stored.clone();
    let hold = if let UpdateState::Held { why, .. } = &class.state { Some(why) } else { None };
    if matches!(hold, Some(Hold::Deleting | Hold::AwaitsRouters)) || class.state == UpdateState::Queued(Turn::Undecided)
    {
        return Report { status, transitions, write: None };
    }
    (status.canary.weights, status.blue_green.preview_selector) = (moves.weights.clone(), moves.preview_hash.clone());
    // The Services have traded roles, and their weights go with them.
    if let Some(weights) =
        status.canary.weights.as_mut().filter(|_| decisions.stable_side != class.decisions.stable_side)
    {
        std::mem::swap(&mut weights.stable.weight, &mut weights.canary.weight);
    }
    if let Some(given) = view.routers().find_map(|router| found.traffic.routes.router(router.name)?.status()) {
        (status.alb, status.albs) = (given.alb.clone(), given.albs.clone());
    }
    decisions.write_into(&mut status);
    let lane = if progress == Some(Progress::TimedOut { aborts: true }) { Lane::Recovery } else { class.lane };
    let standstill = hold.and_then(|hold| standstill(view, hold, waits));
    let is_stalled =
        standstill.as_ref().is_some_and(|wait| waiting::stand_still(view, wait, &mut status, &mut transitions, waits));
    transitions.extend(progress.as_ref().and_then(|it| conditions::progressing(found, it, &mut status)));

    match (hold, &standstill) {
        // `observedGeneration` stays behind, as the spec has not been acted on.
        (_, Some((cause, _))) if progress.is_some() || (is_stalled && *cause == Cause::Stable) => {
            phase::update(view, false, &mut status)
        }
        (_, Some(_)) => {}
        (Some(Hold::Invalid(_, message)), None) => {
            waits.on(Cause::Write, message);
            view.revisions.new.inspect(|_| count(counts, &mut status));
            status.conditions.retain(|condition| condition.kind != ConditionType::Waiting);
            conditions::state(view, &mut status, ConditionType::InvalidSpec, "InvalidSpec", message);
            phase::update(view, false, &mut status);
        }
        (_, None) => {
            count(counts, &mut status);
            transitions.extend(conditions::update(found, is_finished, &mut status));
            transitions.extend(conditions::workload(view, &mut status));
            transitions.extend(waiting::update(found, &mut status, waits));
            duration::update(view, &mut status);
            phase::update(view, traffic_at_rest, &mut status);
            transitions.extend(pause_changes(view.stored, &status));
        }
    }
    if !view.snapshot.rollout.status.unreadable.is_empty() {
        transitions.insert(0, Transition::StatusMended);
    }
    let lane = if standstill.is_some() {
        Some(lane)
    } else {
        let workload_generation =
            view.snapshot.workload.as_ref().map(|workload| workload.metadata.generation.to_string());
        status.observed_generation = view.metadata.generation.to_string();
        status.workload_observed_generation = workload_generation.unwrap_or_default();
        urgency::lane(found, &status, lane, moves.weights_matter, waits)
    };
    let write = lane.and_then(|lane| write(view, &status, &transitions, lane, waits));
    Report { status, transitions, write }
}

/// Why a held Rollout lacks something to go by. None if it is simply invalid.
fn standstill(view: &Observation, hold: &Hold, waits: &mut Waits) -> Option<(Cause, String)> {
    let cannot_read = match hold {
        Hold::Unreadable(cause) => cause.clone(),
        Hold::Invalid(_, message) if view.notes.suspects_lag && view.snapshot.may_lag => {
            format!("reading the objects that it names, as it seems invalid: {message}")
        }
        Hold::StableMissing => {
            let refusal = waits.causes().first().map(|(_, message)| format!(" ({message})")).unwrap_or_default();
            let name = format!("{}-{}", view.metadata.name, view.stored.stable_rs);
            let problem = format!("the stable ReplicaSet {name} was deleted during this update{refusal}");
            return Some((Cause::Stable, format!("{problem}; put its pod template back, or promote in full")));
        }
        _ => return None,
    };
    waits.wake_at(after(view.now, UNREADABLE_RECHECK));
    Some((Cause::Read, cannot_read))
}

fn count(counts: Counts, status: &mut RolloutStatus) {
    (status.replicas, status.updated_replicas, status.hpa_replicas) = (counts.all, counts.updated, counts.scaled);
    (status.ready_replicas, status.available_replicas) = (counts.ready, counts.available);
    counts.selector.into_iter().for_each(|selector| status.selector = selector);
}

fn pause_changes(stored: &RolloutStatus, status: &RolloutStatus) -> impl Iterator<Item = Transition> {
    let was_paused = stored.controller_pause || !stored.pause_conditions.is_empty();
    let pause = status.pause_conditions.first();
    // One write may lead from a pause to the next.
    let is_next =
        stored.current_step_index != status.current_step_index && stored.pause_conditions != status.pause_conditions;
    let has_ended = if pause.is_some() { is_next } else { !status.controller_pause && !status.abort };
    let begun = pause.filter(|_| is_next || stored.pause_conditions.is_empty());
    let resumed = (was_paused && has_ended).then_some(Transition::Resumed);
    resumed.into_iter().chain(begun.map(|pause| Transition::Paused(pause.reason.clone())))
}

fn write(
    view: &Observation,
    status: &RolloutStatus,
    transitions: &[Transition],
    lane: Lane,
    waits: &mut Waits,
) -> Option<Action> {
    let changes = view.snapshot.rollout.status.patch_to(status)?;
    // Users write their commands into the status too, and the version keeps us from overwriting one (rule D).
    let patch = json!({"metadata": {"resourceVersion": view.metadata.resource_version}, "status": changes});
    let write = view.write(Kind::Rollout, &view.metadata.name, Verb::PatchStatus(patch));
    let events = transitions.iter().map(|transition| events::event(view, transition)).collect();
    (!waits.for_write(lane, &write)).then_some(Action { lane, effect: Effect::Write(write), events })
}
