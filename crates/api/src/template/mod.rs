//! A pod template, carried whole as JSON so that fields newer than this program reach the ReplicaSet.

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, LazyLock, OnceLock};

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use crate::hash::{ArgoVersion, Fnv32};
use crate::{PodMetadata, RawJson, StringMap, names};

/// Cheap to clone. What is derived from the JSON is worked out once, on first use.
#[derive(Clone)]
pub struct PodTemplate(Arc<Contents>);

#[derive(Default)]
struct Contents {
    json: RawJson,
    metadata: PodMetadata,
    hash: OnceLock<Fnv32>,
    v1_8_hash: OnceLock<Fnv32>,
    fingerprint: OnceLock<u64>,
}

impl PodTemplate {
    pub fn to_value(&self) -> Value {
        self.0.json.to_value()
    }

    pub fn labels(&self) -> &StringMap {
        &self.0.metadata.labels
    }

    pub fn annotations(&self) -> &StringMap {
        &self.0.metadata.annotations
    }

    /// Whether the template is absent or `{}`.
    pub fn is_empty(&self) -> bool {
        self.0.json.as_str() == "{}"
    }

    /// The hash that Argo v1.9 and later give this template.
    pub fn hash(&self, collision_count: Option<i32>) -> String {
        self.hash_in(ArgoVersion::Current, collision_count)
    }

    pub fn hash_in(&self, version: ArgoVersion, collision_count: Option<i32>) -> String {
        let cache = match version {
            ArgoVersion::Current => &self.0.hash,
            ArgoVersion::V1_8 => &self.0.v1_8_hash,
        };
        cache.get_or_init(|| Fnv32::of(&self.0.json.as_str())).label(collision_count)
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

    fn fingerprint(&self) -> u64 {
        *self.0.fingerprint.get_or_init(|| {
            std::hash::BuildHasher::hash_one(&fnv::FnvBuildHasher::default(), self.to_value()["spec"].to_string())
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
        Self(Arc::new(Contents { json: template.into(), metadata, ..Contents::default() }))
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
        self.0.json == other.0.json
    }
}

impl fmt::Debug for PodTemplate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.json.fmt(formatter)
    }
}

impl Serialize for PodTemplate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.json.serialize(serializer)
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

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        RawJson::json_schema(generator)
    }
}
