//! A canary behind a router: what the step aims at, and the sizes that keep pods ahead of traffic and behind it.

use std::time::Duration;

use rollweir_api::CanaryStrategy;

use super::{Outcome, ServicePair, is_halted, plain};
use crate::rollout::arithmetic::{Scale, is_enough};
use crate::rollout::draft::Draft;
use crate::rollout::memory::{Loads, Memory};
use crate::rollout::retirement::{Retirement, Size, Sizes, delay, recent_weight};
use crate::rollout::revisions::Revision;
use crate::rollout::routing::{self, Aim, Shift};
use crate::rollout::steps::{self, Rules};
use crate::rollout::view::View;
use crate::rollout::writes::restart;
use crate::rollout::{commands, gates};

pub fn steer(view: &View, strategy: &CanaryStrategy, memory: &mut Memory, draft: &mut Draft) -> Outcome {
    let mut aim = aim(view, strategy, draft);
    // An Experiment's Service settles like any other. One that the status lists has done so.
    let listed = view.stored.canary.weights.as_ref().map_or(&[][..], |weights| &weights.additional);
    aim.additional.retain(|backend| {
        listed.iter().any(|listed| listed.service_name == backend.service)
            || draft.has_passed(view.settings.settle, memory.timers.since(&backend.service, view.now))
    });
    let shift = routing::shift(view, strategy, &aim, memory, draft);
    let sizing = Sizing { view, strategy, scale: Scale::of(view.spec), loads: &memory.loads, shift: &shift };
    let mut sizes = sizing.sizes(&aim, draft);
    if strategy.ping_pong.is_some() {
        plain::follow(view, ServicePair::fixed(strategy), false, &mut sizes, draft);
    }
    let has_pods = view.new_size() >= aim.pods && is_enough(strategy, view.new_available(), aim.pods);
    Outcome { sizes, reached: shift.arrived && has_pods, traffic_at_rest: shift.arrived }
}

fn aim(view: &View, strategy: &CanaryStrategy, draft: &Draft) -> Aim {
    let (scale, index, status) = (Scale::of(view.spec), draft.step_index(), &draft.status);
    if view.revisions.is_promoted() {
        return Aim::default();
    }
    if status.abort {
        let weight = if walks_back(strategy) { rung_below(strategy, scale, view.new_size()) } else { 0 };
        return Aim { weight, ..Aim::default() };
    }
    let weight = steps::weight_at(&strategy.steps, index, scale.total);
    let fixed_size = steps::fixed_size_at(strategy, index, scale);
    let pods = fixed_size.unwrap_or(scale.pods_for(weight));
    let skips_steps = commands::skips_gates(view, status);
    // Without steps, moving the stable selector at the promotion is what moves the traffic.
    let takes_traffic = pods > 0 && (!strategy.steps.is_empty() || strategy.ping_pong.is_some());
    Aim {
        weight: if takes_traffic { weight } else { 0 },
        pods,
        has_fixed_size: fixed_size.is_some_and(|pods| pods > 0),
        rules: if takes_traffic && !skips_steps { Rules::at(&strategy.steps, index) } else { Rules::default() },
        additional: gates::experiment_backends(view, status),
        is_updating: true,
        halted_at: is_halted(view, status).then(|| completed_weight(strategy, index, scale)),
        is_vacating: restart::takes_only_canary_pod(view, status),
        skips_steps,
    }
}

fn completed_weight(strategy: &CanaryStrategy, index: usize, scale: Scale) -> i32 {
    index.checked_sub(1).map_or(0, |completed| steps::weight_at(&strategy.steps, completed, scale.total))
}

/// Whether an abort trades pods back step by step, for a cluster with no room for both revisions in full.
fn walks_back(strategy: &CanaryStrategy) -> bool {
    strategy.dynamic_stable_scale && strategy.abort_scale_down_delay_seconds.is_none_or(|seconds| seconds == 0)
}

/// The highest weight among the steps that needs fewer pods than the canary has.
fn rung_below(strategy: &CanaryStrategy, scale: Scale, size: i32) -> i32 {
    let weights = strategy.steps.iter().filter_map(|step| step.set_weight);
    weights.filter(|weight| scale.pods_for(*weight) < size).max().unwrap_or(0).clamp(0, scale.total)
}

struct Sizing<'a> {
    view: &'a View<'a>,
    strategy: &'a CanaryStrategy,
    scale: Scale,
    loads: &'a Loads,
    shift: &'a Shift,
}

impl Sizing<'_> {
    fn sizes(&self, aim: &Aim, draft: &mut Draft) -> Sizes {
        let (revisions, scale) = (&self.view.revisions, self.scale);
        let mut sizes = Sizes::default();
        if revisions.is_promoted() {
            sizes.set(&revisions.name, scale.replicas);
        } else {
            let new = match revisions.new {
                Some(new) if draft.status.abort => self.aborted(new, draft),
                Some(new) => self.behind_traffic(new, aim.pods, self.shift.heading.max(aim.least_load()), draft).into(),
                None => aim.pods.into(),
            };
            sizes.set(&revisions.name, new);
            if let Some(stable) = revisions.stable {
                sizes.set(stable.name(), self.stable(stable, draft));
            }
        }
        if self.shift.in_sync || scale.replicas == 0 {
            let has_delay = revisions.is_promoted() && !self.strategy.dynamic_stable_scale;
            let delay = if has_delay { delay(self.strategy.scale_down_delay_seconds) } else { Duration::ZERO };
            let may_begin = self.shift.arrived || !revisions.is_promoted();
            let retirement = Retirement { view: self.view, loads: self.loads, delay, may_begin };
            retirement.retire_old(self.strategy.scale_down_delay_revision_limit, &mut sizes, draft);
        }
        sizes
    }

    fn stable(&self, stable: Revision, draft: &mut Draft) -> i32 {
        if !self.strategy.dynamic_stable_scale {
            return self.scale.replicas;
        }
        let given_up = self.shift.heading.min(self.shift.lowest);
        let weight = self.scale.total - steps::room_at(&self.strategy.steps, draft.step_index(), given_up);
        self.behind_traffic(stable, self.scale.pods_for(weight), weight, draft)
    }

    fn aborted(&self, new: Revision, draft: &mut Draft) -> Size {
        if walks_back(self.strategy) {
            let pods = self.scale.pods_for(self.shift.heading).min(new.size());
            // The canary Service leaves last, and needs a pod until then.
            let is_selected = self.loads.may_be_in_use(new.hash()) && self.scale.replicas > 0;
            let pods = pods.max(new.size().min(is_selected.into()));
            return self.behind_traffic(new, pods, self.shift.heading, draft).into();
        }
        let delay = delay(self.strategy.abort_scale_down_delay_seconds);
        if self.scale.replicas > 0 && (delay.is_zero() || !self.shift.in_sync) {
            return Size::unchanged(new);
        }
        let may_begin = self.view.revisions.stable.is_some_and(|stable| stable.available >= self.scale.replicas);
        Retirement { view: self.view, loads: self.loads, delay, may_begin }.retire(new, true, draft)
    }

    /// `pods`, which are meant for `weight`, unless the revision may still be getting more than that.
    fn behind_traffic(&self, revision: Revision, pods: i32, weight: i32, draft: &mut Draft) -> i32 {
        if pods >= revision.size() {
            return pods;
        }
        let peak =
            if self.shift.in_sync { recent_weight(self.view, self.loads, revision, draft) } else { self.scale.total };
        if peak <= weight {
            return pods;
        }
        pods.max(self.scale.pods_for(peak).min(revision.size()))
    }
}
