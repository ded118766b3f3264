//! A pod template, carried whole as JSON so that fields newer than this program reach the ReplicaSet.

mod encode;
mod normalise;
mod quantity;
#[cfg(test)]
mod tests;
mod text;
mod unknown;

use std::borrow::Cow;
use std::fmt;
use std::hash::{DefaultHasher, Hasher};
use std::sync::{Arc, LazyLock, OnceLock};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use self::encode::encode;
pub use self::normalise::is_injected_anti_affinity;
use self::normalise::normalise;
use self::text::Text;
use crate::hash::{ArgoVersion, Fnv32};
use crate::shapes::POD_TEMPLATE;
use crate::{PodMetadata, StringMap, names};

/// Cheap to clone. What is derived from the JSON is worked out once, on first use.
#[derive(Clone)]
pub struct PodTemplate(Arc<Contents>);

#[derive(Clone, Default)]
struct Contents {
    json: Text,
    metadata: PodMetadata,
    hash: OnceLock<Digest>,
    v1_8_hash: OnceLock<Digest>,
    fingerprint: OnceLock<u64>,
}

#[derive(Clone, Copy)]
struct Digest {
    hash: Fnv32,
    /// False if that version of Argo did not know one of the fields, and so left it out.
    is_complete: bool,
    has_unknown_fields: bool,
}

impl PodTemplate {
    pub fn to_value(&self) -> Value {
        serde_json::from_str(&self.0.json.get()).unwrap_or_default()
    }

    /// Gives up its own copy of its text, if that is much like `other`'s, and says whether it did.
    pub(crate) fn share_with(&mut self, other: &Self, labels: &StringMap) -> bool {
        let Contents { json, metadata, .. } = Arc::make_mut(&mut self.0);
        metadata.labels.share_with(labels);
        metadata.annotations.share_with(other.annotations());
        json.beside(&other.0.json).map(|shared| *json = shared).is_some()
    }

    pub fn labels(&self) -> &StringMap {
        &self.0.metadata.labels
    }

    pub fn annotations(&self) -> &StringMap {
        &self.0.metadata.annotations
    }

    /// Whether the template is absent or `{}`.
    pub fn is_empty(&self) -> bool {
        self.0.json.get() == "{}"
    }

    /// The hash that Argo v1.9 and later give this template.
    pub fn hash(&self, collision_count: Option<i32>) -> String {
        self.hash_in(ArgoVersion::Current, collision_count)
    }

    pub fn hash_in(&self, version: ArgoVersion, collision_count: Option<i32>) -> String {
        self.digest(version).hash.label(collision_count)
    }

    /// Whether a ReplicaSet with this hash label was made from this template, by any version of Argo. A v1.8 hash
    /// that left a field out does not count, or a change to that field would never be rolled out.
    pub fn has_hash(&self, label: &str, collision_count: Option<i32>) -> bool {
        let digests = [ArgoVersion::Current, ArgoVersion::V1_8].into_iter().map(|version| self.digest(version));
        digests.filter(|digest| digest.is_complete).any(|digest| digest.hash.label(collision_count) == label)
    }

    /// Whether it has a field that this program does not know. Only the API server can say whether that counts.
    pub fn has_unknown_fields(&self) -> bool {
        self.digest(ArgoVersion::Current).has_unknown_fields
    }

    /// This template without the unknown fields that the API server would drop, and the names of those.
    /// `server_has` is asked about a field of a Go struct, as in `("KeyToPath", "optional")`.
    pub fn without_dropped_fields(&self, server_has: impl Fn(&str, &str) -> bool) -> (Self, Vec<String>) {
        let (mut template, mut dropped) = (self.to_value(), Vec::new());
        unknown::remove(&mut template, &POD_TEMPLATE, &server_has, &mut dropped);
        dropped.sort();
        dropped.dedup();
        (Self::from(&template), dropped)
    }

    fn digest(&self, version: ArgoVersion) -> Digest {
        let cache = match version {
            ArgoVersion::Current => &self.0.hash,
            ArgoVersion::V1_8 => &self.0.v1_8_hash,
        };
        *cache.get_or_init(|| {
            let encoded = encode(&self.to_value(), version);
            Digest {
                hash: Fnv32::of(&encoded.json),
                is_complete: encoded.is_complete,
                has_unknown_fields: encoded.has_unknown_fields,
            }
        })
    }

    /// This template, a ReplicaSet's, without what a controller added to it.
    pub(crate) fn without(&self, added: &PodMetadata) -> Value {
        let mut template = self.to_value();
        normalise::remove_injected_anti_affinity(&mut template);
        let labels = added.labels.keys().chain([names::HASH_LABEL]).map(|key| ("/metadata/labels", key));
        for (pointer, key) in labels.chain(added.annotations.keys().map(|key| ("/metadata/annotations", key))) {
            normalise::remove(&mut template, pointer, key);
        }
        template
    }

    /// Whether this template, a ReplicaSet's, was made from `source`. The added metadata is asked for only if needed.
    pub(crate) fn is_derived_from(&self, source: &Self, added: impl FnOnce() -> PodMetadata) -> bool {
        if self.fingerprint() != source.fingerprint() {
            return false;
        }
        let mut added = added();
        added.labels.insert(names::HASH_LABEL, "");
        equal_apart_from(&added.labels, self.labels(), source.labels())
            && equal_apart_from(&added.annotations, self.annotations(), source.annotations())
    }

    /// Equal for templates whose specs mean the same.
    fn fingerprint(&self) -> u64 {
        *self.0.fingerprint.get_or_init(|| {
            let mut hasher = DefaultHasher::new();
            hasher.write(&encode(&normalise(self.to_value()), ArgoVersion::Current).json);
            hasher.finish()
        })
    }
}

fn equal_apart_from(ignored: &StringMap, left: &StringMap, right: &StringMap) -> bool {
    let counts = |(key, _): &(&str, &str)| !ignored.contains_key(key);
    left.iter().filter(counts).eq(right.iter().filter(counts))
}

impl From<&Value> for PodTemplate {
    fn from(template: &Value) -> Self {
        if template.is_null() {
            return Self::default();
        }
        // Labels that are not text are left for the API server to refuse.
        let metadata = PodMetadata::deserialize(&template["metadata"]).unwrap_or_default();
        Self(Arc::new(Contents { json: Text::new(template.into()), metadata, ..Contents::default() }))
    }
}

impl Default for PodTemplate {
    fn default() -> Self {
        static EMPTY: LazyLock<Arc<Contents>> = LazyLock::new(Arc::default);
        Self(EMPTY.clone())
    }
}

impl PartialEq for PodTemplate {
    fn eq(&self, other: &Self) -> bool {
        self.0.json.get() == other.0.json.get()
    }
}

impl fmt::Debug for PodTemplate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.json.get())
    }
}

impl Serialize for PodTemplate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_value().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for PodTemplate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::from(&Value::deserialize(deserializer)?))
    }
}

impl JsonSchema for PodTemplate {
    fn schema_name() -> Cow<'static, str> {
        "PodTemplate".into()
    }

    /// `crds` fills in the properties.
    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "object"})
    }
}
