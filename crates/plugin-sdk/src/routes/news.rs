//! Who must hear of a change in the cache.

use std::collections::BTreeSet;

use super::claims::Claim;
use super::editor::RouteEditor;
use super::kind::Key;
use super::limits::Slice;
use super::marks::RolloutName;
use super::state::{Message, State};
use crate::v1::ObjectRef;

impl<E: RouteEditor> State<E> {
    pub fn tell_concerned(&mut self, key: &Key) {
        // The writer goes first, so that the others see what it now holds. Its call is still open: it needs no notice.
        let writer = self.writing.get(key).cloned();
        if let Some(writer) = &writer {
            self.review(writer, key);
        }
        let others = self.claims.concerned_with(key).filter(|rollout| Some(*rollout) != writer.as_ref());
        self.tell_for_a_slice(key, others.cloned().collect());
        let copies = self.claims.copies_of(key).iter().map(|(rollout, copy)| (copy.clone(), [rollout.clone()].into()));
        // One object may be the source of hundreds, so they are reviewed in turns.
        for (copy, rollouts) in Vec::from_iter(copies) {
            match self.untold.iter_mut().find(|(other, _)| *other == copy) {
                Some((_, waiting)) => waiting.extend::<BTreeSet<_>>(rollouts),
                None => self.untold.push_back((copy, rollouts)),
            }
        }
    }

    /// Goes on with an object that is so large, or so widely shared, that one slice was not enough.
    pub fn catch_up(&mut self) {
        if let Some((key, rollouts)) = self.untold.pop_front() {
            self.tell_for_a_slice(&key, rollouts);
        }
    }

    fn tell_for_a_slice(&mut self, key: &Key, mut rollouts: BTreeSet<RolloutName>) {
        if let Some((_, waiting)) = self.untold.iter_mut().find(|(other, _)| other == key) {
            return waiting.append(&mut rollouts);
        }
        let slice = Slice::begin();
        while let Some(rollout) = rollouts.pop_first() {
            if self.has_news_for(&rollout, key) {
                self.notify(&rollout);
            }
            if slice.is_over() && !rollouts.is_empty() {
                return self.untold.push_back((key.clone(), rollouts));
            }
        }
    }

    fn has_news_for(&mut self, rollout: &RolloutName, key: &Key) -> bool {
        let Some(known) = self.claims.hold(rollout, key).map(|hold| hold.standing.clone()) else {
            let claim = self.claims.get(rollout);
            return claim.is_some_and(|claim| claim.target_of(key, self.store.get(key)).is_some());
        };
        let has_news = known.is_outdated_by(&self.review(rollout, key).standing());
        if !has_news {
            self.claims.set_standing(rollout, key, known);
        }
        has_news
    }

    pub fn notify(&mut self, rollout: &RolloutName) {
        self.outbox.extend(self.claims.get(rollout).map(notice));
    }

    /// Tells those who wait for this Rollout to let go of the object.
    pub fn notify_rivals(&mut self, rollout: &RolloutName, key: &Key) {
        let rivals = self.claims.holds(key).iter().filter(|hold| hold.lore.rival.as_ref() == Some(rollout));
        self.outbox.extend(rivals.filter_map(|hold| self.claims.get(&hold.rollout)).map(notice));
    }

    pub fn report_all_strays(&mut self) {
        self.store.marking_rollouts().iter().for_each(|rollout| self.report_strays(rollout));
    }

    /// Objects that bear the Rollout's mark and that it does not hold. Its next Apply lets them go, if there is one.
    pub fn report_strays(&mut self, rollout: &RolloutName) {
        let strays = self.store.marked_by(rollout).filter(|key| self.claims.hold(rollout, key).is_none());
        let strays: Vec<ObjectRef> = strays.map(Key::to_ref).collect();
        if self.is_replayed && self.is_loaded() && !strays.is_empty() {
            let unclaimed = || Message::Unclaimed(rollout.to_ref(""), strays);
            self.outbox.push(self.claims.get(rollout).map_or_else(unclaimed, notice));
        }
    }
}

pub(super) fn notice<Settings>(claim: &Claim<Settings>) -> Message {
    Message::Notice(claim.wanted.rollout.to_ref(&claim.uid))
}
