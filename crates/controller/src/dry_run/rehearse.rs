//! Runs the engine over one Rollout as far as it can go without a write.

use std::time::Duration;

use jiff::Timestamp;
use rollweir_budget::Lane;
use rollweir_engine::plan::Effect;
use rollweir_engine::rollout::{Memory, Snapshot, plan};
use rollweir_engine::traffic::{RouteCall, Verdict};
use rollweir_plugin_host::Host;

use super::{Finding, takeover};
use crate::context::Context;
use crate::key::Key;
use crate::rollouts::{snapshot, wire};

/// A plugin that is still listing its routes may need a second call; the engine never needs many.
const MAX_CALLS: usize = 16;

pub async fn rollout(context: &Context, host: &Host, key: &Key) -> Vec<Finding> {
    let cannot_serve = |reason: String| Finding::CannotServe { rollout: key.clone(), reason };
    if let Err(error) = snapshot::open_caches(&context.caches, key).await {
        return vec![cannot_serve(error.to_string())];
    }
    let snapshot = match context.caches.rollouts.decoded(key) {
        Some(Ok(rollout)) => Snapshot { backlog: false, ..snapshot::gather(context, key, rollout) },
        Some(Err(reason)) => return vec![cannot_serve(format!("it cannot be read: {reason}"))],
        None => return Vec::new(),
    };
    let mut rehearsal = Rehearsal { host, key, snapshot, memory: Memory::trusting(), findings: Vec::new() };
    let effects = rehearsal.make_leading_calls().await;
    let Rehearsal { snapshot, mut findings, .. } = rehearsal;
    findings.extend(takeover::invalidity(&snapshot.rollout, &effects).map(cannot_serve));
    let disturbances = effects.iter().filter_map(|effect| takeover::disturbance(&snapshot, effect));
    findings.extend(disturbances.map(|reason| Finding::Disturbs { rollout: key.clone(), reason }));
    for effect in effects {
        match effect {
            Effect::Write(write) => findings.push(Finding::Write(write)),
            Effect::Batch(writes) => findings.extend(writes.into_iter().map(Finding::Write)),
            Effect::Route(_) | Effect::Release { .. } => {}
        }
    }
    findings
}

struct Rehearsal<'a> {
    host: &'a Host,
    key: &'a Key,
    snapshot: Snapshot,
    memory: Memory,
    findings: Vec<Finding>,
}

impl Rehearsal<'_> {
    /// Puts each of the engine's calls to its plugin as a dry run. Returns those calls and the rest of the plan.
    async fn make_leading_calls(&mut self) -> Vec<Effect> {
        let mut effects = Vec::new();
        for _ in 0..MAX_CALLS {
            let actions = plan(&self.snapshot, &mut self.memory, Timestamp::now()).actions;
            let call = actions.iter().find_map(|action| match &action.effect {
                Effect::Route(call) => Some((action, call)),
                _ => None,
            });
            let Some((action, call)) = call else {
                effects.extend(actions.into_iter().map(|action| action.effect));
                break;
            };
            self.memory.started(action);
            self.ask(call).await;
            effects.push(action.effect.clone());
        }
        effects
    }

    async fn ask(&mut self, call: &RouteCall) {
        let rollout = wire::rollout_ref(self.key, &self.snapshot.rollout.metadata.uid);
        let request = wire::apply_request(rollout, &RouteCall { dry_run: true, ..call.clone() });
        let outcome = self.host.apply(&call.router, request, Lane::Progress.into()).await;
        let changes = outcome.iter().filter(|_| !call.dry_run).flat_map(|response| &response.changes);
        self.findings.extend(changes.map(|change| Finding::RouteChange(wire::describe(change))));
        let answer = wire::answer(outcome, Duration::ZERO);
        if let Verdict::Blocked(reason) | Verdict::Unavailable(reason) = &answer.verdict {
            self.findings.push(Finding::CannotServe { rollout: self.key.clone(), reason: reason.clone() });
        }
        self.memory.answered(call, answer, Timestamp::now());
    }
}
