//! What one call has done so far, and what it has left to do.

use std::collections::{BTreeSet, HashMap};

use super::answer::{self, Answer};
use super::editor::{Problem, RouteEditor};
use super::kind::Key;
use super::marks::RolloutName;
use super::review::{Review, Write};
use super::state::State;
use crate::v1::Change;

pub(super) struct CallProgress {
    pub rollout: RolloutName,
    /// Empty means all of the Rollout's objects.
    pub only: BTreeSet<Key>,
    pub is_release: bool,
    pub is_dry_run: bool,
    pub changes: Vec<Change>,
    dead_ends: HashMap<Key, DeadEnd>,
}

/// Why an object is not tried again in this call.
struct DeadEnd {
    reason: String,
    extent: Extent,
}

enum Extent {
    /// It is written again if it has moved on from this resource version.
    WritesAt(u64),
    Writes,
    /// Nothing that the cache says of it can be trusted.
    Everything,
}

impl CallProgress {
    pub fn new(rollout: RolloutName, is_dry_run: bool) -> Self {
        Self {
            rollout,
            only: BTreeSet::new(),
            is_release: false,
            is_dry_run,
            changes: Vec::new(),
            dead_ends: HashMap::new(),
        }
    }

    pub fn objects<E: RouteEditor>(&self, state: &State<E>) -> (BTreeSet<Key>, Vec<Problem>) {
        let (mut keys, problems) = state.objects_of(&self.rollout);
        keys.retain(|key| self.only.is_empty() || self.only.contains(key));
        (keys, if self.is_release { Vec::new() } else { problems })
    }

    /// Takes out of the reviews the writes that this call must not make.
    pub fn restrain<E: RouteEditor>(&self, state: &mut State<E>, reviews: &mut Vec<Review>) {
        reviews.retain(|review| !(self.is_release && review.is_targeted));
        self.settle_stakes(state, reviews);
        let wanted = state.claims.get(&self.rollout).map(|claim| claim.digest).filter(|_| !self.is_dry_run);
        for review in reviews {
            let lore = state.claims.lore(&self.rollout, &review.key).filter(|_| review.is_targeted);
            let is_paused = lore.zip(wanted).is_some_and(|(lore, wanted)| lore.writes.are_paused(wanted));
            if let (true, Ok(finding)) = (is_paused, &mut review.outcome) {
                let cause = "a webhook or another controller keeps changing it back, so it is written less often";
                finding.shortfall = Some(Problem::Blocked(format!("{} does not keep our change: {cause}", review.key)));
                finding.write = None;
            } else if let Some(reason) = self.dead_end_of(review, state.in_doubt.contains(&review.key)) {
                review.outcome = Err(Problem::Blocked(reason));
            }
        }
    }

    /// A Rollout that has a rival anywhere takes and writes nothing new. What it had before, it goes on steering, so
    /// that its abort gets through. A dry run takes nothing, as it may be for a Rollout that is invalid.
    fn settle_stakes<E: RouteEditor>(&self, state: &mut State<E>, reviews: &mut [Review]) {
        for review in reviews.iter_mut() {
            let Some(finding) = review.finding() else { continue };
            let mut others = state.claims.holds(&review.key).iter().filter(|hold| hold.rollout != self.rollout);
            // Another call may have had its turn since the review.
            if others.any(|hold| !hold.lore.stakes.is_disjoint(&finding.stakes)) {
                *review = state.review(&self.rollout, &review.key);
            }
        }
        let has_rival = reviews.iter().filter_map(Review::finding).any(|finding| finding.rival.is_some());
        for review in reviews.iter_mut().filter(|review| review.is_targeted) {
            let (key, Ok(finding)) = (&review.key, &mut review.outcome) else { continue };
            let Some(had) = state.claims.lore(&self.rollout, key).map(|lore| &lore.stakes) else { continue };
            if has_rival && had.is_empty() && !finding.is_on_record {
                finding.write = None;
            } else if !self.is_dry_run && *had != finding.stakes {
                state.claims.learn(&self.rollout, key, |lore| lore.stakes.clone_from(&finding.stakes));
                state.notify_rivals(&self.rollout, key);
            }
        }
    }

    fn dead_end_of(&self, review: &Review, is_in_doubt: bool) -> Option<String> {
        let dead_end = self.dead_ends.get(&review.key)?;
        let applies = match dead_end.extent {
            Extent::WritesAt(version) => {
                review.write().is_some_and(|write| write.resource_version == version && !write.tells_of_contest)
            }
            Extent::Writes => review.write().is_some() || is_in_doubt,
            Extent::Everything => true,
        };
        applies.then(|| dead_end.reason.clone())
    }

    pub fn give_up(&mut self, key: &Key, reason: String, while_at: Option<u64>) {
        self.dead_ends
            .insert(key.clone(), DeadEnd { reason, extent: while_at.map_or(Extent::Writes, Extent::WritesAt) });
    }

    pub fn give_up_reading(&mut self, key: &Key, reason: String) {
        self.dead_ends.insert(key.clone(), DeadEnd { reason, extent: Extent::Everything });
    }

    pub fn has_given_up(&self, key: &Key) -> bool {
        self.dead_ends.contains_key(key)
    }

    pub fn record(&mut self, review: &Review, write: &Write) {
        tracing::info!(rollout = %self.rollout, object = %review.key, "{}", write.summary);
        self.changes.push(answer::change(review, write));
    }
}

/// The objects to write next. One that is in trouble holds up only those that go last, so an abort gets through.
pub(super) fn due_keys(answer: &Answer) -> Vec<Key> {
    let mut earlier = answer.reviews.iter().filter(|review| !review.goes_last);
    let are_earlier_done = earlier.all(|review| review.problem().is_none() && review.write().is_none());
    let due =
        answer.reviews.iter().filter(|review| review.write().is_some() && (are_earlier_done || !review.goes_last));
    due.map(|review| review.key.clone()).collect()
}
