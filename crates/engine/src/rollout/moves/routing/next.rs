//! The next safe state of the routes.

use rollweir_api::CanaryStrategy;

use crate::rollout::arithmetic::{Scale, is_enough, signed};
use crate::rollout::classify::UpdateState;
use crate::rollout::locate::{Slot, Slots, set_canary_weight};
use crate::rollout::moves::Agenda;
use crate::rollout::observe::{Observation, Revision};
use crate::rollout::steps::RouteRules;
use crate::rollout::target::Target;
use crate::rollout::waits::{Cause, Fact, PATIENCE};
use crate::traffic::Traffic;

pub struct RoutePlanner<'a> {
    pub view: &'a Observation<'a>,
    pub strategy: &'a CanaryStrategy,
    pub scale: Scale,
    pub state: &'a UpdateState,
    pub target: &'a Target,
    pub slots: &'a Slots<'a>,
}

impl RoutePlanner<'_> {
    fn sent_weight(&self) -> i32 {
        self.slots.possible.last().map_or(0, |sent| signed(sent.canary.weight).min(self.scale.total))
    }

    /// The canary weight to move towards.
    pub fn target_weight(&self) -> i32 {
        let (target, sent) = (self.target, self.sent_weight());
        if self.state.is_updating() && self.view.revisions.new.is_none() {
            sent
        } else if target.is_vacating || !self.canary_serves() {
            0
        } else if target.capped_by.is_some() {
            // A rise that was sent before the gate closed, and is not confirmed, is taken back.
            self.slots
                .possible
                .iter()
                .map(|traffic| signed(traffic.canary.weight))
                .fold(target.weight.min(sent), i32::min)
        } else if self.state.is_updating() {
            target.halted_at.map_or(target.weight, |reached| target.weight.min(reached.max(sent)))
        } else {
            target.weight.min(sent)
        }
    }

    /// Whether the canary slot leads to pods of the new revision, or only needs its Service repaired.
    fn canary_serves(&self) -> bool {
        self.view.revisions.new.is_some_and(|new| {
            let selects = self.slots.canary.selected().is_none_or(|selected| selected == new.hash());
            new.available > 0
                && self.slots.canary.routed == new.hash()
                && (selects || self.canary_can_carry(self.slots.canary.load))
        })
    }

    pub fn can_carry(&self, revision: Option<Revision>, pods: i32) -> bool {
        revision.is_some_and(|revision| revision.available > 0 && is_enough(self.strategy, revision.available, pods))
    }

    pub fn canary_can_carry(&self, weight: i32) -> bool {
        let pods = if self.target.has_fixed_size { self.target.pods.canary } else { self.scale.pods_for(weight) };
        self.state.is_updating() && self.can_carry(self.view.revisions.new, pods)
    }

    /// An abort does not wait for the last pods of a stable revision that kept its size.
    pub fn is_aborting_to_unscaled_stable(&self) -> bool {
        let goes_on = self.state.is_updating() || self.state.is_queued();
        !goes_on && !self.view.revisions.is_promoted() && !self.strategy.dynamic_stable_scale
    }

    pub fn stable_can_carry(&self, weight: i32) -> bool {
        let pods = if self.is_aborting_to_unscaled_stable() { 1 } else { self.scale.pods_for(weight) };
        self.can_carry(self.view.revisions.stable, pods)
    }

    fn has_settled(&self, slot: &Slot, agenda: &mut Agenda) -> bool {
        let Some(since) = slot.points_since else { return false };
        let settled = !agenda.waits.during(self.view.settings.settle, since);
        if !settled {
            agenda.waits.on(Cause::Planned, "a selector that has moved is settling");
        }
        settled
    }

    fn canary_is_open(&self, agenda: &mut Agenda) -> bool {
        self.slots.canary.target() == Some(&self.view.revisions.hash) && self.has_settled(&self.slots.canary, agenda)
    }

    /// Whether this canary weight asks no more of either revision than it has now or can carry.
    fn is_safe(&self, weight: i32, agenda: &mut Agenda) -> bool {
        let stable_takes = |agenda: &mut Agenda| {
            // A canary Service that selects the stable pods leads to no others, whatever hash the routers were given.
            let selected = self.slots.canary.selected().filter(|_| self.slots.canary.may_select.is_empty());
            let same_pods = self.slots.stable.target()
                == self.slots.canary.target().or(selected.filter(|_| self.slots.stable.target().is_some()));
            let points_right = self.slots.stable.target() == self.view.revisions.stable.map(Revision::hash);
            let has_pods = same_pods || (points_right && self.stable_can_carry(self.scale.total - weight));
            self.scale.replicas == 0 || (has_pods && self.has_settled(&self.slots.stable, agenda))
        };
        (weight <= self.slots.canary.lowest || (self.canary_can_carry(weight) && self.canary_is_open(agenda)))
            && (weight >= self.slots.canary.highest || stable_takes(agenda))
    }

    fn next_weight(&self, target_weight: i32, agenda: &mut Agenda) -> Option<i32> {
        let sent = self.sent_weight();
        let mut choices = vec![target_weight];
        if target_weight < sent {
            let of_steps = self.strategy.steps.iter().filter_map(|step| step.set_weight);
            choices.extend(of_steps.filter(|weight| (target_weight..sent).contains(weight)));
            choices.sort_unstable();
        } else if self.state.is_skipping() && self.strategy.dynamic_stable_scale {
            // The stable revision makes room as the canary's pods come up.
            choices.push(self.scale.weight_for(self.view.new_available()).clamp(sent, target_weight));
        }
        // What was sent may not have been written, and may no longer be safe to write.
        choices.extend([sent, self.slots.canary.lowest, self.slots.canary.highest]);
        let safe = choices.into_iter().find(|weight| self.is_safe(*weight, agenda));
        if safe.is_some() || (sent > 0 && target_weight > 0) || !self.may_insist_on_stable(agenda) {
            return safe;
        }
        self.weight_beside_stable_hash(agenda).or(Some(0))
    }

    /// A route that may lack the stable hash should get it before its weight. This is the canary weight to send it with.
    fn weight_beside_stable_hash(&self, agenda: &mut Agenda) -> Option<i32> {
        let Slots { stable, canary, possible, .. } = self.slots;
        let lacks_only_that = possible.iter().any(|traffic| traffic.stable.pod_template_hash != stable.routed)
            && possible.iter().all(|traffic| traffic.canary.pod_template_hash == canary.routed);
        if canary.routed == stable.routed {
            return lacks_only_that.then_some(canary.highest);
        }
        // Other pods keep their traffic only while they can carry it, and not for a router that stays down.
        let may_stay = !self.state.falls_back()
            && self.can_carry(self.view.revisions.with_hash(&canary.routed), self.scale.pods_for(self.sent_weight()))
            && !agenda.waits.has_lasted(Fact::NoWeightIsSafe, PATIENCE * 2);
        (lacks_only_that && may_stay).then(|| self.sent_weight())
    }

    /// Routers that differ in weight and in hash never agree through dry runs. Once that has lasted, all traffic goes
    /// to a stable revision that can carry it.
    fn may_insist_on_stable(&self, agenda: &mut Agenda) -> bool {
        let slot = &self.slots.stable;
        let mut pointers = slot.selected().into_iter().chain(slot.may_select.iter().copied()).chain([&*slot.routed]);
        self.view.revisions.stable.is_some_and(|stable| pointers.all(|hash| hash == stable.hash()))
            && self.stable_can_carry(self.scale.total)
            && agenda.waits.has_lasted(Fact::NoWeightIsSafe, PATIENCE)
    }

    fn next_rules(&self, agenda: &mut Agenda) -> RouteRules {
        let mut rules = self.target.rules.clone();
        let is_present = |name: &str| {
            let sent = self.slots.possible.last();
            let header = sent.iter().flat_map(|sent| &sent.header_rules).map(|rule| &rule.name);
            header.chain(sent.iter().flat_map(|sent| &sent.mirror_rules).map(|rule| &rule.name)).any(|it| it == name)
        };
        if rules == RouteRules::default() || self.target.is_vacating || !self.canary_serves() {
            return RouteRules::default();
        }
        if self.target.capped_by.is_some() || !self.canary_is_open(agenda) {
            rules.retain(is_present);
        }
        rules
    }

    /// None while we cannot tell which of two states the routes hold, and the pods for neither are there.
    pub fn next(&self, target_weight: i32, agenda: &mut Agenda) -> Option<Traffic> {
        let revisions = &self.view.revisions;
        // A queued update has no ReplicaSet, and the pods of one before it stay for as long as a hash leads to them.
        let canary_target = revisions.new.or(revisions.stable.filter(|_| self.state.falls_back()));
        let canary_target = canary_target.filter(|_| self.state.is_updating() || !self.slots.pair.is_ping_pong);
        let Slots { stable, canary, .. } = self.slots;
        let mut hashes =
            (self.next_hash(stable, revisions.stable, agenda)?, self.next_hash(canary, canary_target, agenda)?);
        // A call that moves a hash repeats the last weight, which in an abort would undo it on a router that is ahead.
        let are_standing = [stable, canary].iter().all(|slot| self.standing_hash(slot) == Some(&slot.routed));
        if self.state.falls_back() && canary.lowest < self.sent_weight() && are_standing {
            hashes = (stable.routed.clone(), canary.routed.clone());
        }
        let moves_hash = hashes.0 != stable.routed || hashes.1 != canary.routed;
        let weight = if moves_hash { self.sent_weight() } else { self.next_weight(target_weight, agenda)? };

        let mut traffic = self.slots.pair.traffic(self.view.spec, self.next_rules(agenda));
        (traffic.stable.pod_template_hash, traffic.canary.pod_template_hash) = hashes;
        // An Experiment keeps its pods while our status lists its Service, so that is stored before traffic goes there.
        traffic.additional.extend(self.target.additional.iter().filter(|it| self.view.is_listed(&it.service)).cloned());
        let listed = self.view.stored.additional_weights().iter().map(|listed| listed.service_name.clone());
        traffic.retired_services.extend(listed.filter(|name| traffic.additional.iter().all(|it| it.service != *name)));
        set_canary_weight(&mut traffic, weight.unsigned_abs());
        Some(traffic)
    }

    pub fn is_target(&self, traffic: &Traffic, target_weight: i32) -> bool {
        let (target, revisions) = (self.target, &self.view.revisions);
        // A stable revision without pods must not keep its replacement from going ahead.
        let stable_is_placed =
            !revisions.is_promoted() || self.scale.replicas == 0 || self.slots.stable.target() == Some(&revisions.hash);
        stable_is_placed
            && (target_weight, signed(traffic.canary.weight)) == (target.weight, target.weight)
            && (&traffic.header_rules, &traffic.mirror_rules) == (&target.rules.header, &target.rules.mirror)
            && traffic.additional == target.additional
    }
}
