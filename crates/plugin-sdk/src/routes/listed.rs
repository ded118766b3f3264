//! An object that is packed as it is decoded, so that a page of them is never in memory as trees.

use std::borrow::Cow;

use kube::core::{ApiResource, DynamicObject, DynamicResourceScope, ObjectMeta, Resource};
use serde::Deserialize;

use super::kind::{Key, Kind};
use super::object::{Object, Packed, Received};

#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Received")]
pub(super) struct Listed {
    metadata: ObjectMeta,
    pub packed: Packed,
}

impl Listed {
    pub fn key(&self, kind: &'static Kind) -> Key {
        let ObjectMeta { namespace, name, .. } = &self.metadata;
        Key::new(kind, namespace.as_deref().unwrap_or_default(), name.as_deref().unwrap_or_default())
    }
}

impl From<Received> for Listed {
    fn from(received: Received) -> Self {
        let object = Object::from(received);
        let metadata = ObjectMeta {
            namespace: Some(object.metadata.namespace.clone()),
            name: Some(object.metadata.name.clone()),
            resource_version: Some(object.metadata.resource_version.clone()),
            ..ObjectMeta::default()
        };
        Self { metadata, packed: Packed::new(object) }
    }
}

impl Resource for Listed {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::kind(resource)
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::group(resource)
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::version(resource)
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::plural(resource)
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}
