//! When a Service's selector, or a hash that routers are given, may move to another revision.

use super::next::RoutePlanner;
use crate::rollout::locate::{Role, Slot};
use crate::rollout::memory::ANY_REVISION;
use crate::rollout::moves::Agenda;
use crate::rollout::moves::writes::services;
use crate::rollout::observe::Revision;

impl RoutePlanner<'_> {
    /// Whether a pointer of this slot may go from the hash `from` to `target`. A foreign one is new to us.
    fn may_move(&self, slot: &Slot, from: &str, target: Revision, is_foreign: bool, agenda: &mut Agenda) -> bool {
        let revisions = &self.view.revisions;
        if is_foreign {
            return target.is_full() && !self.view.leaves_traffic_to_workload();
        }
        if target.available == 0 {
            return false;
        }
        if let Some(since) = slot.idle_since {
            // Until the data plane has followed, an idle canary slot may still get traffic meant for its last revision.
            let is_promoted = Some(target) == revisions.stable;
            return is_promoted || !agenda.waits.during(self.view.settings.settle, since);
        }
        if slot.role == Role::Stable {
            // A scale-down that may not have happened is no reason to flee.
            let has_pods = |it: Revision| it.available > 0 || self.view.notes.unconfirmed.may_be_emptied(it.name());
            let leaves_pods = from != ANY_REVISION && revisions.with_hash(from).is_some_and(has_pods);
            let shared = if self.slots.canary.routed == target.hash() { self.slots.canary.load } else { 0 };
            return !leaves_pods || self.stable_can_carry((slot.load + shared).min(self.scale.total));
        }
        if !self.state.is_updating() {
            return self.is_aborting_to_unscaled_stable() && Some(target) == revisions.stable;
        }
        // A third revision takes over the canary's traffic only if the stable one cannot take it back.
        let is_stuck = self.state.is_skipping() || revisions.stable.is_none_or(|stable| stable.available == 0);
        let replaces = is_stuck && !self.stable_can_carry(self.scale.total) && self.target.weight >= slot.load;
        (slot.routed == target.hash() || replaces) && self.canary_can_carry(slot.load)
    }

    /// The last call may not have been applied. Picks the old or the new hash, whichever has pods for the slot's
    /// weight, and none while neither has.
    pub fn standing_hash<'s>(&'s self, slot: &'s Slot) -> Option<&'s str> {
        let revision = |hash: &str| self.view.revisions.with_hash(hash).filter(|revision| revision.available > 0);
        let hashes = self.slots.possible.iter().map(|traffic| slot.role.backend(traffic).pod_template_hash.as_str());
        let carries = slot.highest > 0 && self.scale.replicas > 0;
        let mut others = hashes.filter(|hash| carries && *hash != slot.routed);
        let Some(earlier) = others.clone().find(|hash| revision(hash).is_some()) else {
            // Between two stable hashes with no pods each router keeps its own, until a canary needs the routes.
            let is_needed = self.state.is_updating() && self.view.new_available() > 0;
            let has_no_pods = slot.role == Role::Stable && revision(&slot.routed).is_none();
            return (is_needed || !has_no_pods || others.all(|hash| hash == ANY_REVISION)).then_some(&slot.routed);
        };
        let Some(sent) = revision(&slot.routed) else { return Some(earlier) };
        let pods = self.scale.pods_for(slot.highest);
        let is_update = self.state.is_updating() && Some(sent) == self.view.revisions.new;
        let may_stand = match slot.role {
            Role::Canary => !is_update || self.canary_can_carry(slot.highest),
            Role::Stable => self.is_aborting_to_unscaled_stable() || self.can_carry(Some(sent), pods),
        };
        if may_stand {
            return Some(&slot.routed);
        }
        // Going back is worth it only when the wait would hold up the next update.
        (self.state.is_updating() && self.can_carry(revision(earlier), pods)).then_some(earlier)
    }

    pub fn next_hash(&self, slot: &Slot, target: Option<Revision>, agenda: &mut Agenda) -> Option<String> {
        let is_foreign = slot.routed == ANY_REVISION;
        let may_be_empty = match slot.role {
            _ if self.scale.replicas == 0 => true,
            Role::Stable => false,
            Role::Canary => slot.load == 0 && self.target.pods.canary == 0 && !self.view.revisions.is_promoted(),
        };
        let target = target.filter(|target| target.hash() != slot.routed);
        let target =
            target.filter(|target| may_be_empty || self.may_move(slot, &slot.routed, *target, is_foreign, agenda));
        target.map(Revision::hash).or_else(|| self.standing_hash(slot)).map(str::to_owned)
    }

    /// Moves the Services that may move, and says whether none did.
    pub fn move_selectors(&self, agenda: &mut Agenda) -> bool {
        let revisions = &self.view.revisions;
        let idle_target = revisions.stable.filter(|_| !self.slots.pair.is_ping_pong);
        let canary_target = if self.state.is_updating() { revisions.new } else { idle_target };
        let mut at_rest = true;
        for (slot, target) in [(&self.slots.stable, revisions.stable), (&self.slots.canary, canary_target)] {
            let (Some(service), Some(from), Some(target)) = (slot.service, slot.selected(), target) else { continue };
            if from == target.hash() || self.may_move(slot, from, target, service.managed_by().is_none(), agenda) {
                at_rest &= services::select(self.view, service, target.hash(), agenda);
            }
        }
        at_rest
    }
}
