//! The part of an object's metadata that we keep.

use ecow::{EcoString, EcoVec};
use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};

use crate::wire::is_default;
use crate::{AbortOrder, StringMap, names};

/// Leaves out nearly all of `managedFields`, and kubectl's last applied configuration, which outweigh all the rest.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ObjectMeta {
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub namespace: EcoString,
    #[serde(skip_serializing_if = "is_default")]
    pub uid: String,
    #[serde(skip_serializing_if = "is_default")]
    pub resource_version: EcoString,
    #[serde(skip_serializing_if = "is_default")]
    pub generation: i64,
    #[serde(skip_serializing_if = "is_default")]
    pub creation_timestamp: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub deletion_timestamp: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub labels: StringMap,
    #[serde(skip_serializing_if = "is_default", deserialize_with = "without_last_applied")]
    pub annotations: StringMap,
    #[serde(skip_serializing_if = "is_default", deserialize_with = "owners")]
    pub owner_references: EcoVec<OwnerReference>,
    #[serde(skip_serializing, rename = "managedFields", deserialize_with = "crate::abort_order::from_managed_fields")]
    pub abort_order: Option<Box<AbortOrder>>,
}

impl ObjectMeta {
    /// The owner that controls this object.
    pub fn controller(&self) -> Option<&OwnerReference> {
        self.owner_references.iter().find(|owner| owner.controller)
    }

    pub fn is_controlled_by(&self, owner: &ObjectMeta) -> bool {
        self.controller().is_some_and(|controller| controller.uid == owner.uid)
    }

    /// Gives up its own copy of the namespace, labels, annotations and owners that `other` has too.
    pub fn share_with(&mut self, other: &Self) {
        if self.namespace == other.namespace {
            self.namespace = other.namespace.clone();
        }
        self.labels.share_with(&other.labels);
        self.annotations.share_with(&other.annotations);
        if self.owner_references == other.owner_references {
            self.owner_references = other.owner_references.clone();
        }
    }

    pub fn is_deleting(&self) -> bool {
        self.deletion_timestamp.is_some()
    }

    /// The value of [`names::HASH_LABEL`].
    pub fn pod_template_hash(&self) -> Option<&str> {
        self.labels.get(names::HASH_LABEL)
    }

    /// The value of [`names::REVISION_ANNOTATION`], if it is a number.
    pub fn revision(&self) -> Option<i64> {
        self.annotations.get(names::REVISION_ANNOTATION)?.parse().ok()
    }
}

fn owners<'de, D: Deserializer<'de>>(deserializer: D) -> Result<EcoVec<OwnerReference>, D::Error> {
    crate::wire::exact_list(deserializer).map(EcoVec::from)
}

fn without_last_applied<'de, D: Deserializer<'de>>(deserializer: D) -> Result<StringMap, D::Error> {
    let mut annotations = StringMap::deserialize(deserializer)?;
    annotations.retain(|key, _| key != names::LAST_APPLIED_ANNOTATION);
    Ok(annotations)
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OwnerReference {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub uid: String,
    #[serde(skip_serializing_if = "is_default")]
    pub controller: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub block_owner_deletion: bool,
}

impl OwnerReference {
    /// A controller reference to an `argoproj.io` object of this kind.
    pub fn controlled_by(kind: &str, owner: &ObjectMeta) -> Self {
        Self {
            api_version: names::API_VERSION.to_owned(),
            kind: kind.to_owned(),
            name: owner.name.clone(),
            uid: owner.uid.clone(),
            controller: true,
            block_owner_deletion: true,
        }
    }
}
