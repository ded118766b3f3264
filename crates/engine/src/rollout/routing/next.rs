//! The next safe state of the routes.

use rollweir_api::CanaryStrategy;

use super::slot::Slot;
use super::{Aim, signed};
use crate::rollout::arithmetic::{Scale, is_enough};
use crate::rollout::canary::ServicePair;
use crate::rollout::draft::{Cause, Draft};
use crate::rollout::memory::ANY_REVISION;
use crate::rollout::revisions::Revision;
use crate::rollout::steps::Rules;
use crate::rollout::view::View;
use crate::traffic::{Backend, Traffic};

pub struct Situation<'a> {
    pub view: &'a View<'a>,
    pub strategy: &'a CanaryStrategy,
    pub scale: Scale,
    pub aim: &'a Aim,
    pub pair: ServicePair<'a>,
    pub stable: Slot<'a>,
    pub canary: Slot<'a>,
    /// Every state that a route may hold; the last is the one most recently sent.
    pub possible: &'a [Traffic],
}

impl<'a> Situation<'a> {
    fn sent_weight(&self) -> i32 {
        self.possible.last().map_or(0, |sent| signed(sent.canary.weight).min(self.scale.total))
    }

    /// Each revision that traffic may reach, with its weight.
    pub fn loads(&self) -> Vec<(&'a str, i32)> {
        let mut loads = Vec::new();
        for slot in [&self.stable, &self.canary] {
            let routed = self.possible.iter().map(|traffic| slot.role.backend(traffic).pod_template_hash.as_str());
            // An idle pointer still holds an old revision's pods, for whoever reaches them past the weights.
            let holds_idle = |hash: &&str| *hash != ANY_REVISION && !self.pair.is_ping_pong;
            let routed = routed.filter(|hash| slot.load > 0 || (holds_idle(hash) && *hash != self.view.revisions.hash));
            let selected = slot.selected().filter(|hash| slot.load > 0 || holds_idle(hash));
            loads.extend(routed.chain(selected).map(|hash| (hash, slot.load)));
        }
        loads
    }

    /// The canary weight to move towards.
    pub fn heading(&self) -> i32 {
        let (aim, sent) = (self.aim, self.sent_weight());
        if aim.is_updating && self.view.revisions.new.is_none() {
            sent
        } else if aim.is_vacating || !self.canary_serves() {
            0
        } else if aim.is_updating {
            aim.halted_at.map_or(aim.weight, |reached| aim.weight.min(reached.max(sent)))
        } else {
            aim.weight.min(sent)
        }
    }

    /// Whether the canary slot leads to pods of the new revision, or only needs its Service repaired.
    fn canary_serves(&self) -> bool {
        self.view.revisions.new.is_some_and(|new| {
            let selects = self.canary.selected().is_none_or(|selected| selected == new.hash());
            new.available > 0
                && self.canary.routed == new.hash()
                && (selects || self.canary_can_carry(self.canary.load))
        })
    }

    pub fn can_carry(&self, revision: Option<Revision>, pods: i32) -> bool {
        revision.is_some_and(|revision| revision.available > 0 && is_enough(self.strategy, revision.available, pods))
    }

    pub fn canary_can_carry(&self, weight: i32) -> bool {
        let pods = if self.aim.has_fixed_size { self.aim.pods } else { self.scale.pods_for(weight) };
        self.aim.is_updating && self.can_carry(self.view.revisions.new, pods)
    }

    /// An abort does not wait for the last pods of a stable revision that kept its size.
    pub fn is_fleeing(&self) -> bool {
        !self.aim.is_updating && !self.view.revisions.is_promoted() && !self.strategy.dynamic_stable_scale
    }

    pub fn stable_can_carry(&self, weight: i32) -> bool {
        self.can_carry(self.view.revisions.stable, if self.is_fleeing() { 1 } else { self.scale.pods_for(weight) })
    }

    fn has_settled(&self, slot: &Slot, draft: &mut Draft) -> bool {
        let Some((_, since)) = slot.pointer else { return false };
        let settled = draft.has_passed(self.view.settings.settle, since);
        if !settled {
            draft.wait(Cause::Planned, "a selector that has moved is settling");
        }
        settled
    }

    fn canary_is_open(&self, draft: &mut Draft) -> bool {
        self.canary.target() == Some(&self.view.revisions.hash) && self.has_settled(&self.canary, draft)
    }

    /// Whether this canary weight asks no more of either revision than it has now or can carry.
    fn is_safe(&self, weight: i32, draft: &mut Draft) -> bool {
        let stable_takes = |draft: &mut Draft| {
            let same_pods = self.stable.target() == self.canary.target();
            let points_right = self.stable.target() == self.view.revisions.stable.map(Revision::hash);
            let has_pods = same_pods || (points_right && self.stable_can_carry(self.scale.total - weight));
            self.scale.replicas == 0 || (has_pods && self.has_settled(&self.stable, draft))
        };
        (weight <= self.canary.lowest || (self.canary_can_carry(weight) && self.canary_is_open(draft)))
            && (weight >= self.canary.highest || stable_takes(draft))
    }

    fn next_weight(&self, heading: i32, draft: &mut Draft) -> Option<i32> {
        let sent = self.sent_weight();
        let mut choices = vec![heading];
        if heading < sent {
            let of_steps = self.strategy.steps.iter().filter_map(|step| step.set_weight);
            choices.extend(of_steps.filter(|weight| (heading..sent).contains(weight)));
            choices.sort_unstable();
        } else if self.aim.skips_steps && self.strategy.dynamic_stable_scale {
            // The stable revision makes room as the canary's pods come up.
            choices.push(self.scale.weight_for(self.view.new_available()).clamp(sent, heading));
        }
        // What was sent may not have been written, and may no longer be safe to write.
        choices.extend([sent, self.canary.lowest, self.canary.highest]);
        choices.into_iter().find(|weight| self.is_safe(*weight, draft))
    }

    fn next_rules(&self, draft: &mut Draft) -> Rules {
        let mut rules = self.aim.rules.clone();
        let is_present = |name: &str| {
            let sent = self.possible.last();
            let header = sent.iter().flat_map(|sent| &sent.header_rules).map(|rule| &rule.name);
            header.chain(sent.iter().flat_map(|sent| &sent.mirror_rules).map(|rule| &rule.name)).any(|it| it == name)
        };
        if rules == Rules::default() || self.aim.is_vacating || !self.canary_serves() {
            return Rules::default();
        }
        if !self.canary_is_open(draft) {
            rules.retain(is_present);
        }
        rules
    }

    /// None while we cannot tell which of two states the routes hold, and the pods for neither are there.
    pub fn next(&self, heading: i32, draft: &mut Draft) -> Option<Traffic> {
        let revisions = &self.view.revisions;
        let canary_target = revisions.new.filter(|_| self.aim.is_updating || !self.pair.is_ping_pong);
        let stable_hash = self.next_hash(&self.stable, revisions.stable, draft)?;
        let canary_hash = self.next_hash(&self.canary, canary_target, draft)?;
        let moves_hash = stable_hash != self.stable.routed || canary_hash != self.canary.routed;
        let weight = if moves_hash { self.sent_weight() } else { self.next_weight(heading, draft)? }.unsigned_abs();

        let rules = self.next_rules(draft);
        let additional = self.next_additional();
        let total_weight = self.scale.total.unsigned_abs();
        let left =
            additional.iter().fold(total_weight.saturating_sub(weight), |left, it| left.saturating_sub(it.weight));
        let backend = |service: &str, pod_template_hash, weight| Backend {
            service: service.to_owned(),
            pod_template_hash,
            weight,
            port: 0,
        };
        let managed_routes = self.strategy.traffic_routing.iter().flat_map(|routing| &routing.managed_routes);
        Some(Traffic {
            stable: backend(self.pair.stable, stable_hash, left),
            canary: backend(self.pair.canary, canary_hash, weight),
            retired_services: self.retired_services(&additional),
            additional,
            total_weight,
            managed_routes: managed_routes.map(|route| route.name.clone()).collect(),
            header_rules: rules.header,
            mirror_rules: rules.mirror,
        })
    }

    fn listed_services(&self) -> impl Iterator<Item = &'a String> + use<'a> {
        let listed = self.view.stored.canary.weights.iter().flat_map(|weights| &weights.additional);
        listed.map(|destination| &destination.service_name)
    }

    /// An Experiment keeps its pods while our status lists its Service, so that is stored before traffic goes there.
    fn next_additional(&self) -> Vec<Backend> {
        let is_listed = |backend: &&Backend| self.listed_services().any(|listed| *listed == backend.service);
        self.aim.additional.iter().filter(is_listed).cloned().collect()
    }

    fn retired_services(&self, wanted: &[Backend]) -> Vec<String> {
        self.listed_services().filter(|listed| wanted.iter().all(|it| it.service != **listed)).cloned().collect()
    }

    pub fn is_aim(&self, traffic: &Traffic, heading: i32) -> bool {
        let (aim, revisions) = (self.aim, &self.view.revisions);
        // A stable revision without pods must not keep its replacement from going ahead.
        let stable_is_placed =
            !revisions.is_promoted() || self.scale.replicas == 0 || self.stable.target() == Some(&revisions.hash);
        stable_is_placed
            && (heading, signed(traffic.canary.weight)) == (aim.weight, aim.weight)
            && (&traffic.header_rules, &traffic.mirror_rules) == (&aim.rules.header, &aim.rules.mirror)
            && traffic.additional == aim.additional
    }
}
