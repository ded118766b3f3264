//! Objects as plain JSON, and who owns which.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result};
use rollweir_api::ObjectMeta;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub fn decode<T: DeserializeOwned>(object: &Value) -> Result<T> {
    T::deserialize(object).with_context(|| format!("cannot read {} {}", object["kind"], object["metadata"]["name"]))
}

/// By kind, namespace and name.
#[derive(Default)]
pub struct Objects(BTreeMap<[String; 3], Value>);

impl Objects {
    pub fn of_kind(&self, kind: &str) -> impl Iterator<Item = &Value> {
        self.0.iter().filter(move |([candidate, ..], _)| candidate == kind).map(|(_, object)| object)
    }

    pub fn named(&self, kind: &str, name: &str) -> Option<&Value> {
        self.of_kind(kind).find(|object| object["metadata"]["name"] == name)
    }

    pub fn at(&self, kind: &str, namespace: &str, name: &str) -> Option<&Value> {
        self.0.get(&[kind, namespace, name].map(str::to_owned))
    }

    /// The namespace and name of each.
    pub fn places(&self, kind: &str) -> impl Iterator<Item = (String, String)> {
        self.of_kind(kind).map(key).map(|[_, namespace, name]| (namespace, name))
    }

    pub fn extend(&mut self, objects: impl IntoIterator<Item = Value>) {
        self.0.extend(Self::from_iter(objects).0);
    }

    pub fn remove(&mut self, object: &Value) {
        self.0.remove(&key(object));
    }

    pub fn remove_kind(&mut self, kind: &str) {
        self.0.retain(|[candidate, ..], _| candidate != kind);
    }
}

impl FromIterator<Value> for Objects {
    fn from_iter<I: IntoIterator<Item = Value>>(objects: I) -> Self {
        Self(objects.into_iter().map(|object| (key(&object), object)).collect())
    }
}

fn key(object: &Value) -> [String; 3] {
    [&object["kind"], &object["metadata"]["namespace"], &object["metadata"]["name"]]
        .map(|part| part.as_str().unwrap_or_default().to_owned())
}

pub struct Family<'a> {
    /// By kind and by the UID of their controller.
    children: HashMap<(&'a str, String), Vec<&'a Value>>,
}

impl<'a> Family<'a> {
    pub fn new(objects: &'a Objects) -> Self {
        let mut children: HashMap<_, Vec<_>> = HashMap::new();
        for kind in ["ReplicaSet", "Pod", "Experiment", "AnalysisRun", "Job"] {
            for object in objects.of_kind(kind) {
                if let Some(owner) = decode::<ObjectMeta>(&object["metadata"]).unwrap_or_default().controller() {
                    children.entry((kind, owner.uid.clone())).or_default().push(object);
                }
            }
        }
        Self { children }
    }

    pub fn owned<T: DeserializeOwned>(&self, kind: &'a str, owner: &ObjectMeta) -> Vec<T> {
        let objects = self.children.get(&(kind, owner.uid.clone())).into_iter().flatten();
        objects.filter_map(|object| decode(object).ok()).collect()
    }
}
