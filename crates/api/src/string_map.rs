//! Labels and annotations in a sorted vector: a `BTreeMap` spends over 500 bytes on its first entry. Copies share their
//! memory until one is changed.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use ecow::{EcoString, EcoVec};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct StringMap(EcoVec<(EcoString, EcoString)>);

impl StringMap {
    pub const fn new() -> Self {
        Self(EcoVec::new())
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.position(key).ok().map(|index| &*self.0[index].1)
    }

    pub fn contains_key(&self, key: &str) -> bool {
        self.position(key).is_ok()
    }

    /// Whether every entry of `other` is also here.
    pub fn contains_all(&self, other: &Self) -> bool {
        other.iter().all(|(key, value)| self.get(key) == Some(value))
    }

    pub fn insert(&mut self, key: impl Into<String>, value: impl Into<String>) {
        let (key, value) = (EcoString::from(key.into()), EcoString::from(value.into()));
        match self.position(&key) {
            Ok(index) => self.0.make_mut()[index].1 = value,
            Err(index) => self.0.insert(index, (key, value)),
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<String> {
        self.position(key).ok().map(|index| self.0.remove(index).1.into())
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&str, &str) -> bool) {
        let kept: Vec<_> = self.0.iter().filter(|(key, value)| keep(key, value)).cloned().collect();
        self.0 = kept.into();
    }

    /// Gives up its own copy of whatever `other` holds too. It stays equal to what it was.
    pub fn share_with(&mut self, other: &Self) {
        if self == other {
            return self.clone_from(other);
        }
        for (key, value) in self.0.make_mut() {
            let Ok((same_key, other_value)) = other.position(key).map(|index| &other.0[index]) else { continue };
            *key = same_key.clone();
            if value == other_value {
                *value = other_value.clone();
            }
        }
    }

    /// The entries, sorted by key.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (&**key, &**value))
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|(key, _)| key)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn position(&self, key: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|(candidate, _)| (**candidate).cmp(key))
    }
}

impl<K: Into<String>, V: Into<String>> Extend<(K, V)> for StringMap {
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, entries: I) {
        for (key, value) in entries {
            self.insert(key, value);
        }
    }
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for StringMap {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let mut map = Self::new();
        map.extend(entries);
        // A copy has no spare room.
        Self(map.0.as_slice().into())
    }
}

impl<K: Into<String>, V: Into<String>, const N: usize> From<[(K, V); N]> for StringMap {
    fn from(entries: [(K, V); N]) -> Self {
        entries.into_iter().collect()
    }
}

impl fmt::Debug for StringMap {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_map().entries(self.iter()).finish()
    }
}

impl Serialize for StringMap {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for StringMap {
    /// As in Go, a null map is empty and so is a null value.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let entries = Option::<BTreeMap<String, Option<String>>>::deserialize(deserializer)?.unwrap_or_default();
        Ok(entries.into_iter().map(|(key, value)| (key, value.unwrap_or_default())).collect())
    }
}

impl JsonSchema for StringMap {
    fn schema_name() -> Cow<'static, str> {
        "StringMap".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        BTreeMap::<String, String>::json_schema(generator)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sharing_changes_neither_map_and_nor_does_a_later_edit_of_the_other() {
        let long = "rollouts-pod-template-hash";
        let first = StringMap::from([("app", long), (long, "1")]);
        for second in [first.clone(), [("app", long), (long, "2"), ("more", "")].into(), StringMap::new()] {
            let mut shared: StringMap = second.iter().collect();
            shared.share_with(&first);
            assert_eq!(shared, second);
            let place = |map: &StringMap| map.keys().find(|key| *key == long).map(str::as_ptr);
            assert!(shared.is_empty() || place(&shared) == place(&first));
            shared.insert("app", "changed");
            assert_eq!(first.get("app"), Some(long));
        }
    }
}
