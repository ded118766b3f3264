//! A canary behind a router: moves its traffic, and sizes its revisions so that pods come before traffic and go after.

use std::time::Duration;

use rollweir_api::CanaryStrategy;

use super::agenda::Agenda;
use super::retirement::{Retirement, Size, Sizes, delay, recent_weight};
use super::routing::{self, RoutePlanner, Shift};
use super::{Moves, plain};
use crate::rollout::arithmetic::{Scale, is_enough};
use crate::rollout::classify::Class;
use crate::rollout::locate::{ServicePair, Slots, TrafficNow};
use crate::rollout::memory::{Fact, RecentWeights};
use crate::rollout::observe::{Observation, Revision};
use crate::rollout::target::{Target, stable_share, walks_back};

pub fn steer(
    view: &Observation,
    strategy: &CanaryStrategy,
    class: &Class,
    target: &Target,
    traffic: &TrafficNow,
    slots: &Slots,
    agenda: &mut Agenda,
) -> (Sizes, Moves) {
    let (scale, mut target) = (Scale::of(view.spec), target.clone());
    // An Experiment's Service settles like any other. One that the status lists has done so.
    let listed = view.stored.canary.weights.as_ref().map_or(&[][..], |weights| &weights.additional);
    target.additional.retain(|backend| {
        listed.iter().any(|listed| listed.service_name == backend.service) || {
            let since = agenda.waits.since(Fact::ExperimentServes { service: &backend.service });
            !agenda.waits.during(view.settings.settle, since)
        }
    });
    let planner = RoutePlanner { view, strategy, scale, state: &class.state, target: &target, slots };
    let shift = routing::shift(&planner, traffic.routes, agenda);
    let sizing = Sizing { view, strategy, scale, class, recent_weights: traffic.recent_weights, shift: &shift };
    let mut sizes = sizing.sizes(&target, agenda);
    if strategy.ping_pong.is_some() {
        plain::follow(view, &class.state, ServicePair::fixed(strategy), false, &mut sizes, agenda);
    }
    let pods = target.pods.canary;
    let reached = shift.arrived && view.new_size() >= pods && is_enough(strategy, view.new_available(), pods);
    let (weights, weights_matter) = routing::confirmed_weights(&planner, traffic.routes, &class.decisions.stable_hash);
    (
        sizes,
        Moves {
            reached,
            traffic_at_rest: shift.arrived,
            weights,
            weights_matter,
            supposed: shift.supposed,
            ..Moves::default()
        },
    )
}

struct Sizing<'a> {
    view: &'a Observation<'a>,
    strategy: &'a CanaryStrategy,
    scale: Scale,
    class: &'a Class,
    recent_weights: &'a RecentWeights,
    shift: &'a Shift,
}

impl Sizing<'_> {
    fn sizes(&self, target: &Target, agenda: &mut Agenda) -> Sizes {
        let (revisions, scale) = (&self.view.revisions, self.scale);
        let mut sizes = Sizes::default();
        if revisions.is_promoted() {
            sizes.set(&revisions.name, scale.replicas);
        } else {
            let new = match revisions.new {
                Some(new) if self.class.state.is_aborted() => self.aborted(new, agenda),
                Some(new) => self
                    .behind_traffic(new, target.pods.canary, self.shift.target_weight.max(target.least_load()), agenda)
                    .into(),
                None => target.pods.canary.into(),
            };
            sizes.set(&revisions.name, new);
            if let Some(stable) = revisions.stable {
                sizes.set(stable.name(), self.stable(stable, agenda));
            }
        }
        if self.shift.in_sync || scale.replicas == 0 {
            let has_delay = revisions.is_promoted() && !self.strategy.dynamic_stable_scale;
            let delay = if has_delay { delay(self.strategy.scale_down_delay_seconds) } else { Duration::ZERO };
            let may_begin = self.shift.arrived || !revisions.is_promoted();
            let retirement = Retirement { view: self.view, recent_weights: self.recent_weights, delay, may_begin };
            retirement.retire_old(self.strategy.scale_down_delay_revision_limit, &mut sizes, agenda);
        }
        sizes
    }

    fn stable(&self, stable: Revision, agenda: &mut Agenda) -> i32 {
        if !self.strategy.dynamic_stable_scale {
            return self.scale.replicas;
        }
        let given_up = self.shift.target_weight.min(self.shift.lowest);
        let weight = stable_share(self.strategy, self.scale, self.class.decisions.step_index(), given_up);
        self.behind_traffic(stable, self.scale.pods_for(weight), weight, agenda)
    }

    fn aborted(&self, new: Revision, agenda: &mut Agenda) -> Size {
        if walks_back(self.strategy) {
            let pods = self.scale.pods_for(self.shift.target_weight).min(new.size());
            // The canary Service leaves last, and needs a pod until then.
            let is_selected = self.recent_weights.may_be_in_use(new.hash()) && self.scale.replicas > 0;
            let pods = pods.max(new.size().min(is_selected.into()));
            return self.behind_traffic(new, pods, self.shift.target_weight, agenda).into();
        }
        let delay = delay(self.strategy.abort_scale_down_delay_seconds);
        if self.scale.replicas > 0 && (delay.is_zero() || !self.shift.in_sync) {
            return Size::unchanged(new);
        }
        let may_begin = self.view.revisions.stable.is_some_and(|stable| stable.available >= self.scale.replicas);
        Retirement { view: self.view, recent_weights: self.recent_weights, delay, may_begin }.retire(new, true, agenda)
    }

    /// `pods`, which are meant for `weight`, unless the revision may still be getting more than that.
    fn behind_traffic(&self, revision: Revision, pods: i32, weight: i32, agenda: &mut Agenda) -> i32 {
        if pods >= revision.size() {
            return pods;
        }
        let peak = if self.shift.in_sync {
            recent_weight(self.view, self.recent_weights, revision, agenda)
        } else {
            self.scale.total
        };
        if peak <= weight {
            return pods;
        }
        pods.max(self.scale.pods_for(peak).min(revision.size()))
    }
}
