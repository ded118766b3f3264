//! An object as a plugin sees it, and the packed form in which it is cached.

use std::collections::BTreeMap;

use miniz_oxide::{deflate, inflate};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::marks::{self, RolloutName};

const LAST_APPLIED_ANNOTATION: &str = "kubectl.kubernetes.io/last-applied-configuration";
const COMPRESSION_LEVEL: u8 = 4;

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
}

/// Compressed, because every route in scope is cached and few belong to a Rollout. No first use then costs a read.
#[derive(Clone, Debug)]
pub(super) struct Packed {
    pub resource_version: u64,
    pub marked_by: Box<[RolloutName]>,
    /// As JSON. Outside the body, so that a selector does not have to inflate it.
    labels: Box<[u8]>,
    body: Box<[u8]>,
}

impl Packed {
    pub fn new(mut object: Object) -> Self {
        let marked_by = marks::marked_by(&object.metadata);
        let metadata = &mut object.metadata;
        let resource_version = metadata.resource_version.parse().unwrap_or_default();
        // The key stays: a patch must know that the object has annotations.
        if let Some(copy_of_object) = metadata.annotations.get_mut(LAST_APPLIED_ANNOTATION) {
            copy_of_object.clear();
        }
        metadata.namespace.clear();
        metadata.name.clear();
        let labels = to_json(&std::mem::take(&mut metadata.labels));
        let body = deflate::compress_to_vec(&to_json(&object), COMPRESSION_LEVEL);
        // Copies of the exact size: shrinking in place would leave a gap behind each.
        Self { resource_version, marked_by, labels: labels.as_slice().into(), body: body.as_slice().into() }
    }

    pub fn labels(&self) -> BTreeMap<String, String> {
        serde_json::from_slice(&self.labels).expect("the labels were written by Packed::new")
    }

    pub fn unpack(&self, namespace: &str, name: &str) -> Object {
        let json = inflate::decompress_to_vec(&self.body).expect("the body was compressed by Packed::new");
        let mut object: Object = serde_json::from_slice(&json).expect("the body was written by Packed::new");
        object.metadata.namespace = namespace.into();
        object.metadata.name = name.into();
        object.metadata.labels = self.labels();
        object
    }
}

fn to_json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("all keys are strings")
}
