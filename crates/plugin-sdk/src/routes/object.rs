//! An object as a plugin sees it, and the packed form in which it is cached.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::marks::RolloutName;

pub(super) const LAST_APPLIED_ANNOTATION: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// `spec` and `status` stay raw JSON, so that fields we do not know pass through.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Object {
    pub metadata: Metadata,
    pub spec: Value,
    pub status: Value,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub namespace: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    pub uid: String,
    pub resource_version: String,
    pub generation: i64,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub owner_references: Vec<Owner>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deletion_timestamp: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Owner {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub uid: String,
    pub controller: bool,
}

impl Metadata {
    pub fn controller(&self) -> Option<&Owner> {
        self.owner_references.iter().find(|owner| owner.controller)
    }

    /// The Rollout that owns the object.
    pub fn rollout(&self) -> Option<RolloutName> {
        let owner =
            self.controller().filter(|it| it.kind == "Rollout" && it.api_version.starts_with("argoproj.io/"))?;
        Some(RolloutName::new(&self.namespace, &owner.name))
    }
}

impl Object {
    /// None if the patch does not fit.
    pub(super) fn patched(&self, patch: &json_patch::Patch) -> Option<Self> {
        let mut value = serde_json::to_value(self).ok()?;
        json_patch::patch(&mut value, patch).ok()?;
        serde_json::from_value(value).ok()
    }
}

/// An object as the server sends it. One whose JSON is nested too deeply to parse must not fail a whole list.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Received {
    metadata: Metadata,
    spec: Option<Box<RawValue>>,
    status: Option<Box<RawValue>>,
}

impl From<Received> for Object {
    /// A part that cannot be parsed becomes a text, which reads as no status, or as a spec that cannot be edited.
    fn from(Received { metadata, spec, status }: Received) -> Self {
        // One level down, as it will be when the cached object is parsed again.
        let parse = |raw: Box<RawValue>| match serde_json::from_str::<[Value; 1]>(&format!("[{}]", raw.get())) {
            Ok([value]) => value,
            Err(error) => Value::String(error.to_string()),
        };
        Self { metadata, spec: spec.map(parse).unwrap_or_default(), status: status.map(parse).unwrap_or_default() }
    }
}

/// An object without what no plugin needs, ready for the cache.
#[derive(Clone, Debug)]
pub(super) struct Packed {
    pub header: Header,
    /// The rest, as JSON.
    pub body: Box<[u8]>,
    /// For the editor to read its marks from. It is not cached.
    pub metadata: Metadata,
}

/// What must be known of a cached object without decoding it.
#[derive(Clone, Debug)]
pub(super) struct Header {
    pub resource_version: u64,
    /// A digest of its UID.
    pub identity: u64,
    pub marked_by: Box<[RolloutName]>,
    /// As JSON.
    labels: Box<[u8]>,
}

impl Packed {
    pub fn new(mut object: Object) -> Self {
        let metadata = &mut object.metadata;
        let resource_version = metadata.resource_version.parse().unwrap_or_default();
        let identity = BuildHasherDefault::<DefaultHasher>::default().hash_one(&metadata.uid);
        // The key stays: a patch must know that the object has annotations.
        if let Some(copy_of_object) = metadata.annotations.get_mut(LAST_APPLIED_ANNOTATION) {
            copy_of_object.clear();
        }
        let whole = metadata.clone();
        metadata.namespace.clear();
        metadata.name.clear();
        let labels = to_json(&std::mem::take(&mut metadata.labels));
        let header = Header { resource_version, identity, marked_by: Box::default(), labels };
        Self { header, body: to_json(&object), metadata: whole }
    }
}

impl Header {
    pub fn labels(&self) -> BTreeMap<String, String> {
        serde_json::from_slice(&self.labels).expect("the labels were written by Packed::new")
    }

    pub fn unpack(&self, namespace: &str, name: &str, body: &[u8]) -> Object {
        let mut object: Object = serde_json::from_slice(body).expect("the body was written by Packed::new");
        object.metadata.namespace = namespace.into();
        object.metadata.name = name.into();
        object.metadata.labels = self.labels();
        object
    }
}

fn to_json(value: &impl Serialize) -> Box<[u8]> {
    serde_json::to_vec(value).expect("all keys are strings").as_slice().into()
}
