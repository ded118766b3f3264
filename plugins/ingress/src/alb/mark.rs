//! Argo's record on an Ingress of the annotations that each Rollout manages.

use std::collections::{BTreeMap, BTreeSet};

use rollweir_plugin_sdk::routes::{Metadata, RolloutName};
use serde_json::json;

const ANNOTATION: &str = "rollouts.argoproj.io/managed-alb-annotations";

/// Annotation keys by Rollout name.
pub struct Managed(BTreeMap<String, Vec<String>>);

impl Managed {
    /// One that someone has garbled counts as absent.
    pub fn read(metadata: &Metadata) -> Self {
        Self(metadata.annotations.get(ANNOTATION).and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default())
    }

    pub fn rollouts(&self, namespace: &str) -> BTreeSet<RolloutName> {
        self.0.keys().map(|name| RolloutName::new(namespace, name)).collect()
    }

    pub fn keys_of(&self, rollout: &str) -> &[String] {
        self.0.get(rollout).map_or(&[], Vec::as_slice)
    }

    /// A header route is an action that has conditions.
    pub fn header_routes_of(&self, rollout: &str) -> BTreeSet<String> {
        self.keys_of(rollout).iter().filter_map(|key| Some(key.split_once("/conditions.")?.1.to_owned())).collect()
    }

    pub fn all_header_routes(&self) -> BTreeSet<String> {
        self.0.keys().flat_map(|rollout| self.header_routes_of(rollout)).collect()
    }

    /// Changes nothing if the record has these keys already, in whatever order.
    pub fn write(mut self, rollout: &str, keys: Vec<String>, metadata: &mut Metadata) {
        let is_same = BTreeSet::from_iter(self.keys_of(rollout)) == BTreeSet::from_iter(&keys);
        if is_same && self.0.contains_key(rollout) != keys.is_empty() {
            return;
        }
        self.0.remove(rollout);
        self.0.extend((!keys.is_empty()).then(|| (rollout.to_owned(), keys)));
        metadata.annotations.remove(ANNOTATION);
        metadata.annotations.extend((!self.0.is_empty()).then(|| (ANNOTATION.to_owned(), json!(self.0).to_string())));
    }
}

/// The name of the action that an annotation holds.
pub fn action_name(key: &str) -> Option<&str> {
    Some(key.split_once("/actions.")?.1)
}
