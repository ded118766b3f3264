//! The `Waiting` condition, which names what has held a Rollout up for a while (rule C).

use std::time::Duration;

use rollweir_api::{ConditionType, Phase};

use super::conditions::state;
use crate::plan::EventLevel;
use crate::rollout::Memory;
use crate::rollout::draft::{Cause, Draft};
use crate::rollout::view::View;

pub const PATIENCE: Duration = Duration::from_secs(5);
pub const ROUTER_REASON: &str = "TrafficRouting";

pub fn update(view: &View, memory: &mut Memory, draft: &mut Draft) {
    let revisions = &view.revisions;
    let new = revisions.new.filter(|_| !draft.status.abort);
    if let Some(short) = new.into_iter().chain(revisions.stable).find(|revision| revision.available < revision.size()) {
        draft.wait(Cause::Pods, format!("pods of ReplicaSet {} are not available", short.name()));
    }
    let mut waits: Vec<_> = draft.waits.iter().map(|wait| (wait.cause, wait.message.clone())).collect();
    waits.retain(|(cause, _)| *cause != Cause::Planned);
    waits.sort();

    // After a restart every router is asked again, which may take long and is no news unless traffic must move.
    let must_move = view.stored.phase == Some(Phase::Progressing)
        || (memory.routes.confirmed().is_some() && memory.routes.possible().len() > 1);
    let mut overdue = None;
    for (cause, message) in &waits {
        let clock = if *cause == Cause::Answer { Cause::Router } else { *cause };
        let has_lasted = draft.has_passed(PATIENCE, memory.timers.since(clock, view.now));
        if has_lasted && (*cause != Cause::Answer || must_move) {
            overdue = overdue.or(Some((clock, message)));
        }
    }
    match overdue {
        Some((cause, message)) => name_cause(view, cause, message, draft),
        // A stored cause stands while its kind of wait goes on: our clock may have been lost in a restart.
        None => draft.status.conditions.retain(|condition| {
            condition.kind != ConditionType::Waiting
                || waits.iter().any(|(cause, _)| reason(*cause) == condition.reason)
        }),
    }
}

fn reason(cause: Cause) -> &'static str {
    match cause {
        Cause::Write => "WriteFailed",
        Cause::Router | Cause::Answer => ROUTER_REASON,
        Cause::Pods | Cause::Planned => "PodsUnavailable",
    }
}

fn name_cause(view: &View, cause: Cause, message: &str, draft: &mut Draft) {
    let is_news = draft.status.condition(&ConditionType::Waiting).is_none_or(|earlier| earlier.reason != reason(cause));
    state(view, &mut draft.status, ConditionType::Waiting, reason(cause), message.to_owned());
    match cause {
        Cause::Router if is_news => draft.announce(EventLevel::Warning, "TrafficRoutingError", message),
        Cause::Write if is_news => draft.announce(EventLevel::Warning, "ReconciliationError", message),
        _ => {}
    }
}
