//! The objects of one kind, merged from lists, watch events and the replies to our own writes.
//!
//! The newest version wins whichever way it arrives. So no decision sees a view older than our last write, and the
//! echo of that write changes nothing.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use rollweir_api::SpecError;

use crate::key::Key;

/// An object that another one points at, such as its owner.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference {
    pub kind: &'static str,
    pub key: Key,
}

pub trait Indexed {
    /// The top-level fields that are parsed as free-form JSON, and so limited in size.
    const LIMITED: &[&str] = &["spec"];

    /// What this object can be looked up by.
    fn references(&self) -> Vec<Reference> {
        Vec::new()
    }

    /// Saves memory by what it has in common with an object of a nearby name. False if that is nothing.
    fn share_with(&mut self, _neighbour: &Self) -> bool {
        false
    }

    /// Notes that a field of the spec was too large to read. False if this kind has no way to say so.
    fn refuse(&mut self, _error: SpecError) -> bool {
        false
    }
}

/// An object, or why it could not be read.
pub type Decoded<T> = Result<Arc<T>, Arc<str>>;

#[derive(Debug)]
pub struct Change<T> {
    pub key: Key,
    /// Absent or undecodable objects are `None`.
    pub old: Option<Arc<T>>,
    pub new: Option<Arc<T>>,
}

impl<T> Change<T> {
    pub fn sides(&self) -> impl Iterator<Item = &Arc<T>> {
        self.old.iter().chain(&self.new)
    }
}

#[derive(Debug)]
struct Row<T> {
    object: Decoded<T>,
    version: u64,
    /// The last list that saw this object, or during which we wrote it.
    listing: u32,
}

#[derive(Debug)]
pub struct Table<T> {
    rows: BTreeMap<Key, Row<T>>,
    index: BTreeSet<(Reference, Key)>,
    /// What we deleted, until the watch says so too.
    deleted: HashSet<Key>,
    watched_up_to: u64,
    listing: u32,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { rows: BTreeMap::new(), index: BTreeSet::new(), deleted: HashSet::new(), watched_up_to: 0, listing: 0 }
    }
}

impl<T: Indexed> Table<T> {
    pub fn get(&self, key: &Key) -> Option<&Decoded<T>> {
        self.rows.get(key).map(|row| &row.object)
    }

    pub fn version(&self, key: &Key) -> Option<u64> {
        self.rows.get(key).map(|row| row.version)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Key, &Decoded<T>)> {
        self.rows.iter().map(|(key, row)| (key, &row.object))
    }

    pub fn keys_in<'a>(&'a self, namespace: &'a str) -> impl Iterator<Item = &'a Key> {
        self.rows
            .range(Key::new(namespace, "")..)
            .map(|(key, _)| key)
            .take_while(move |key| key.namespace() == namespace)
    }

    pub fn keys_referring_to<'a>(&'a self, target: &'a Reference) -> impl Iterator<Item = &'a Key> {
        let entries = self.index.range((target.clone(), Key::lowest())..);
        entries.take_while(move |(reference, _)| reference == target).map(|(_, key)| key)
    }

    pub fn begin_list(&mut self) {
        self.listing = self.listing.wrapping_add(1);
        self.deleted.clear();
        self.watched_up_to = 0;
    }

    pub fn listed(&mut self, key: Key, version: u64, decode: impl FnOnce() -> Decoded<T>) -> Option<Change<T>> {
        if let Some(row) = self.rows.get_mut(&key).filter(|row| row.listing != self.listing) {
            row.listing = self.listing;
            // A fresh list is the truth even if it is older, as it is after the cluster was restored from a backup.
            if row.version > version {
                row.version = 0;
            }
        }
        if self.deleted.contains(&key) { None } else { self.put(key, version, decode) }
    }

    /// Drops what was deleted while no watch was open.
    pub fn end_list(&mut self) -> Vec<Change<T>> {
        // A list arrives in order, which leaves every node of a tree half empty. Collecting fills them.
        self.rows = std::mem::take(&mut self.rows).into_iter().collect();
        self.index = std::mem::take(&mut self.index).into_iter().collect();
        let unseen = self.rows.iter().filter(|(_, row)| row.listing != self.listing);
        let gone: Vec<Key> = unseen.map(|(key, _)| key.clone()).collect();
        gone.into_iter().filter_map(|key| self.remove(key)).collect()
    }

    pub fn watched(&mut self, key: Key, version: u64, decode: impl FnOnce() -> Decoded<T>) -> Option<Change<T>> {
        self.watched_up_to = version;
        self.listed(key, version, decode)
    }

    pub fn watched_deletion(&mut self, key: Key, version: u64) -> Option<Change<T>> {
        self.watched_up_to = version;
        self.deleted.remove(&key);
        let made_again = self.version(&key).is_some_and(|cached| cached > version);
        if made_again { None } else { self.remove(key) }
    }

    pub fn written(&mut self, key: Key, version: u64, decode: impl FnOnce() -> Decoded<T>) -> Option<Change<T>> {
        // The watch has overtaken the reply, and may have seen the object go since.
        if version <= self.watched_up_to {
            return None;
        }
        self.deleted.remove(&key);
        self.put(key, version, decode)
    }

    /// We have deleted the object that was cached at `version`.
    pub fn erased(&mut self, key: Key, version: u64) -> Option<Change<T>> {
        if self.version(&key) != Some(version) {
            return None;
        }
        self.deleted.insert(key.clone());
        self.remove(key)
    }

    fn put(&mut self, key: Key, version: u64, decode: impl FnOnce() -> Decoded<T>) -> Option<Change<T>> {
        if self.version(&key).is_some_and(|cached| cached >= version) {
            return None;
        }
        let (key, old) = self.remove(key.clone()).map_or((key, None), |change| (change.key, change.old));
        let mut object = decode();
        if let Some(fresh) = object.as_mut().ok().and_then(Arc::get_mut) {
            let beside = [self.rows.range(..&key).next_back(), self.rows.range(&key..).next()];
            let beside = beside.into_iter().flatten().filter_map(|(_, row)| row.object.as_ref().ok());
            let _ = old.iter().chain(beside).any(|neighbour| fresh.share_with(neighbour));
        }
        let new = object.as_ref().ok().cloned();
        for reference in new.iter().flat_map(|new| new.references()) {
            // Siblings share one copy of their owner's name.
            let next = self.index.range((reference.clone(), Key::lowest())..).next();
            let known = next.map(|(known, _)| known).filter(|known| **known == reference).cloned();
            self.index.insert((known.unwrap_or(reference), key.clone()));
        }
        self.rows.insert(key.clone(), Row { object, version, listing: self.listing });
        Some(Change { key, old, new })
    }

    fn remove(&mut self, key: Key) -> Option<Change<T>> {
        let (key, row) = self.rows.remove_entry(&key)?;
        let old = row.object.ok();
        for reference in old.iter().flat_map(|old| old.references()) {
            self.index.remove(&(reference, key.clone()));
        }
        Some(Change { key, old, new: None })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Owned(&'static str);

    impl Indexed for Owned {
        fn references(&self) -> Vec<Reference> {
            vec![owner(self.0)]
        }
    }

    fn owner(name: &str) -> Reference {
        Reference { kind: "Rollout", key: key(name) }
    }

    fn key(name: &str) -> Key {
        Key::new("shop", name)
    }

    fn of(owner: &'static str) -> impl FnOnce() -> Decoded<Owned> {
        move || Ok(Arc::new(Owned(owner)))
    }

    #[test]
    fn our_write_is_seen_at_once_and_neither_older_events_nor_its_echo_change_anything() {
        let mut table = Table::default();
        table.watched(key("a"), 1, of("x"));
        assert!(table.written(key("a"), 5, of("y")).is_some());
        assert!(table.watched(key("a"), 3, of("x")).is_none());
        assert!(table.watched(key("a"), 5, of("y")).is_none());
        assert_eq!(table.keys_referring_to(&owner("y")).count(), 1);
        assert_eq!(table.keys_referring_to(&owner("x")).count(), 0);
    }

    #[test]
    fn a_late_reply_does_not_bring_back_a_deleted_object() {
        let mut table = Table::default();
        table.watched(key("a"), 5, of("x"));
        table.watched_deletion(key("a"), 6);
        assert!(table.written(key("a"), 5, of("x")).is_none());
        assert!(table.get(&key("a")).is_none());
    }

    #[test]
    fn what_we_deleted_stays_gone_and_what_we_made_again_stays() {
        let mut table = Table::default();
        table.watched(key("a"), 1, of("x"));
        table.erased(key("a"), 1);
        assert!(table.watched(key("a"), 2, of("x")).is_none());
        table.written(key("a"), 4, of("x"));
        assert!(table.watched_deletion(key("a"), 3).is_none());
        assert_eq!(table.version(&key("a")), Some(4));
    }

    #[test]
    fn a_new_list_drops_only_what_vanished() {
        let mut table = Table::default();
        table.watched(key("kept"), 1, of("x"));
        table.watched(key("vanished"), 2, of("x"));
        table.begin_list();
        assert!(table.listed(key("kept"), 1, of("x")).is_none());
        table.written(key("made meanwhile"), 9, of("x"));
        let gone: Vec<_> = table.end_list().into_iter().map(|change| change.key).collect();
        assert_eq!(gone, [key("vanished")]);
        assert_eq!(table.keys_referring_to(&owner("x")).count(), 2);
    }

    #[test]
    fn a_restored_cluster_s_lower_versions_replace_ours() {
        let mut table = Table::default();
        table.watched(key("a"), 900, of("x"));
        table.begin_list();
        assert!(table.listed(key("a"), 40, of("y")).is_some());
        table.end_list();
        assert!(table.written(key("a"), 41, of("y")).is_some());
    }

    #[test]
    fn a_namespace_is_not_confused_with_one_that_it_is_a_prefix_of() {
        let mut table = Table::default();
        for (version, namespace) in (1..).zip(["shop", "shop-2", "shops", "sho"]) {
            table.watched(Key::new(namespace, "a"), version, of("x"));
        }
        assert_eq!(table.keys_in("shop").collect::<Vec<_>>(), [&key("a")]);
    }
}
