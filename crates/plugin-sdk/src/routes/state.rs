//! The cache and the claims together: what a Rollout's objects need. No I/O.

use std::collections::{BTreeSet, HashMap, VecDeque};

use super::claims::{Claim, Claims};
use super::editor::{Pick, Problem, RouteEditor};
use super::kind::{Key, Kind};
use super::marks::RolloutName;
use super::news::notice;
use super::object::Packed;
use super::review::{Review, Reviewer};
use super::store::{ABSENT, Availability, Store};
use crate::v1::{ObjectRef, RolloutRef};

/// Each may cost the controller a look-up. Any further ones come into view as these are released.
const MAX_MARKING_ROLLOUTS: usize = 256;

/// For the controller.
#[derive(Debug, PartialEq)]
pub enum Message {
    Notice(RolloutRef),
    Unclaimed(RolloutRef, Vec<ObjectRef>),
}

pub(super) struct State<E: RouteEditor> {
    pub store: Store,
    pub claims: Claims<E::Settings>,
    /// The objects to which a write is on its way, and whose it is.
    pub writing: HashMap<Key, RolloutName>,
    /// The objects whose cached state may be older than a write of ours, or than one that ours ran into.
    pub in_doubt: BTreeSet<Key>,
    pub outbox: Vec<Message>,
    /// Whether a call has needed the consulted kinds yet.
    pub is_consulting: bool,
    pub is_replayed: bool,
    /// Changed objects, each with the Rollouts for which it has yet to be reviewed.
    pub untold: VecDeque<(Key, BTreeSet<RolloutName>)>,
    /// How many objects have left the cache.
    pub removals: u64,
}

impl<E: RouteEditor> State<E> {
    pub fn new(scope: Option<String>) -> Self {
        Self {
            store: Store::new(scope),
            claims: Claims::new(),
            writing: HashMap::new(),
            in_doubt: BTreeSet::new(),
            outbox: Vec::new(),
            is_consulting: false,
            is_replayed: false,
            untold: VecDeque::new(),
            removals: 0,
        }
    }

    pub fn is_loaded(&self) -> bool {
        self.has_tried(E::KINDS)
    }

    pub fn has_tried(&self, kinds: &[&'static Kind]) -> bool {
        kinds.iter().all(|kind| self.store.availability(kind).is_some())
    }

    /// The objects that the Rollout picks, holds or has marked, and any selector that could not be resolved.
    pub fn objects_of(&self, rollout: &RolloutName) -> (BTreeSet<Key>, Vec<Problem>) {
        let (mut keys, mut problems) = (BTreeSet::new(), Vec::new());
        if let Some(claim) = self.claims.get(rollout) {
            for target in &claim.targets {
                match &target.pick {
                    Pick::Name(name) => keys.extend([Key::new(target.kind, &target.namespace, name)]),
                    Pick::Labels(selector) => match self.store.select(target.kind, &target.namespace, selector) {
                        Ok(selected) => keys.extend(selected),
                        Err(problem) => problems.push(problem),
                    },
                }
            }
            if keys.is_empty() && problems.is_empty() {
                problems.push(nothing_selected(claim));
            }
        }
        keys.extend(self.claims.held_by(rollout).iter().chain(self.store.marked_by(rollout)).cloned());
        (keys, problems)
    }

    /// Reviews the object and remembers the result as what the controller knows.
    pub fn review(&mut self, rollout: &RolloutName, key: &Key) -> Review {
        let review = Reviewer::<E> { store: &self.store, claims: &self.claims, rollout, key }.review();
        let settled = review.outcome.as_ref().ok().filter(|finding| finding.write.is_none());
        let held = self.claims.hold(rollout, key).filter(|_| self.store.get(key).is_some());
        if review.is_targeted || (held.is_some() && settled.is_none()) {
            let mark = settled.map(|finding| &finding.mark).or(held.map(|hold| &hold.mark));
            let mark = mark.cloned().unwrap_or_default();
            self.claims.set_hold(rollout, key, mark, review.standing());
            self.learn_from(rollout, &review);
        } else {
            self.let_go(rollout, key);
        }
        review
    }

    pub fn let_go(&mut self, rollout: &RolloutName, key: &Key) {
        if self.claims.hold(rollout, key).is_some() {
            self.claims.drop_hold(rollout, key);
            self.notify_rivals(rollout, key);
        }
    }

    fn learn_from(&mut self, rollout: &RolloutName, review: &Review) {
        let Some((finding, claim)) = review.finding().zip(self.claims.get(rollout)) else { return };
        let (wanted, seen) = (claim.wanted.canary.weight, finding.seen.weights.as_ref().map(|weights| weights.canary));
        let mut new_rival = None;
        self.claims.learn(rollout, &review.key, |lore| {
            if let Some(seen) = seen.filter(|seen| *seen != wanted) {
                lore.fell_to = (seen > wanted).then_some(wanted);
            }
            lore.is_adopted = finding.is_adopted;
            if lore.rival != finding.rival {
                lore.rival.clone_from(&finding.rival);
                new_rival.clone_from(&finding.rival);
            }
        });
        // So that it puts its stakes on record.
        if let Some(rival) = new_rival {
            self.notify(&rival);
        }
    }

    pub fn put(&mut self, key: &Key, mut packed: Packed) {
        packed.header.marked_by = E::marked_by(&packed.metadata).into_iter().take(MAX_MARKING_ROLLOUTS).collect();
        let marked_before = self.store.get(key).map(|old| old.marked_by.clone()).unwrap_or_default();
        let marked_by = packed.header.marked_by.clone();
        // What a first list brings is dealt with at its end.
        if !self.store.put(key, packed) || self.store.version(key.kind, &key.namespace).is_err() {
            return;
        }
        self.tell_concerned(key);
        for rollout in marked_by.iter().filter(|rollout| !marked_before.contains(rollout)) {
            self.report_strays(rollout);
        }
    }

    /// Stores the server's reply about an object that was cached at this version, unless the watch has meanwhile seen
    /// it go.
    pub fn put_reply(&mut self, key: &Key, cached: u64, packed: Packed) {
        self.in_doubt.remove(key);
        if cached == ABSENT || self.store.get(key).is_some() {
            self.put(key, packed);
        }
    }

    /// The Rollout's objects that are in doubt, each with its API version and cached resource version.
    pub fn doubts_of(&self, rollout: &RolloutName) -> Vec<(Key, &'static str, u64)> {
        let keys = self.claims.held_by(rollout).iter().chain(self.store.marked_by(rollout));
        let doubts: BTreeSet<&Key> = keys.filter(|key| self.in_doubt.contains(key)).collect();
        let with_versions = |key: &Key| {
            Some((key.clone(), self.store.version(key.kind, &key.namespace).ok()?, self.store.resource_version(key)))
        };
        doubts.into_iter().filter_map(with_versions).collect()
    }

    /// Removes the object, unless the cache holds a newer one of that name.
    pub fn remove(&mut self, key: &Key, resource_version: u64) {
        if self.store.get(key).is_none() {
            self.in_doubt.remove(key);
        } else if self.store.resource_version(key) <= resource_version {
            self.store.remove(key);
            self.removals += 1;
            self.in_doubt.remove(key);
            self.tell_concerned(key);
        }
    }

    /// Drops what the list did not hold.
    pub fn end_listing(&mut self, kind: &'static Kind, availability: Availability) {
        self.set_availability(kind, availability);
        self.store.unlisted(kind).iter().for_each(|key| self.remove(key, u64::MAX));
    }

    pub fn set_availability(&mut self, kind: &'static Kind, availability: Availability) {
        if self.store.set_availability(kind, availability) {
            self.outbox.extend(self.claims.wanting(kind).map(notice));
            self.report_all_strays();
        }
    }

    pub fn end_replay(&mut self) {
        self.is_replayed = true;
        self.report_all_strays();
    }
}

fn nothing_selected<Settings>(claim: &Claim<Settings>) -> Problem {
    let places =
        claim.targets.iter().map(|target| format!("{} in the namespace {}", target.kind.name, target.namespace));
    Problem::Blocked(format!("the selector matches no {}", Vec::from_iter(places).join(" and no ")))
}
