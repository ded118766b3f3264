//! A canary behind a router: moves its traffic, and sizes its revisions so that pods come before traffic and go after.

use std::time::Duration;

use rollweir_api::CanaryStrategy;

use super::retirement::{Retirement, Size, Sizes, delay, recent_weight, retire_aborted};
use super::routing::{self, RoutePlanner, Shift};
use super::{Agenda, Findings, Moves, plain};
use crate::rollout::arithmetic::{Scale, is_enough};
use crate::rollout::locate::{ServicePair, Slots};
use crate::rollout::observe::Revision;
use crate::rollout::target::{stable_share, walks_back};
use crate::rollout::waits::Fact;
use crate::traffic::Backend;

pub fn steer(found: Findings, strategy: &CanaryStrategy, slots: &Slots, agenda: &mut Agenda) -> (Sizes, Moves) {
    let Findings { view, class, traffic, target } = found;
    let (scale, mut target) = (Scale::of(view.spec), target.clone());
    // An Experiment's Service settles like any other. One that the status lists has done so.
    target.additional.retain(|Backend { service, .. }| {
        view.is_listed(service) || agenda.waits.has_lasted(Fact::ExperimentServes { service }, view.settings.settle)
    });
    let planner = RoutePlanner { view, strategy, scale, state: &class.state, target: &target, slots };
    let shift = routing::shift(&planner, traffic.routes, agenda);
    let mut sizes = Sizing { found, strategy, scale, shift: &shift }.sizes(agenda);
    if strategy.ping_pong.is_some() {
        plain::follow(found, ServicePair::fixed(strategy), false, &mut sizes, agenda);
    }
    let pods = target.pods.canary;
    let reached = shift.arrived && view.new_size() >= pods && is_enough(strategy, view.new_available(), pods);
    let (weights, weights_matter) = routing::confirmed_weights(&planner, traffic.routes, &class.decisions.stable_hash);
    let Shift { arrived: traffic_at_rest, supposed, .. } = shift;
    (sizes, Moves { reached, traffic_at_rest, weights, weights_matter, supposed, ..Moves::default() })
}

struct Sizing<'a> {
    found: Findings<'a>,
    strategy: &'a CanaryStrategy,
    scale: Scale,
    shift: &'a Shift,
}

impl Sizing<'_> {
    fn sizes(&self, agenda: &mut Agenda) -> Sizes {
        let (revisions, target, scale) = (&self.found.view.revisions, self.found.target, self.scale);
        let mut sizes = Sizes::default();
        if revisions.is_promoted() {
            sizes.set(&revisions.name, scale.replicas);
        } else {
            let weight = self.shift.target_weight.max(target.least_load());
            let new = match revisions.new {
                Some(new) if self.found.class.state.falls_back() => self.aborted(new, agenda),
                Some(new) => self.behind_traffic(new, target.pods.canary, weight, agenda).into(),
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
            let retirement = Retirement { found: self.found, delay, may_begin };
            retirement.retire_old(self.strategy.scale_down_delay_revision_limit, &mut sizes, agenda);
        }
        sizes
    }

    fn stable(&self, stable: Revision, agenda: &mut Agenda) -> i32 {
        if !self.strategy.dynamic_stable_scale {
            return self.scale.replicas;
        }
        let given_up = self.shift.target_weight.min(self.shift.lowest);
        let weight = stable_share(self.strategy, self.scale, self.found.class.decisions.step_index(), given_up);
        self.behind_traffic(stable, self.scale.pods_for(weight), weight, agenda)
    }

    fn aborted(&self, new: Revision, agenda: &mut Agenda) -> Size {
        if walks_back(self.strategy) {
            let pods = self.scale.pods_for(self.shift.target_weight).min(new.size());
            // The canary Service leaves last, and needs a pod until then.
            let is_selected = self.found.traffic.recent_weights.may_be_in_use(new.hash()) && self.scale.replicas > 0;
            let pods = pods.max(new.size().min(is_selected.into()));
            return self.behind_traffic(new, pods, self.shift.target_weight, agenda).into();
        }
        let (delay, is_queued) =
            (delay(self.strategy.abort_scale_down_delay_seconds), self.found.class.state.is_queued());
        if self.scale.replicas > 0 && ((delay.is_zero() && !is_queued) || !self.shift.in_sync) {
            return Size::unchanged(new);
        }
        retire_aborted(self.found, new, if is_queued { Duration::ZERO } else { delay }, agenda)
    }

    /// `pods`, which are meant for `weight`, unless the revision may still be getting more than that.
    fn behind_traffic(&self, revision: Revision, pods: i32, weight: i32, agenda: &mut Agenda) -> i32 {
        if pods >= revision.size() {
            return pods;
        }
        let peak = if self.shift.in_sync { recent_weight(self.found, revision, agenda) } else { self.scale.total };
        if peak <= weight { pods } else { pods.max(self.scale.pods_for(peak).min(revision.size())) }
    }
}
