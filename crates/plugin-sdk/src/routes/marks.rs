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
}

impl Mark {
    pub(super) fn include(&mut self, other: &Mark) {
        self.rules.extend(other.rules.iter().cloned());
        self.backends.extend(other.backends.iter().cloned());
        self.subsets.extend(other.subsets.iter().cloned());
        self.labels.extend(other.labels.iter().cloned());
    }
}

/// All marks on one object.
pub(super) struct Marks(BTreeMap<String, Mark>);

impl Marks {
    /// An annotation that someone has garbled counts as absent.
    pub fn read(metadata: &Metadata) -> Self {
        let text = metadata.annotations.get(MARKS_ANNOTATION);
        Self(text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default())
    }

    pub fn take(&mut self, rollout: &RolloutName) -> Option<Mark> {
        self.0.remove(&rollout.to_string())
    }

    pub fn union(&self) -> Mark {
        let mut union = Mark::default();
        self.0.values().for_each(|mark| union.include(mark));
        union
    }

    /// Writes these marks and, unless it is empty, the Rollout's.
    pub fn write(mut self, rollout: &RolloutName, mark: &Mark, metadata: &mut Metadata) {
        if *mark != Mark::default() {
            self.0.insert(rollout.to_string(), mark.clone());
        }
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

/// The Rollouts that either kind of mark names.
pub(super) fn marked_by(metadata: &Metadata) -> Box<[RolloutName]> {
    let marks = Marks::read(metadata);
    let recorded = marks.0.keys().filter_map(|key| key.split_once('/'));
    let recorded = recorded.map(|(namespace, name)| RolloutName::new(namespace, name));
    recorded.chain(manager(metadata)).collect::<BTreeSet<_>>().into_iter().collect()
}
