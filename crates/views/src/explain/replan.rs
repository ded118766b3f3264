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

#[cfg(test)]
mod tests {
    use rollweir_api::names::HASH_LABEL;
    use serde_json::json;

    use super::*;

    /// A controller's own memory would first have it check that its view is current, which no user waits for.
    #[test]
    fn the_replan_trusts_what_it_has_read_as_a_dry_run_does() {
        let labels = json!({"app": "web"});
        let template =
            json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "web", "image": "web:1"}]}});
        let spec = json!({"selector": {"matchLabels": labels}, "template": template, "strategy": {"canary": {}}});
        let rollout = json!({"metadata": {"name": "web", "uid": "web"}, "spec": spec});
        let orphan =
            json!({"metadata": {"name": "web-old", "uid": "old", "labels": {"app": "web", HASH_LABEL: "old"}}});
        let (rollout, orphan) = (serde_json::from_value(rollout).unwrap(), serde_json::from_value(orphan).unwrap());
        let snapshot = Snapshot { rollout, replica_sets: vec![orphan], ..Snapshot::default() };
        let cause = cause(&snapshot, Timestamp::UNIX_EPOCH).unwrap();
        assert_eq!(cause, "the controller has yet to patch ReplicaSet web-old");
    }
}
