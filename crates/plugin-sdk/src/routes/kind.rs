//! The kinds of object that a plugin edits, and the address of one object.

use std::fmt;

use kube::core::{ApiResource, GroupVersionKind};

use crate::v1::ObjectRef;

/// A resource of the API server.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Kind {
    pub name: &'static str,
    pub plural: &'static str,
    pub group: &'static str,
    /// The versions that the plugin understands, the preferred one first. One in another group is `group/version`.
    pub versions: &'static [&'static str],
}

impl Kind {
    pub(super) fn resource(&self, version: &str) -> ApiResource {
        let (group, version) = version.split_once('/').unwrap_or((self.group, version));
        ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(group, version, self.name), self.plural)
    }

    /// The name of the CustomResourceDefinition that would serve this version.
    pub(super) fn definition(&self, version: &str) -> String {
        format!("{}.{}", self.plural, self.resource(version).group)
    }
}

/// Where one object is. It prints as `HTTPRoute shop/checkout`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub kind: &'static Kind,
    pub namespace: Box<str>,
    pub name: Box<str>,
}

impl Key {
    pub fn new(kind: &'static Kind, namespace: &str, name: &str) -> Self {
        Self { kind, namespace: namespace.into(), name: name.into() }
    }

    /// Sorts before every object of the kind in the namespace, and stands for them all.
    pub(super) fn of_namespace(kind: &'static Kind, namespace: &str) -> Self {
        Self::new(kind, namespace, "")
    }

    pub(super) fn to_ref(&self) -> ObjectRef {
        ObjectRef { kind: self.kind.name.into(), namespace: self.namespace.to_string(), name: self.name.to_string() }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}/{}", self.kind.name, self.namespace, self.name)
    }
}
