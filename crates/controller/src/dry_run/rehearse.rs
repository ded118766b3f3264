//! Runs the engine over one Rollout as far as it can go without a write, and then asks about its next release.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use rollweir_api::validate;
use rollweir_budget::Lane;
use rollweir_engine::plan::Effect;
use rollweir_engine::rollout::{Memory, RolloutPlan, RouteRules, Snapshot, plan_up_to_a_write};
use rollweir_engine::traffic::{Answer, RouteCall, Traffic, Verdict};
use rollweir_plugin_host::Host;

use super::finding::{CANNOT_SERVE, DISTURBS, ROUTE_PENDING, RouteChange, STEP_HELD, address};
use super::{Finding, takeover};
use crate::context::Context;
use crate::key::Key;
use crate::rollouts::whole::WholeRollout;
use crate::rollouts::{snapshot, wire};

/// A plugin that is still listing its routes may need a second call; the engine never needs many.
const MAX_ROUNDS: usize = 16;

pub async fn rollout(context: &Context, host: &Host, key: &Key) -> Vec<Finding> {
    let object = address("Rollout", key);
    let cannot_serve = |reason: String| Finding::trouble(CANNOT_SERVE, &object, reason);
    if let Err(error) = snapshot::open_caches(&context.caches, key).await {
        return vec![cannot_serve(error.to_string())];
    }
    let snapshot = match context.caches.rollouts.decoded(key) {
        Some(Ok(rollout)) => Snapshot { backlog: false, ..snapshot::gather(context, key, rollout) },
        Some(Err(reason)) => return vec![cannot_serve(format!("it cannot be read: {reason}"))],
        None => return Vec::new(),
    };
    let mut rehearsal = Rehearsal {
        host,
        key,
        snapshot: &snapshot,
        findings: Vec::new(),
        changes: BTreeMap::new(),
        served: BTreeMap::new(),
    };
    let (effects, last) = rehearsal.make_leading_calls().await;
    rehearsal.ask_about_steps().await;
    let Rehearsal { mut findings, changes, .. } = rehearsal;
    findings.extend(changes.into_values().map(Finding::RouteChange));

    let (rollout, workload) = (&snapshot.rollout, snapshot.workload.as_deref());
    // Without its name, the same objection to many Rollouts reads the same.
    let unnamed = |message: String| message.replacen(&format!("The Rollout {:?} is invalid: ", key.name()), "", 1);
    findings.extend(takeover::hold(&last.state).map(unnamed).map(cannot_serve));
    let disturbances = effects.iter().filter_map(|effect| takeover::disturbance(&snapshot, effect));
    let disturbances = disturbances.chain(takeover::setback(&snapshot, &last.status));
    findings.extend(disturbances.map(|reason| Finding::trouble(DISTURBS, &object, reason)));
    if validate(rollout, workload).is_empty() {
        let lookup = |reference: &_| context.caches.template(key.namespace(), reference);
        findings.extend(Finding::concerns(
            "Rollout",
            &rollout.metadata,
            rollweir_checks::of_rollout(rollout, workload, &lookup),
        ));
    }
    for effect in effects {
        match effect {
            Effect::Write(write) => findings.push(Finding::Write(write)),
            Effect::Batch(writes) => findings.extend(writes.into_iter().map(Finding::Write)),
            Effect::Route(_) | Effect::Release { .. } | Effect::Step(_) => {}
        }
    }
    findings
}

struct Rehearsal<'a> {
    host: &'a Host,
    key: &'a Key,
    snapshot: &'a Snapshot,
    findings: Vec<Finding>,
    /// By object. Nothing is written, so each change starts from the same object, and the last one holds all before it.
    changes: BTreeMap<String, RouteChange>,
    /// By router, its last call, if it could serve that.
    served: BTreeMap<String, RouteCall>,
}

impl Rehearsal<'_> {
    /// Puts each of the engine's calls to its plugin as a dry run. Returns all that would be done, and the last plan.
    async fn make_leading_calls(&mut self) -> (Vec<Effect>, RolloutPlan) {
        let (mut effects, mut memory, mut rounds) = (Vec::new(), Memory::trusting(), 0..MAX_ROUNDS);
        loop {
            let (started, next) = plan_up_to_a_write(self.snapshot, &mut memory, Timestamp::now());
            if started.is_empty() || rounds.next().is_none() {
                effects.extend(next.plan.actions.iter().map(|action| action.effect.clone()));
                return (effects, next);
            }
            for action in started {
                if let Effect::Route(call) = &action.effect {
                    let answer = self.ask(call).await;
                    self.served.remove(&call.router);
                    match &answer.verdict {
                        Verdict::Blocked(reason) | Verdict::Unavailable(reason) => {
                            self.note(CANNOT_SERVE, reason.clone())
                        }
                        Verdict::Applied { .. } | Verdict::Pending(_) => {
                            self.served.extend([(call.router.clone(), call.clone())])
                        }
                        // The engine makes an invalid spec of the one, and `ask` has noted the other.
                        Verdict::Invalid { .. } | Verdict::TimedOut => {}
                    }
                    memory.answered(call, answer, Timestamp::now());
                }
                effects.push(action.effect);
            }
        }
    }

    /// A route at rest can hide what stops a release: a canary backend that its gateway cannot use, or a rule that
    /// it cannot take.
    async fn ask_about_steps(&mut self) {
        let steps = self.snapshot.rollout.spec.steps();
        for call in std::mem::take(&mut self.served).into_values() {
            for (index, step) in steps.iter().enumerate() {
                let is_first_weight = steps.iter().position(|it| it.set_weight > Some(0)) == Some(index);
                if !is_first_weight && step.set_header_route.is_none() && step.set_mirror_route.is_none() {
                    continue;
                }
                let weight = steps[..=index].iter().rev().find_map(|it| it.set_weight).unwrap_or(0).unsigned_abs();
                let traffic = traffic_at(&call.traffic, weight, RouteRules::at(steps, index));
                let answer = self.ask(&RouteCall { traffic, dry_run: true, ..call.clone() }).await;
                if let Verdict::Blocked(reason) | Verdict::Unavailable(reason) | Verdict::Invalid { reason, .. } =
                    answer.verdict
                {
                    self.note(STEP_HELD, format!("spec.strategy.canary.steps[{index}]: {reason}"));
                    break;
                }
            }
        }
    }

    async fn ask(&mut self, call: &RouteCall) -> Answer {
        let rollout = wire::rollout_ref(self.key, &self.snapshot.rollout.metadata.uid);
        let request = wire::apply_request(rollout, &RouteCall { dry_run: true, ..call.clone() });
        let whole = || WholeRollout::of(self.snapshot, self.snapshot.rollout.status.clone()).json();
        let outcome = self.host.apply(&call.router, request, whole, Lane::Progress.into()).await;
        let changes = outcome.iter().filter(|_| !call.dry_run).flat_map(RouteChange::all_in);
        self.changes.extend(changes.map(|change| (change.object.clone(), change)));
        let answer = wire::answer(outcome, Duration::ZERO);
        match &answer.verdict {
            Verdict::Pending(reason) => self.note(ROUTE_PENDING, reason.clone()),
            Verdict::TimedOut => self.note(ROUTE_PENDING, format!("plugin {} did not answer in time", call.router)),
            _ => {}
        }
        answer
    }

    fn note(&mut self, cause: &'static rollweir_checks::Cause, message: String) {
        self.findings.push(Finding::trouble(cause, address("Rollout", self.key), message));
    }
}

fn traffic_at(now: &Traffic, weight: u32, rules: RouteRules) -> Traffic {
    let mut traffic =
        Traffic { header_rules: rules.header, mirror_rules: rules.mirror, additional: Vec::new(), ..now.clone() };
    traffic.canary.weight = weight.min(now.total_weight);
    traffic.stable.weight = now.total_weight - traffic.canary.weight;
    traffic
}
