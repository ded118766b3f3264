//! Runs the engine without a controller. Routers are taken to hold what the status says that they hold.

use jiff::Timestamp;
use rollweir_engine::plan::{Action, Effect, Lane};
use rollweir_engine::rollout::{Memory, Snapshot, plan_up_to_a_write};
use rollweir_engine::traffic::{RouteCall, Verdict};

/// Enough for a few routers to be asked what they hold, and then told to keep it.
const MOST_ROUNDS: usize = 16;

pub(super) fn cause(snapshot: &Snapshot, now: Timestamp) -> Option<String> {
    let stored_weight = snapshot.rollout.status.canary.weights.as_ref().map_or(0, |weights| weights.canary.weight);
    let changes_nothing = |call: &RouteCall| call.dry_run || call.traffic.canary.weight.try_into() == Ok(stored_weight);
    let (mut memory, mut undone) = (Memory::trusting(), Vec::new());
    for _ in 0..MOST_ROUNDS {
        let (started, next) = plan_up_to_a_write(snapshot, &mut memory, now);
        if started.is_empty() {
            let action = undone.iter().chain(&next.plan.actions).find(|action| action.lane != Lane::Housekeeping);
            return next.plan.waiting.or(action.map(describe));
        }
        for action in started {
            match &action.effect {
                Effect::Route(call) if changes_nothing(call) => {
                    memory.answered(call, Verdict::Applied { verified: is_verified(snapshot) }.into(), now);
                }
                Effect::Route(_) => return Some(describe(&action)),
                _ => undone.push(action),
            }
        }
    }
    None
}

fn is_verified(snapshot: &Snapshot) -> bool {
    snapshot.rollout.status.canary.weights.as_ref().is_some_and(|weights| weights.verified == Some(true))
}

fn describe(action: &Action) -> String {
    match &action.effect {
        Effect::Route(call) => {
            format!("plugin {} has yet to set the canary's weight to {}", call.router, call.traffic.canary.weight)
        }
        Effect::Release { router } => format!("plugin {router} has yet to let go of its routes"),
        Effect::Step(call) => format!("plugin {} has yet to answer for step {}", call.plugin, call.index + 1),
        Effect::Batch(writes) => format!("the controller has yet to update {} pods", writes.len()),
        Effect::Write(write) => format!("the controller has yet to {write}"),
    }
}
