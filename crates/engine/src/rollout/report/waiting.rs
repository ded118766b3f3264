//! The `Waiting` condition, which names what has held a Rollout up for a while (rule C).

use jiff::Timestamp;
use rollweir_api::{Condition, ConditionStatus, ConditionType, Phase, Rollout, RolloutStatus};
use serde_json::json;

use super::conditions::state;
use crate::plan::{Kind, Verb, Write};
use crate::rollout::clearance::Gate;
use crate::rollout::decisions::Transition;
use crate::rollout::memory::Routes;
use crate::rollout::moves::Findings;
use crate::rollout::observe::Observation;
use crate::rollout::waits::{Cause, Fact, PATIENCE, Wait, Waits};
use crate::time::whole_seconds;

pub fn update(found: Findings, status: &mut RolloutStatus, waits: &mut Waits) -> Option<Transition> {
    let (view, routes) = (found.view, found.traffic.routes);
    let new = view.revisions.new.filter(|_| !status.abort);
    if let Some(short) = new.into_iter().chain(view.revisions.stable).find(|it| it.available < it.size()) {
        waits.on(Cause::Pods, format!("pods of ReplicaSet {} are not available", short.name()));
    }
    // Such a write is not planned again at once, and would otherwise seem to have stopped failing.
    if let Some(complaint) = view.notes.unconfirmed.doubt() {
        waits.on(Cause::Write, complaint);
    }
    let mut causes: Vec<_> = waits.causes().iter().filter(|(cause, _)| *cause != Cause::Planned).cloned().collect();
    causes.sort();

    let mut overdue = None;
    for wait @ (cause, _) in &causes {
        let since = waits.since(Fact::Waits(clock(*cause)));
        if matches!(cause, Cause::Gate(_) | Cause::Turn)
            || (!waits.during(PATIENCE, since) && is_news(view, routes, *cause))
        {
            overdue = overdue.or(Some((wait, since)));
        }
    }
    let Some((wait, since)) = overdue else {
        // A stored cause stands while its kind of wait goes on: our clock may have been lost in a restart.
        let goes_on = |reason: &str| causes.iter().any(|(cause, _)| cause.reason() == reason);
        status.conditions.retain(|condition| condition.kind != ConditionType::Waiting || goes_on(&condition.reason));
        return None;
    };
    name_cause(view, wait, since, status)
}

/// For a held Rollout, whose one cause is known. Says whether it has been named.
pub fn stand_still(
    view: &Observation,
    wait @ (cause, message): &Wait,
    status: &mut RolloutStatus,
    transitions: &mut Vec<Transition>,
    waits: &mut Waits,
) -> bool {
    waits.on(*cause, message);
    let since = waits.since(Fact::Waits(*cause));
    let is_overdue = !waits.during(PATIENCE, since);
    if is_overdue {
        transitions.extend(name_cause(view, wait, since, status));
    }
    is_overdue
}

/// A wait on a router is one wait, however its cause changes.
fn clock(cause: Cause) -> Cause {
    if matches!(cause, Cause::Budget | Cause::Answer) { Cause::Router } else { cause }
}

/// After a restart every router is asked again, which may take long and matters only if traffic must move.
fn is_news(view: &Observation, routes: &Routes, cause: Cause) -> bool {
    let is_known = routes.confirmed().is_some();
    let must_move = view.stored.phase == Some(Phase::Progressing) || (is_known && routes.possible().len() > 1);
    match cause {
        Cause::Answer => must_move,
        Cause::Budget => must_move || is_known,
        _ => true,
    }
}

fn name_cause(view: &Observation, wait: &Wait, since: Timestamp, status: &mut RolloutStatus) -> Option<Transition> {
    let (cause, message) = wait.clone();
    let (is_first, is_same) = (status.condition(&ConditionType::Waiting).is_none(), cause.named_in(status).is_some());
    // Rewording these is not worth a request.
    let has_same_stem = cause.named_in(status).is_some_and(|it| Gate::stem(&it.message) == Gate::stem(&message));
    if has_same_stem || (is_same && matches!(cause, Cause::Budget | Cause::Read)) {
        return None;
    }
    state(view, status, ConditionType::Waiting, cause.reason(), &message);
    if let Some(waiting) = status.conditions.last_mut().filter(|_| is_first) {
        waiting.last_transition_time = whole_seconds(since);
    }
    let is_fault = matches!(cause, Cause::Stable | Cause::Read | Cause::Write | Cause::Router | Cause::Step);
    (is_fault && !is_same).then_some(Transition::Stalled { is_for_router: cause == Cause::Router, message })
}

/// The write that says, unless the status does, that a Rollout is no longer planned for, as its passes fail or take too
/// long (rule L). It reads nothing of the spec, which may be what a pass fails on.
pub fn set_aside(rollout: &Rollout, cause: &str, now: Timestamp) -> Option<Write> {
    const REASON: &str = "SetAside";
    let (metadata, now) = (&rollout.metadata, whole_seconds(now));
    let mut conditions = rollout.status.conditions.clone();
    if conditions.iter().any(|it| it.kind == ConditionType::Waiting && it.reason == REASON) {
        return None;
    }
    conditions.retain(|condition| condition.kind != ConditionType::Waiting);
    conditions.push(Condition {
        kind: ConditionType::Waiting,
        status: ConditionStatus::True,
        last_update_time: now,
        last_transition_time: now,
        reason: REASON.into(),
        message: cause.into(),
    });
    let status = json!({"conditions": conditions, "phase": Phase::Degraded, "message": format!("{REASON}: {cause}")});
    let verb = Verb::PatchStatus(json!({"metadata": {"resourceVersion": metadata.resource_version}, "status": status}));
    Some(Write { kind: Kind::Rollout, namespace: metadata.namespace.to_string(), name: metadata.name.clone(), verb })
}
