//! The `Waiting` condition, which names what has held a Rollout up for a while (rule C).

use std::time::Duration;

use jiff::Timestamp;
use rollweir_api::{Condition, ConditionType, Phase, RolloutStatus};

use super::conditions::state;
use crate::analysis::writes::whole_seconds;
use crate::plan::EventLevel;
use crate::rollout::Memory;
use crate::rollout::draft::{Cause, Draft};
use crate::rollout::memory::Routes;
use crate::rollout::view::View;

pub const PATIENCE: Duration = Duration::from_secs(5);

pub fn update(view: &View, memory: &mut Memory, draft: &mut Draft) {
    let new = view.revisions.new.filter(|_| !draft.status.abort);
    if let Some(short) = new.into_iter().chain(view.revisions.stable).find(|it| it.available < it.size()) {
        draft.wait(Cause::Pods, format!("pods of ReplicaSet {} are not available", short.name()));
    }
    // Such a write is not planned again at once, and would otherwise seem to have stopped failing.
    if let Some(complaint) = memory.unseen.doubt() {
        draft.wait(Cause::Write, complaint);
    }
    let mut waits: Vec<_> = draft.waits.iter().map(|wait| (wait.cause, wait.message.clone())).collect();
    waits.retain(|(cause, _)| *cause != Cause::Planned);
    waits.sort();

    let mut overdue = None;
    for (cause, message) in &waits {
        let since = memory.timers.since(clock(*cause), view.now);
        if draft.has_passed(PATIENCE, since) && is_news(view, &memory.routes, *cause) {
            overdue = overdue.or(Some((*cause, message, since)));
        }
    }
    match overdue {
        Some((cause, message, since)) => name_cause(view, cause, message, since, draft),
        // A stored cause stands while its kind of wait goes on: our clock may have been lost in a restart.
        None => draft.status.conditions.retain(|condition| {
            condition.kind != ConditionType::Waiting
                || waits.iter().any(|(cause, _)| reason(*cause) == condition.reason)
        }),
    }
}

/// The `Waiting` condition, if it is about a plugin or a route.
pub fn for_traffic(status: &RolloutStatus) -> Option<&Condition> {
    let is_for_traffic = |waiting: &&Condition| [Cause::Router, Cause::Budget].map(reason).contains(&&*waiting.reason);
    status.condition(&ConditionType::Waiting).filter(is_for_traffic)
}

/// The `Waiting` condition, if the stable ReplicaSet is missing.
pub fn for_stable(status: &RolloutStatus) -> Option<&Condition> {
    with_cause(status, Cause::Stable)
}

pub fn waits_to_read(status: &RolloutStatus) -> bool {
    with_cause(status, Cause::Read).is_some()
}

fn with_cause(status: &RolloutStatus, cause: Cause) -> Option<&Condition> {
    status.condition(&ConditionType::Waiting).filter(|waiting| waiting.reason == reason(cause))
}

/// Since when a write or a router has been named as holding the Rollout up.
pub fn stalled_since(status: &RolloutStatus) -> Option<Timestamp> {
    with_cause(status, Cause::Write).or(with_cause(status, Cause::Router)).map(|waiting| waiting.last_transition_time)
}

/// Whether this status begins to tell of a wait for pods.
pub fn begins_for_pods(stored: &RolloutStatus, next: &RolloutStatus) -> bool {
    with_cause(next, Cause::Pods).is_some() && with_cause(stored, Cause::Pods).is_none()
}

/// A wait on a router is one wait, however its cause changes.
fn clock(cause: Cause) -> Cause {
    if matches!(cause, Cause::Budget | Cause::Answer) { Cause::Router } else { cause }
}

/// After a restart every router is asked again, which may take long and matters only if traffic must move.
fn is_news(view: &View, routes: &Routes, cause: Cause) -> bool {
    let is_known = routes.confirmed().is_some();
    let must_move = view.stored.phase == Some(Phase::Progressing) || (is_known && routes.possible().len() > 1);
    match cause {
        Cause::Answer => must_move,
        Cause::Budget => must_move || is_known,
        _ => true,
    }
}

fn reason(cause: Cause) -> &'static str {
    match cause {
        Cause::Stable => "StableMissing",
        Cause::Read => "ReadFailed",
        Cause::Write => "WriteFailed",
        Cause::Router | Cause::Answer => "TrafficRouting",
        Cause::Budget => "PluginBudget",
        Cause::Pods | Cause::Planned => "PodsUnavailable",
    }
}

pub fn name_cause(view: &View, cause: Cause, message: &str, since: Timestamp, draft: &mut Draft) {
    let earlier = draft.status.condition(&ConditionType::Waiting);
    let (is_first, is_same) = (earlier.is_none(), earlier.is_some_and(|earlier| earlier.reason == reason(cause)));
    // Rewording these is not worth a request.
    if is_same && matches!(cause, Cause::Budget | Cause::Read) {
        return;
    }
    state(view, &mut draft.status, ConditionType::Waiting, reason(cause), message.to_owned());
    if let Some(waiting) = draft.status.conditions.last_mut().filter(|_| is_first) {
        waiting.last_transition_time = whole_seconds(since);
    }
    match cause {
        Cause::Router if !is_same => draft.announce(EventLevel::Warning, "TrafficRoutingError", message),
        Cause::Stable | Cause::Read | Cause::Write if !is_same => {
            draft.announce(EventLevel::Warning, "ReconciliationError", message)
        }
        _ => {}
    }
}
