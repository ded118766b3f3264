//! The cache of every object in scope. It never goes back to a state older than one it has held.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use super::compression::Dictionary;
use super::editor::Problem;
use super::kind::{Key, Kind};
use super::marks::RolloutName;
use super::object::{Header, Object, Packed};
use super::selector::Selector;

/// The resource version of an object that does not exist.
pub(super) const ABSENT: u64 = 0;

/// A watch trails a reply by moments, so only the latest deletions matter.
const DELETIONS_KEPT: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Availability {
    /// Listed, at this version.
    Served(&'static str),
    /// With the reason.
    Unavailable(String),
}

struct Entry {
    header: Header,
    /// Compressed, because few of the routes in scope belong to a Rollout. Keeping them all, no first use costs a read.
    body: Box<[u8]>,
    /// How many lists of its kind had begun when it was stored.
    listing: u32,
}

#[derive(Default)]
pub(super) struct Store {
    /// The one namespace that is watched.
    scope: Option<String>,
    /// A kind is absent until its first list has ended, well or badly.
    availability: HashMap<&'static Kind, Availability>,
    listings: HashMap<&'static Kind, u32>,
    /// Made of the first object of each kind.
    dictionaries: HashMap<&'static Kind, Dictionary>,
    entries: BTreeMap<Key, Entry>,
    marked: HashMap<RolloutName, BTreeSet<Key>>,
    /// The identities of objects that are gone, which a late reply or event must not bring back.
    deleted: VecDeque<u64>,
}

impl Store {
    pub fn new(scope: Option<String>) -> Self {
        Self { scope, ..Self::default() }
    }

    pub fn availability(&self, kind: &'static Kind) -> Option<&Availability> {
        self.availability.get(kind)
    }

    /// Returns whether that is news.
    pub fn set_availability(&mut self, kind: &'static Kind, availability: Availability) -> bool {
        self.availability.insert(kind, availability.clone()) != Some(availability)
    }

    /// The API version at which the kind is served, if the cache can speak for it in this namespace.
    pub fn version(&self, kind: &'static Kind, namespace: &str) -> Result<&'static str, String> {
        if let Some(scope) = self.scope.as_deref().filter(|scope| *scope != namespace) {
            return Err(format!("the controller runs with --namespaced and sees only the namespace {scope}"));
        }
        match self.availability(kind) {
            Some(Availability::Served(version)) => Ok(version),
            Some(Availability::Unavailable(reason)) => Err(reason.clone()),
            None => Err(format!("{} have not been listed yet", kind.plural)),
        }
    }

    pub fn get(&self, key: &Key) -> Option<&Header> {
        self.entries.get(key).map(|entry| &entry.header)
    }

    pub fn resource_version(&self, key: &Key) -> u64 {
        self.get(key).map_or(ABSENT, |header| header.resource_version)
    }

    pub fn unpack(&self, key: &Key) -> Option<Object> {
        let (entry, dictionary) = (self.entries.get(key)?, self.dictionaries.get(key.kind)?);
        Some(entry.header.unpack(&key.namespace, &key.name, &dictionary.decompress(&entry.body)))
    }

    pub fn select(&self, kind: &'static Kind, namespace: &str, selector: &Selector) -> Result<Vec<Key>, Problem> {
        self.version(kind, namespace).map_err(|reason| {
            Problem::Blocked(format!("{}s in the namespace {namespace} cannot be read: {reason}", kind.name))
        })?;
        let selected = self.within(kind, namespace).filter(|(_, entry)| selector.matches(&entry.header.labels()));
        Ok(selected.map(|(key, _)| key.clone()).collect())
    }

    pub fn cluster_scoped(&self, kind: &'static Kind) -> impl Iterator<Item = Object> {
        self.within(kind, "").filter_map(|(key, _)| self.unpack(key))
    }

    fn within(&self, kind: &'static Kind, namespace: &str) -> impl Iterator<Item = (&Key, &Entry)> {
        let onwards = self.entries.range(Key::of_namespace(kind, namespace)..);
        onwards.take_while(move |(key, _)| key.kind == kind && *key.namespace == *namespace)
    }

    pub fn marked_by(&self, rollout: &RolloutName) -> impl Iterator<Item = &Key> {
        self.marked.get(rollout).into_iter().flatten()
    }

    pub fn marking_rollouts(&self) -> Vec<RolloutName> {
        self.marked.keys().cloned().collect()
    }

    /// Returns false if the cache holds this state or a newer one. What was stored before the last list began always yields,
    /// because resource versions start lower after a restore from backup.
    pub fn put(&mut self, key: &Key, Packed { header, body, .. }: Packed) -> bool {
        let listing = self.listing(key.kind);
        let is_known =
            |entry: &Entry| entry.listing == listing && entry.header.resource_version >= header.resource_version;
        if self.entries.get(key).is_some_and(is_known) || self.deleted.contains(&header.identity) {
            return false;
        }
        self.take(key);
        for rollout in &header.marked_by {
            self.marked.entry(rollout.clone()).or_default().insert(key.clone());
        }
        let body = self.dictionaries.entry(key.kind).or_insert_with(|| Dictionary::new(&body)).compress(&body);
        self.entries.insert(key.clone(), Entry { header, body, listing });
        true
    }

    pub fn remove(&mut self, key: &Key) {
        self.deleted.truncate(DELETIONS_KEPT);
        if let Some(entry) = self.take(key) {
            self.deleted.push_front(entry.header.identity);
        }
    }

    fn take(&mut self, key: &Key) -> Option<Entry> {
        let entry = self.entries.remove(key)?;
        for rollout in &entry.header.marked_by {
            if let Some(keys) = self.marked.get_mut(rollout) {
                keys.remove(key);
                if keys.is_empty() {
                    self.marked.remove(rollout);
                }
            }
        }
        Some(entry)
    }

    pub fn begin_listing(&mut self, kind: &'static Kind) {
        // A restore from backup does bring them back.
        self.deleted.clear();
        *self.listings.entry(kind).or_default() += 1;
    }

    /// The objects of the kind that have not been seen since its last list began.
    pub fn unlisted(&self, kind: &'static Kind) -> Vec<Key> {
        let listing = self.listing(kind);
        let unlisted = self.entries.iter().filter(|(key, entry)| key.kind == kind && entry.listing != listing);
        unlisted.map(|(key, _)| key.clone()).collect()
    }

    fn listing(&self, kind: &'static Kind) -> u32 {
        self.listings.get(kind).copied().unwrap_or_default()
    }
}
