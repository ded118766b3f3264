//! What one call has done so far, and what it has left to do.

use std::collections::{BTreeSet, HashMap};

use super::answer::{self, Answer};
use super::editor::{Problem, RouteEditor};
use super::kind::Key;
use super::marks::RolloutName;
use super::review::{Review, Write};
use super::state::State;
use crate::v1::Change;

pub(super) struct Errand {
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
    /// With this, the object is tried again if it has moved on from that state.
    while_at: Option<u64>,
}

impl Errand {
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

    pub fn survey<E: RouteEditor>(&self, state: &mut State<E>) -> Answer {
        let (keys, problems) = state.objects_of(&self.rollout);
        let keys = keys.iter().filter(|key| self.only.is_empty() || self.only.contains(key));
        let mut reviews: Vec<Review> = keys.map(|key| state.review(&self.rollout, key)).collect();
        reviews.retain(|review| !(self.is_release && review.is_targeted));
        for review in &mut reviews {
            if let Some(reason) = self.dead_end_of(review, state.in_doubt.contains(&review.key)) {
                review.outcome = Err(Problem::Blocked(reason));
            }
        }
        Answer { reviews, problems: if self.is_release { Vec::new() } else { problems }, ..Answer::default() }
    }

    fn dead_end_of(&self, review: &Review, is_in_doubt: bool) -> Option<String> {
        let dead_end = self.dead_ends.get(&review.key)?;
        let applies = match dead_end.while_at {
            Some(version) => review.write().is_some_and(|write| write.resource_version == version),
            None => review.write().is_some() || is_in_doubt,
        };
        applies.then(|| dead_end.reason.clone())
    }

    pub fn give_up(&mut self, key: &Key, reason: String, while_at: Option<u64>) {
        self.dead_ends.insert(key.clone(), DeadEnd { reason, while_at });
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
