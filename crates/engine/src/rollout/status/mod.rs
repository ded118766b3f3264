//! Finishes the status, and decides whether it is worth a request yet.

mod aside;
mod conditions;
mod duration;
mod mend;
mod phase;
mod progress;
mod urgency;
mod waiting;

use rollweir_api::{ConditionType, Phase};
use serde_json::json;

pub use self::aside::set_aside;
pub use self::conditions::shortened;
pub use self::mend::mend;
pub use self::waiting::{PATIENCE, waits_to_read};
use super::Memory;
use super::draft::{Cause, Draft};
use super::memory::Timers;
use super::revisions::Revision;
use super::view::View;
use crate::plan::{EventLevel, Kind, Lane, Verb};

pub fn report(view: &View, memory: &mut Memory, traffic_at_rest: bool, draft: &mut Draft) {
    count(view, draft);
    // What was at rest is taken to be so until something moves, or a restart would rewrite every status.
    let was_finished = view.stored.phase == Some(Phase::Healthy) || progress::is_finished(view.stored);
    let traffic_at_rest = traffic_at_rest || (was_finished && view.stored.current_pod_hash == view.revisions.hash);
    let is_finished = traffic_at_rest && conditions::has_finished(view, &draft.status);
    progress::update(view, memory, is_finished, draft);
    conditions::update(view, is_finished, draft);
    waiting::update(view, memory, draft);
    duration::update(view, &mut draft.status);
    phase::update(view, traffic_at_rest, &mut draft.status);
    announce_pauses(view, draft);
    write(view, memory, draft);
}

pub fn report_invalid(view: &View, memory: &mut Memory, message: String, draft: &mut Draft) {
    if view.revisions.new.is_some() {
        count(view, draft);
    }
    if draft.status.aborted_at.is_some() && draft.status.abort {
        progress::report_abort(view, draft);
    }
    draft.wait(Cause::Write, message.clone());
    draft.status.conditions.retain(|condition| condition.kind != ConditionType::Waiting);
    conditions::state(view, &mut draft.status, ConditionType::InvalidSpec, "InvalidSpec", message);
    phase::update(view, false, &mut draft.status);
    write(view, memory, draft);
}

/// Leaves `observedGeneration` behind, as the spec has not been acted on.
pub fn report_standstill(view: &View, timers: &mut Timers, cause: Cause, message: &str, draft: &mut Draft) {
    draft.wait(cause, message);
    let since = timers.since(cause, view.now);
    let is_overdue = draft.has_passed(PATIENCE, since);
    if is_overdue {
        waiting::name_cause(view, cause, message, since, draft);
    }
    let is_aborted = draft.status.aborted_at.is_some() && draft.status.abort;
    if is_aborted {
        progress::report_abort(view, draft);
    }
    if is_aborted || (is_overdue && cause == Cause::Stable) {
        phase::update(view, false, &mut draft.status);
    }
    store(view, draft.lane, draft);
}

fn count(view: &View, draft: &mut Draft) {
    let (revisions, status) = (&view.revisions, &mut draft.status);
    let active = view.spec.blue_green().and_then(|_| revisions.with_hash(&status.blue_green.active_selector));
    let serving = if active.is_some() { active.as_slice() } else { &revisions.all };
    let sum =
        |revisions: &[Revision], count: fn(&Revision) -> i32| revisions.iter().map(count).fold(0, i32::saturating_add);
    status.replicas = sum(&revisions.all, |revision| revision.set.status.replicas);
    status.updated_replicas = revisions.new.map_or(0, |new| new.set.status.replicas);
    status.hpa_replicas = sum(serving, |revision| revision.set.status.replicas);
    status.ready_replicas = sum(serving, |revision| revision.set.status.ready_replicas);
    status.available_replicas = sum(serving, |revision| revision.set.status.available_replicas);
    if let Some(selector) = active.map(|active| &active.set.spec.selector).or(view.selector()) {
        status.selector = selector.to_string();
    }
}

fn announce_pauses(view: &View, draft: &mut Draft) {
    let was_paused = view.stored.controller_pause || !view.stored.pause_conditions.is_empty();
    match draft.status.pause_conditions.first().map(|pause| pause.reason.clone()) {
        Some(reason) if view.stored.pause_conditions.is_empty() => {
            draft.announce(EventLevel::Milestone, "RolloutPaused", format!("Rollout is paused ({reason})"));
        }
        None if was_paused && !draft.status.controller_pause && !draft.status.abort => {
            draft.announce(EventLevel::Milestone, "RolloutResumed", "Rollout is resumed");
        }
        _ => {}
    }
}

fn write(view: &View, memory: &mut Memory, draft: &mut Draft) {
    let workload_generation = view.snapshot.workload.as_ref().map(|workload| workload.metadata.generation.to_string());
    draft.status.observed_generation = view.metadata.generation.to_string();
    draft.status.workload_observed_generation = workload_generation.unwrap_or_default();
    if draft.status == *view.stored {
        return;
    }
    if let Some(lane) = urgency::lane(view, &mut memory.timers, draft) {
        store(view, lane, draft);
    }
}

fn store(view: &View, lane: Lane, draft: &mut Draft) {
    let Some(changes) = view.stored.patch_to(&draft.status) else { return };
    // Users write their commands into the status too, and the version keeps us from overwriting one (rule D).
    let patch = json!({"metadata": {"resourceVersion": view.metadata.resource_version}, "status": changes});
    let events = std::mem::take(&mut draft.events);
    draft.write_in(lane, view.write(Kind::Rollout, &view.metadata.name, Verb::PatchStatus(patch)), events);
}
