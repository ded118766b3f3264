//! An object as the server sent it, with only its identity read, so that one odd object cannot fail a whole list.

use std::borrow::Cow;

use kube::core::{ApiResource, DynamicResourceScope, ObjectMeta};
use rollweir_api::StringMap;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::key::Key;

#[derive(Clone, Debug)]
pub struct RawObject {
    identity: ObjectMeta,
    json: Box<RawValue>,
}

impl RawObject {
    pub fn key(&self) -> Key {
        let ObjectMeta { namespace, name, .. } = &self.identity;
        Key::new(namespace.as_deref().unwrap_or_default(), name.as_deref().unwrap_or_default())
    }

    /// Kubernetes promises that the resource versions of one kind are decimal numbers that only rise.
    pub fn version(&self) -> u64 {
        self.identity.resource_version.as_deref().and_then(|version| version.parse().ok()).unwrap_or_default()
    }

    pub fn json(&self) -> &str {
        self.json.get()
    }

    pub fn labels(&self) -> StringMap {
        serde_json::from_str(self.json()).map(|Envelope::<Labels> { metadata }| metadata.labels).unwrap_or_default()
    }
}

#[derive(Deserialize)]
struct Envelope<T> {
    metadata: T,
}

#[derive(Deserialize)]
struct Labels {
    #[serde(default)]
    labels: StringMap,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Identity {
    name: Option<String>,
    namespace: Option<String>,
    resource_version: Option<String>,
}

impl<'de> Deserialize<'de> for RawObject {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Box::<RawValue>::deserialize(deserializer)?;
        let Envelope { metadata } = serde_json::from_str(json.get()).map_err(D::Error::custom)?;
        let Identity { name, namespace, resource_version } = metadata;
        Ok(Self { identity: ObjectMeta { name, namespace, resource_version, ..ObjectMeta::default() }, json })
    }
}

impl kube::Resource for RawObject {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        resource.kind.as_str().into()
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        resource.group.as_str().into()
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        resource.version.as_str().into()
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        resource.plural.as_str().into()
    }

    fn meta(&self) -> &ObjectMeta {
        &self.identity
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.identity
    }
}
