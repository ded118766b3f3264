//! A Service. Every Service in scope is cached, so this keeps very little.

use serde::{Deserialize, Deserializer, Serialize};

use crate::wire::{exact_list, is_default};
use crate::{ObjectMeta, StringMap, names};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Service {
    /// Without labels, and with only the annotations of `argoproj.io`.
    #[serde(deserialize_with = "trimmed_metadata")]
    pub metadata: ObjectMeta,
    pub spec: ServiceSpec,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ServiceSpec {
    #[serde(skip_serializing_if = "is_default")]
    pub selector: StringMap,
    #[serde(skip_serializing_if = "is_default", deserialize_with = "exact_list")]
    pub ports: Vec<ServicePort>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ServicePort {
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    pub port: i32,
}

impl Service {
    /// The revision that the selector is narrowed to.
    pub fn selected_hash(&self) -> Option<&str> {
        self.spec.selector.get(names::HASH_LABEL)
    }

    /// The name of the Rollout that moves the selector.
    pub fn managed_by(&self) -> Option<&str> {
        self.metadata.annotations.get(names::MANAGED_BY_ANNOTATION)
    }
}

fn trimmed_metadata<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ObjectMeta, D::Error> {
    let mut metadata = ObjectMeta { labels: StringMap::new(), ..ObjectMeta::deserialize(deserializer)? };
    metadata.annotations.retain(|key, _| key.contains(".argoproj.io/") && !key.starts_with("argocd."));
    Ok(metadata)
}
