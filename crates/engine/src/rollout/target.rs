//! Stage 4: the weight, pods and rules that the Rollout should come to rest at, wherever it is now.

use rollweir_api::{CanaryStrategy, RolloutSpec};

use super::arithmetic::{Scale, Split, leeway, split_pods};
use super::classify::{Class, Position, UpdateState, gate_before};
use super::clearance::{Gate, Mark};
use super::observe::Observation;
use super::steps::{self, RouteRules};
use crate::traffic::Backend;

#[derive(Clone, Debug, Default)]
pub struct Target {
    /// The canary's. Without routing, the share that its pods approximate.
    pub weight: i32,
    pub pods: Split,
    /// Whether `setCanaryScale` chose the canary's size, so that it stands for any weight.
    pub has_fixed_size: bool,
    pub rules: RouteRules,
    pub additional: Vec<Backend>,
    /// While a pause forbids progress: the weight that the completed steps had reached.
    pub halted_at: Option<i32>,
    /// Whether traffic must leave the canary for a while, as its only pod is to be restarted (rule B).
    pub is_vacating: bool,
    /// The release gate that keeps the canary's share from rising, in a step that has begun.
    pub capped_by: Option<Gate>,
    /// Whether `pods` are fewer for that than the step asks.
    pub falls_short: bool,
}

impl Target {
    /// What a header or mirror rule counts for when pods are sized.
    pub fn least_load(&self) -> i32 {
        (self.rules != RouteRules::default()).into()
    }
}

pub fn target(view: &Observation, class: &Class) -> Target {
    let (spec, replicas, is_routed) = (view.spec, view.replicas(), view.spec.traffic_routing().is_some());
    let is_vacating = is_routed && !view.revisions.is_promoted() && restarts_only_canary_pod(view, class);
    let all_on = |canary, stable| Target { pods: Split { canary, stable }, is_vacating, ..Target::default() };
    match (&class.state, spec.canary()) {
        (UpdateState::Updating { at, .. }, None) => at_position(spec, *at),
        (UpdateState::Updating { at, .. }, Some(strategy)) => {
            let (last_completed, mut target) = (class.decisions.step_index().checked_sub(1), at_position(spec, *at));
            let weight_at = |index| steps::weight_at(&strategy.steps, index, spec.max_traffic_weight());
            target.rules.retain(|_| !class.state.is_skipping());
            target.additional = view.experiment_backends(&class.decisions);
            target.halted_at = class.state.is_halted().then(|| last_completed.map_or(0, weight_at));
            let mark = Mark::of_step(spec, class.decisions.step_index());
            if let Some(gate) = gate_before(view, &class.decisions, mark, true) {
                cap(view, gate, &mut target);
            }
            Target { is_vacating, ..target }
        }
        // The stable slot has all the weight by then.
        (UpdateState::Promoted { .. }, _) if !is_routed => all_on(replicas, 0),
        (state, Some(strategy)) if state.falls_back() && walks_back(strategy) => {
            Target { weight: rung_below(strategy, Scale::of(spec), view.new_size()), ..all_on(0, replicas) }
        }
        _ => all_on(0, replicas),
    }
}

/// Keeps the canary to the share that it has. Without routing its pods are that share, and follow only `replicas`.
fn cap(view: &Observation, gate: &Gate, target: &mut Target) {
    target.capped_by = Some(gate.clone());
    let allowed = view.revisions.new.map_or(0, |new| new.size_at(view.replicas()));
    if view.spec.traffic_routing().is_none() && allowed < target.pods.canary {
        target.pods = Split { canary: allowed, stable: target.pods.stable.max(view.replicas() - allowed) };
        target.falls_short = true;
    }
}

/// What the spec alone asks for at a position.
pub fn at_position(spec: &RolloutSpec, at: Position) -> Target {
    let (scale, stable) = (Scale::of(spec), spec.replicas());
    let with = |weight, pods| Target { weight, pods, ..Target::default() };
    let Some(strategy) = spec.canary() else {
        let preview = spec.blue_green().and_then(|strategy| strategy.preview_replica_count).unwrap_or(stable);
        let (weight, canary) = if at == Position::Preview { (0, preview) } else { (100, stable) };
        return with(weight, Split { canary, stable });
    };
    let index = if let Position::Step(index) = at { index } else { strategy.steps.len() };
    let weight = steps::weight_at(&strategy.steps, index, scale.total);
    if strategy.traffic_routing.is_none() {
        return with(weight, split_pods(stable, weight, leeway(spec).surge > 0));
    }
    let fixed_size = steps::fixed_size_at(strategy, index, scale);
    let canary = fixed_size.unwrap_or(scale.pods_for(weight));
    // Without steps, moving the stable selector at the promotion is what moves the traffic.
    let takes_traffic = canary > 0 && (!strategy.steps.is_empty() || strategy.ping_pong.is_some());
    let weight = if takes_traffic { weight } else { 0 };
    Target {
        has_fixed_size: fixed_size.is_some_and(|pods| pods > 0),
        rules: if takes_traffic { RouteRules::at(&strategy.steps, index) } else { RouteRules::default() },
        ..with(weight, Split { canary, stable: scale.pods_for(stable_share(strategy, scale, index, weight)) })
    }
}

/// The weight that the stable revision keeps pods for, beside this canary weight.
pub fn stable_share(strategy: &CanaryStrategy, scale: Scale, index: usize, weight: i32) -> i32 {
    let given_up = if strategy.dynamic_stable_scale { steps::room_at(&strategy.steps, index, weight) } else { 0 };
    scale.total.saturating_sub(given_up)
}

/// Whether an abort trades pods back step by step, for a cluster with no room for both revisions in full.
pub fn walks_back(strategy: &CanaryStrategy) -> bool {
    strategy.dynamic_stable_scale && strategy.abort_scale_down_delay_seconds.is_none_or(|seconds| seconds == 0)
}

/// The highest weight among the steps that needs fewer pods than the canary has.
fn rung_below(strategy: &CanaryStrategy, scale: Scale, size: i32) -> i32 {
    let weights = strategy.steps.iter().filter_map(|step| step.set_weight);
    weights.filter(|weight| scale.pods_for(*weight) < size).max().unwrap_or(0).clamp(0, scale.total)
}

fn restarts_only_canary_pod(view: &Observation, class: &Class) -> bool {
    let canary = view.revisions.new.filter(|canary| canary.size() == 1);
    let restart_at = view.pending_restart(&class.decisions).filter(|time| *time <= view.now);
    canary.zip(restart_at).is_some_and(|(canary, time)| canary.live_pods().any(|pod| pod.is_older_than(time)))
}
