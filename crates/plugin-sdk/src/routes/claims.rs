//! Which Rollout wants what, and where it last stood with each of its objects.

use std::collections::HashMap;

use super::editor::{Acknowledgement, Pick, Target, Wanted};
use super::kind::{Key, Kind};
use super::lore::Lore;
use super::marks::{Mark, RolloutName};
use super::object::Header;

/// A Rollout's last call to Apply.
pub(super) struct Claim<Settings> {
    pub uid: String,
    pub wanted: Wanted,
    /// Of the config and the wanted state.
    pub digest: u64,
    /// Whether the call came in the lane of aborts.
    pub is_recovery: bool,
    pub targets: Vec<Target<Settings>>,
    /// Each object that an owned one is made from, and that owned one.
    pub sources: Vec<(Key, Key)>,
}

impl<Settings> Claim<Settings> {
    pub fn target_of(&self, key: &Key, object: Option<&Header>) -> Option<&Target<Settings>> {
        let mut nearby =
            self.targets.iter().filter(|target| target.kind == key.kind && *target.namespace == *key.namespace);
        nearby.find(|target| match &target.pick {
            Pick::Name(name) => **name == *key.name,
            Pick::Labels(selector) => object.is_some_and(|object| selector.matches(&object.labels())),
        })
    }

    pub fn source_of(&self, key: &Key) -> Option<&Key> {
        self.sources.iter().find(|(_, copy)| copy == key).map(|(source, _)| source)
    }

    fn selected_namespaces(&self) -> impl Iterator<Item = Key> {
        let selecting = self.targets.iter().filter(|target| matches!(target.pick, Pick::Labels(_)));
        selecting.map(|target| Key::of_namespace(target.kind, &target.namespace))
    }
}

/// One Rollout's tie to one object.
pub(super) struct Hold {
    pub rollout: RolloutName,
    /// What it has added. It outlasts an annotation that was never written or that someone removed.
    pub mark: Mark,
    pub standing: Standing,
    pub lore: Lore,
}

/// As much of an answer as it takes to tell whether the controller should ask again.
#[derive(Clone, Default)]
pub(super) struct Standing {
    pub digest: u64,
    pub acknowledgement: Acknowledgement,
}

impl Standing {
    /// An acknowledgement matters only while it is awaited: a sharer's write withdraws it for a moment, too.
    pub fn is_outdated_by(&self, now: &Standing) -> bool {
        let is_awaited = matches!(self.acknowledgement, Acknowledgement::Pending(_));
        self.digest != now.digest || (is_awaited && self.acknowledgement != now.acknowledgement)
    }
}

pub(super) struct Claims<Settings> {
    claims: HashMap<RolloutName, Box<Claim<Settings>>>,
    holds: Index<Key, Hold>,
    held: Index<RolloutName, Key>,
    /// By [`Key::of_namespace`].
    selecting: Index<Key, RolloutName>,
    /// By their source.
    copies: Index<Key, (RolloutName, Key)>,
}

impl<Settings> Claims<Settings> {
    pub fn new() -> Self {
        let (holds, held, selecting, copies) = (Index::new(), Index::new(), Index::new(), Index::new());
        Self { claims: HashMap::new(), holds, held, selecting, copies }
    }

    pub fn get(&self, rollout: &RolloutName) -> Option<&Claim<Settings>> {
        self.claims.get(rollout).map(Box::as_ref)
    }

    pub fn insert(&mut self, claim: Claim<Settings>) {
        let rollout = claim.wanted.rollout.clone();
        self.remove(&rollout);
        claim.selected_namespaces().for_each(|namespace| self.selecting.push(namespace, rollout.clone()));
        for (source, copy) in &claim.sources {
            self.copies.push(source.clone(), (rollout.clone(), copy.clone()));
        }
        self.claims.insert(rollout, Box::new(claim));
    }

    /// Returns false if another Rollout now has the name. The holds stay until their objects have been let go.
    pub fn withdraw(&mut self, rollout: &RolloutName, uid: &str) -> bool {
        let is_same = self.get(rollout).is_none_or(|claim| claim.uid == uid);
        if is_same {
            self.remove(rollout);
        }
        is_same
    }

    fn remove(&mut self, rollout: &RolloutName) {
        let Some(claim) = self.claims.remove(rollout) else { return };
        claim.selected_namespaces().for_each(|namespace| self.selecting.remove(&namespace, |other| other == rollout));
        claim.sources.iter().for_each(|(source, _)| self.copies.remove(source, |(other, _)| other == rollout));
    }

    /// The owned objects that are made from this one, each after its Rollout.
    pub fn copies_of(&self, source: &Key) -> &[(RolloutName, Key)] {
        self.copies.get(source)
    }

    pub fn wanting(&self, kind: &'static Kind) -> impl Iterator<Item = &Claim<Settings>> {
        let claims = self.claims.values().map(Box::as_ref);
        claims.filter(move |claim| claim.targets.iter().any(|target| target.kind == kind))
    }

    /// The Rollouts that hold the object or whose selector might pick it.
    pub fn concerned_with(&self, key: &Key) -> impl Iterator<Item = &RolloutName> {
        let selecting = self.selecting.get(&Key::of_namespace(key.kind, &key.namespace));
        self.holds(key).iter().map(|hold| &hold.rollout).chain(selecting)
    }

    pub fn holds(&self, key: &Key) -> &[Hold] {
        self.holds.get(key)
    }

    pub fn hold(&self, rollout: &RolloutName, key: &Key) -> Option<&Hold> {
        self.holds(key).iter().find(|hold| hold.rollout == *rollout)
    }

    pub fn held_by(&self, rollout: &RolloutName) -> &[Key] {
        self.held.get(rollout)
    }

    pub fn lore(&self, rollout: &RolloutName, key: &Key) -> Option<&Lore> {
        self.hold(rollout, key).map(|hold| &hold.lore)
    }

    pub fn learn(&mut self, rollout: &RolloutName, key: &Key, change: impl FnOnce(&mut Lore)) {
        if let Some(hold) = self.hold_mut(rollout, key) {
            change(&mut hold.lore);
        }
    }

    pub fn set_hold(&mut self, rollout: &RolloutName, key: &Key, mark: Mark, standing: Standing) {
        if let Some(hold) = self.hold_mut(rollout, key) {
            (hold.mark, hold.standing) = (mark, standing);
        } else {
            self.held.push(rollout.clone(), key.clone());
            self.holds.push(key.clone(), Hold { rollout: rollout.clone(), mark, standing, lore: Lore::default() });
        }
    }

    pub fn set_standing(&mut self, rollout: &RolloutName, key: &Key, standing: Standing) {
        if let Some(hold) = self.hold_mut(rollout, key) {
            hold.standing = standing;
        }
    }

    fn hold_mut(&mut self, rollout: &RolloutName, key: &Key) -> Option<&mut Hold> {
        self.holds.0.get_mut(key)?.iter_mut().find(|hold| hold.rollout == *rollout)
    }

    pub fn drop_hold(&mut self, rollout: &RolloutName, key: &Key) {
        self.holds.remove(key, |hold| hold.rollout == *rollout);
        self.held.remove(rollout, |other| other == key);
    }
}

/// A map of short lists, none of them empty.
struct Index<K, V>(HashMap<K, Vec<V>>);

impl<K: Eq + std::hash::Hash, V> Index<K, V> {
    fn new() -> Self {
        Self(HashMap::new())
    }

    fn get(&self, key: &K) -> &[V] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }

    fn push(&mut self, key: K, value: V) {
        self.0.entry(key).or_insert_with(|| Vec::with_capacity(1)).push(value);
    }

    fn remove(&mut self, key: &K, is_unwanted: impl Fn(&V) -> bool) {
        let Some(values) = self.0.get_mut(key) else { return };
        values.retain(|value| !is_unwanted(value));
        if values.is_empty() {
            self.0.remove(key);
        }
    }
}
