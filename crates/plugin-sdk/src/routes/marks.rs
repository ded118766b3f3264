//! The record, kept on an object, of what each Rollout has added to it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::object::Metadata;
use crate::v1::RolloutRef;

/// A JSON object with one [`Mark`] per `namespace/name` of a Rollout.
pub const MARKS_ANNOTATION: &str = "rollweir.io/owned";

/// Argo's mark: the name of the Rollout, in the object's namespace, that manages it.
pub const MANAGED_BY_ANNOTATION: &str = "argo-rollouts.argoproj.io/managed-by-rollouts";

/// An object has only 256 KiB for annotations, and many Rollouts may share it.
const MAX_RECORDED_STAKES: usize = 32;

/// A Rollout across deletion and re-creation, as marks know it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RolloutName {
    pub namespace: String,
    pub name: String,
}

impl RolloutName {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.into(), name: name.into() }
    }

    pub(super) fn to_ref(&self, uid: &str) -> RolloutRef {
        RolloutRef { namespace: self.namespace.clone(), name: self.name.clone(), uid: uid.into() }
    }
}

impl fmt::Display for RolloutName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// What one Rollout has added to one object, by name, and must take away again. Weights are not additions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Mark {
    /// Header and mirror rules.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub rules: BTreeSet<String>,
    /// Additional destinations.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub backends: BTreeSet<String>,
    /// The user's own subsets, to which the Rollout has added a pod template hash.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub subsets: BTreeSet<String>,
    /// Keys of the object's labels.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub labels: BTreeSet<String>,
    /// Keys of its annotations.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub annotations: BTreeSet<String>,
}

impl Mark {
    pub(super) fn include(&mut self, other: &Mark) {
        self.rules.extend(other.rules.iter().cloned());
        self.backends.extend(other.backends.iter().cloned());
        self.subsets.extend(other.subsets.iter().cloned());
        self.labels.extend(other.labels.iter().cloned());
        self.annotations.extend(other.annotations.iter().cloned());
    }
}

/// The stake that each of [`Mark::subsets`] amounts to.
pub fn subset_stake(name: &str) -> String {
    format!("the subset {name}")
}

/// All that an object says of one Rollout.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Record {
    #[serde(flatten)]
    pub mark: Mark,
    /// The parts that are the Rollout's alone, so that they still are after a restart.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub stakes: BTreeSet<String>,
    /// Another Rollout has wanted one of them. They then stay on record between updates too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub contested: bool,
}

impl Record {
    /// A Rollout at rest leaves no trace unless it has a rival.
    pub fn new(mark: Mark, stakes: &BTreeSet<String>, is_updating: bool, contested: bool) -> Self {
        let implied = BTreeSet::from_iter(mark.subsets.iter().map(|name| subset_stake(name)));
        let is_needed = is_updating || contested || mark != Mark::default();
        let stakes = stakes.difference(&implied).take(if is_needed { MAX_RECORDED_STAKES } else { 0 });
        Self { stakes: stakes.cloned().collect(), mark, contested }
    }

    /// A record that only lacks something is no reason to write, so that a takeover or an upgrade changes nothing.
    pub fn calls_for_a_write(&self, stored: Option<&Self>) -> bool {
        let Some(stored) = stored else { return false };
        stored.mark != self.mark
            || (stored.contested && !self.contested)
            || (!stored.stakes.is_empty() && stored.stakes != self.stakes)
    }
}

/// All records on one object.
pub(super) struct Marks(BTreeMap<String, Record>);

impl Marks {
    /// An annotation that someone has garbled counts as absent.
    pub fn read(metadata: &Metadata) -> Self {
        let text = metadata.annotations.get(MARKS_ANNOTATION);
        Self(text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default())
    }

    pub fn get(&self, rollout: &RolloutName) -> Option<&Record> {
        self.0.get(&rollout.to_string())
    }

    pub fn rollouts(&self) -> impl Iterator<Item = RolloutName> {
        self.0.keys().filter_map(|key| key.split_once('/')).map(|(namespace, name)| RolloutName::new(namespace, name))
    }

    pub fn stakes_of(&self, rollout: &RolloutName) -> BTreeSet<String> {
        let Some(Record { mark, stakes, .. }) = self.get(rollout) else { return BTreeSet::new() };
        stakes.iter().cloned().chain(mark.subsets.iter().map(|name| subset_stake(name))).collect()
    }

    /// What all the other Rollouts have added.
    pub fn others(&self, rollout: &RolloutName) -> Mark {
        let (mut union, own) = (Mark::default(), rollout.to_string());
        self.0.iter().filter(|(key, _)| **key != own).for_each(|(_, record)| union.include(&record.mark));
        union
    }

    /// Writes these records with the Rollout's replaced. An empty one is left out.
    pub fn write(mut self, rollout: &RolloutName, record: Record, metadata: &mut Metadata) {
        self.0.insert(rollout.to_string(), record);
        self.0.retain(|_, record| *record != Record::default());
        if self.0.is_empty() {
            metadata.annotations.remove(MARKS_ANNOTATION);
        } else {
            metadata.annotations.insert(MARKS_ANNOTATION.into(), json!(self.0).to_string());
        }
    }
}

/// The Rollout that Argo's mark names.
pub(super) fn manager(metadata: &Metadata) -> Option<RolloutName> {
    metadata.annotations.get(MANAGED_BY_ANNOTATION).map(|name| RolloutName::new(&metadata.namespace, name))
}

/// The Rollouts that [`MARKS_ANNOTATION`] or [`MANAGED_BY_ANNOTATION`] names.
pub fn marked_by(metadata: &Metadata) -> BTreeSet<RolloutName> {
    Marks::read(metadata).rollouts().chain(manager(metadata)).collect()
}
