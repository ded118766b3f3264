//! When a Service's selector, or a hash that routers are given, may move to another revision.

use super::next::Situation;
use super::slot::{Role, Slot};
use crate::rollout::draft::Draft;
use crate::rollout::memory::ANY_REVISION;
use crate::rollout::revisions::Revision;
use crate::rollout::writes::services;

impl Situation<'_> {
    /// Whether a pointer of this slot may go from the hash `from` to `target`. A foreign one is new to us.
    fn may_move(&self, slot: &Slot, from: &str, target: Revision, is_foreign: bool, draft: &mut Draft) -> bool {
        let revisions = &self.view.revisions;
        if is_foreign {
            return target.is_full();
        }
        if target.available == 0 {
            return false;
        }
        if let Some(since) = slot.idle_since {
            // Until the data plane has followed, an idle canary slot may still get traffic meant for its last revision.
            let is_promoted = Some(target) == revisions.stable;
            return is_promoted || draft.has_passed(self.view.settings.settle, since);
        }
        if slot.role == Role::Stable {
            let leaves_pods = from != ANY_REVISION && revisions.with_hash(from).is_some_and(|from| from.available > 0);
            return !leaves_pods || self.stable_can_carry(slot.load);
        }
        if !self.aim.is_updating {
            return self.is_fleeing() && Some(target) == revisions.stable;
        }
        // A third revision takes over the canary's traffic only if the stable one cannot take it back.
        let is_stuck = self.aim.skips_steps || revisions.stable.is_none_or(|stable| stable.available == 0);
        let replaces = is_stuck && !self.stable_can_carry(self.scale.total) && self.aim.weight >= slot.load;
        (slot.routed == target.hash() || replaces) && self.canary_can_carry(slot.load)
    }

    /// The hash that moves no traffic to its harm, where the last one sent may not have been written. None while
    /// the pods for neither are there.
    fn standing_hash<'s>(&'s self, slot: &Slot<'s>) -> Option<&'s str> {
        let revision = |hash: &str| self.view.revisions.with_hash(hash).filter(|revision| revision.available > 0);
        let mut hashes = self.possible.iter().map(|traffic| slot.role.backend(traffic).pod_template_hash.as_str());
        let earlier = hashes.find(|hash| *hash != slot.routed && revision(hash).is_some());
        let Some(earlier) = earlier.filter(|_| slot.highest > 0 && self.scale.replicas > 0) else {
            return Some(slot.routed);
        };
        let Some(sent) = revision(slot.routed) else { return Some(earlier) };
        let pods = self.scale.pods_for(slot.highest);
        if slot.role == Role::Canary || self.is_fleeing() || self.can_carry(Some(sent), pods) {
            return Some(slot.routed);
        }
        // Going back is worth it only when the wait would hold up the next update.
        (self.aim.is_updating && self.can_carry(revision(earlier), pods)).then_some(earlier)
    }

    pub fn next_hash(&self, slot: &Slot, target: Option<Revision>, draft: &mut Draft) -> Option<String> {
        let is_foreign = slot.routed == ANY_REVISION;
        let may_be_empty = match slot.role {
            _ if self.scale.replicas == 0 => true,
            Role::Stable => false,
            Role::Canary => slot.load == 0 && self.aim.pods == 0 && !self.view.revisions.is_promoted(),
        };
        let target = target.filter(|target| target.hash() != slot.routed);
        let target =
            target.filter(|target| may_be_empty || self.may_move(slot, slot.routed, *target, is_foreign, draft));
        target.map(Revision::hash).or_else(|| self.standing_hash(slot)).map(str::to_owned)
    }

    /// Moves the Services that may move, and says whether none did.
    pub fn move_selectors(&self, draft: &mut Draft) -> bool {
        let revisions = &self.view.revisions;
        let canary_target =
            if self.aim.is_updating { revisions.new } else { revisions.stable.filter(|_| !self.pair.is_ping_pong) };
        let mut at_rest = true;
        for (slot, target) in [(&self.stable, revisions.stable), (&self.canary, canary_target)] {
            let (Some(service), Some(from), Some(target)) = (slot.service, slot.selected(), target) else { continue };
            if from == target.hash() || self.may_move(slot, from, target, service.managed_by().is_none(), draft) {
                at_rest &= services::select(self.view, service, target.hash(), draft);
            }
        }
        at_rest
    }
}
