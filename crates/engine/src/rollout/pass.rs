//! One pass over a Rollout.

use jiff::Timestamp;
use rollweir_api::ConditionType;

use super::draft::{Cause, Draft};
use super::memory::Failures;
use super::retirement::Sizes;
use super::revisions::Revisions;
use super::view::{View, selector_of, template_of};
use super::writes::{adoption, history, pod_metadata, replica_sets, restart, rollout_metadata, services, workload};
use super::{Memory, Snapshot, blue_green, canary, commands, gates, holds, routing, stable, status, validity};
use crate::plan::{Kind, Lane, Plan};

/// What a strategy wants of the ReplicaSets, and whether its Services and routes have come to rest.
pub struct Steering {
    pub sizes: Sizes,
    pub traffic_at_rest: bool,
}

pub fn plan(snapshot: &Snapshot, memory: &mut Memory, now: Timestamp) -> Plan {
    if snapshot.rollout.metadata.is_deleting() {
        return Plan::default();
    }
    // The draft reads the failures while the rest of the memory changes.
    let mut failures = std::mem::take(&mut memory.failures);
    failures.follow(snapshot.rollout.metadata.generation, now);
    memory.first_pass_at.get_or_insert(now);
    memory.suspects_lag = false;
    memory.aliases.load(&snapshot.rollout.metadata);
    memory.unseen.catch_up(&snapshot.pods, now);
    let all = Revisions::gather(snapshot, selector_of(snapshot), &memory.unseen, now);
    // By our clock a pod may turn available only after its ReplicaSet has said so, and then no event would wake us.
    let uncounted = all.iter().filter(|revision| !revision.is_counted());
    let times = uncounted.flat_map(|revision| revision.availability_times(snapshot, &memory.unseen));
    let recount_at = times.filter(|time| *time > now).min();
    all.iter().for_each(|revision| failures.created(Kind::ReplicaSet, revision.name()));

    let mut plan = match (&snapshot.unreadable, validity::check(snapshot)) {
        (Some(cause), _) => {
            let view = View::new(snapshot, Revisions::as_stored(snapshot, all), now);
            holds::stand_still(&view, memory, Draft::new(&view, &failures), Cause::Read, cause)
        }
        (None, Err(error)) => {
            let view = View::new(snapshot, Revisions::as_stored(snapshot, all), now);
            let message = error.condition_message(&view.metadata.name);
            let mut draft = Draft::new(&view, &failures);
            services::release_for_exchange(&view, &mut draft);
            let hold = if validity::rests_on_others(snapshot) { holds::suspect } else { holds::refuse };
            hold(&view, memory, draft, message)
        }
        (None, Ok(())) => {
            let revisions =
                Revisions::for_template(snapshot, all, template_of(snapshot), &mut memory.aliases, &failures);
            plan_valid_spec(&View::new(snapshot, revisions, now), memory, &failures)
        }
    };
    memory.aliases.sealed |= snapshot.unreadable.is_none() && !memory.suspects_lag;
    memory.failures = failures;
    memory.timers.end_pass();
    plan.wake_at = [plan.wake_at, recount_at, memory.unseen.next_doubt_ends_at()].into_iter().flatten().min();
    plan
}

/// The spec looks right, but the routers and the API server have their say too.
fn plan_valid_spec(view: &View, memory: &mut Memory, failures: &Failures) -> Plan {
    let mut draft = Draft::new(view, failures);
    commands::vouch_for_steps(view, &mut memory.aliases);
    let stored_view =
        || View::new(view.snapshot, Revisions::as_stored(view.snapshot, view.revisions.all.clone()), view.now);
    if let Some(message) = validity::routing_objection(view, &memory.routes) {
        let view = stored_view();
        gates::note_starvation(&view, memory, true, &mut draft);
        if !holds::must_abort(&view) {
            routing::probe_refused(&view, memory, &mut draft);
        }
        return holds::suspect(&view, memory, draft, message);
    }
    if let Some(message) = validity::template_objection(view, failures) {
        replica_sets::create(view, 0, &mut draft);
        return holds::refuse(&stored_view(), memory, draft, message);
    }
    stable::remember(view, memory);
    if stable::is_missing(view) {
        return holds::without_stable(&stored_view(), memory, draft);
    }
    if view.revisions.new.is_none()
        && !holds::has_abort_to_finish(view)
        && routing::awaits_first_answer(view, memory, &mut draft)
    {
        commands::note_first_sight(view, memory);
        routing::probe(view, memory, &mut draft);
        return draft.into_plan();
    }
    draft.status.conditions.retain(|condition| condition.kind != ConditionType::InvalidSpec);
    advance(view, memory, draft)
}

fn advance(view: &View, memory: &mut Memory, mut draft: Draft) -> Plan {
    commands::accept(view, memory, &mut draft);
    let resumed = draft.is_resumed();
    gates::repeat_if_starved(view, memory, &mut draft);
    gates::judge(view, &mut draft);
    if draft.status.abort || commands::is_rolling_back(view) {
        draft.lane = Lane::Recovery;
    }
    let steering = steer(view, memory, &mut draft, resumed);
    gates::note_starvation(view, memory, draft.waits_for(Cause::Router), &mut draft);
    routing::release_dropped(view, &mut memory.routes, &mut draft);
    adoption::reconcile(view, memory, &mut draft);
    replica_sets::reconcile(view, &steering.sizes, &mut draft);
    rollout_metadata::reconcile(view, &memory.aliases, &mut draft);
    services::release_unnamed(view, &mut draft);
    gates::run(view, steering.traffic_at_rest, &mut draft);
    restart::reconcile(view, memory, &mut draft);
    workload::scale_down(view, steering.traffic_at_rest, &mut draft);
    pod_metadata::relabel(view, memory, &mut draft);
    history::prune(view, &mut draft);
    status::report(view, memory, steering.traffic_at_rest, &mut draft);
    draft.into_plan()
}

pub fn steer(view: &View, memory: &mut Memory, draft: &mut Draft, resumed: bool) -> Steering {
    match (view.spec.canary(), view.spec.blue_green()) {
        (Some(strategy), _) => canary::steer(view, strategy, memory, draft, resumed),
        (None, Some(strategy)) => blue_green::steer(view, strategy, memory, draft),
        (None, None) => Steering { sizes: Sizes::default(), traffic_at_rest: false },
    }
}
