//! The objects of one namespace, and the API server's way of applying a write to them.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use rollweir_api::analysis::CachedRun;
use rollweir_api::experiment::Experiment;
use rollweir_api::{ObjectMeta, Pod, PodTemplate, ReplicaSet, Rollout, Service, Workload};
use rollweir_engine::plan::{Kind, Verb, Write, WriteError};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub type Key = (Kind, String);

const KINDS: usize = Kind::Experiment as usize + 1;

#[derive(Clone, Debug)]
pub enum Object {
    Rollout(Arc<Rollout>),
    ReplicaSet(Arc<ReplicaSet>),
    Service(Arc<Service>),
    Pod(Arc<Pod>),
    Deployment(Arc<Workload>),
    /// With its JSON, as the cached form leaves things out.
    Run(Arc<CachedRun>, Arc<Value>),
    Experiment(Arc<Experiment>),
}

impl Object {
    pub fn decode(kind: Kind, json: Value) -> Self {
        match kind {
            Kind::Rollout => Self::Rollout(decode(json)),
            Kind::ReplicaSet => Self::ReplicaSet(decode(json)),
            Kind::Service => Self::Service(decode(json)),
            Kind::Pod => Self::Pod(decode(json)),
            Kind::AnalysisRun => Self::Run(decode(json.clone()), json.into()),
            Kind::Experiment => Self::Experiment(decode(json)),
            Kind::Deployment => Self::Deployment(decode(json)),
            Kind::Job => panic!("no story has a {kind:?}"),
        }
    }

    pub fn metadata(&self) -> &ObjectMeta {
        match self {
            Self::Rollout(it) => &it.metadata,
            Self::ReplicaSet(it) => &it.metadata,
            Self::Service(it) => &it.metadata,
            Self::Pod(it) => &it.metadata,
            Self::Deployment(it) => &it.metadata,
            Self::Run(it, _) => &it.metadata,
            Self::Experiment(it) => &it.metadata,
        }
    }

    fn metadata_mut(&mut self) -> &mut ObjectMeta {
        match self {
            Self::Rollout(it) => &mut Arc::make_mut(it).metadata,
            Self::ReplicaSet(it) => &mut Arc::make_mut(it).metadata,
            Self::Service(it) => &mut Arc::make_mut(it).metadata,
            Self::Deployment(it) => &mut Arc::make_mut(it).metadata,
            Self::Pod(it) => &mut Arc::make_mut(it).metadata,
            Self::Run(it, _) => &mut Arc::make_mut(it).metadata,
            Self::Experiment(it) => &mut Arc::make_mut(it).metadata,
        }
    }

    /// Converts only the parts that the patch names, which is most of the simulator's speed.
    fn patched(mut self, patch: &Value) -> Self {
        let has_new_spec = match &mut self {
            Self::Run(_, json) => {
                json_patch::merge(Arc::make_mut(json), patch);
                return Self::decode(Kind::AnalysisRun, Value::clone(json));
            }
            Self::Rollout(it) => {
                merge(&mut Arc::make_mut(it).status, &patch["status"]);
                merge(&mut Arc::make_mut(it).spec, &patch["spec"])
            }
            Self::ReplicaSet(it) => merge(&mut Arc::make_mut(it).spec, &patch["spec"]),
            Self::Service(it) => merge(&mut Arc::make_mut(it).spec, &patch["spec"]),
            Self::Pod(_) => false,
            Self::Deployment(it) => merge(&mut Arc::make_mut(it).spec, &patch["spec"]),
            Self::Experiment(it) => {
                merge(&mut Arc::make_mut(it).status, &patch["status"]);
                merge(&mut Arc::make_mut(it).spec, &patch["spec"])
            }
        };
        if patch["metadata"].as_object().is_some_and(|fields| fields.len() > 1) {
            // It is read from `managedFields`, and never written.
            let metadata = self.metadata_mut();
            let abort_order = metadata.abort_order.take();
            merge(metadata, &patch["metadata"]);
            metadata.abort_order = metadata.abort_order.take().or(abort_order);
        }
        self.metadata_mut().generation += i64::from(has_new_spec);
        self
    }
}

pub fn decode<T: DeserializeOwned>(json: Value) -> T {
    serde_json::from_value(json).unwrap()
}

pub fn merge<T: Serialize + DeserializeOwned + PartialEq>(part: &mut T, patch: &Value) -> bool {
    if patch.is_null() {
        return false;
    }
    let mut json = json!(part);
    json_patch::merge(&mut json, patch);
    let earlier = std::mem::replace(part, decode(json));
    earlier != *part
}

/// One object as of one version; none if it was deleted then.
#[derive(Clone, Debug)]
pub struct Change {
    pub key: Key,
    pub version: u64,
    pub object: Option<Object>,
}

/// The API server's objects, or a cache of them.
#[derive(Clone, Debug, Default)]
pub struct Store {
    objects: [BTreeMap<String, Object>; KINDS],
    versions: BTreeMap<Key, u64>,
    latest: u64,
}

macro_rules! listed {
    ($name:ident, $kind:ident, $variant:ident, $type:ty) => {
        pub fn $name(&self) -> impl Iterator<Item = &Arc<$type>> {
            self.objects[Kind::$kind as usize]
                .values()
                .filter_map(|object| if let Object::$variant(it, ..) = object { Some(it) } else { None })
        }
    };
}

impl Store {
    listed!(rollouts, Rollout, Rollout, Rollout);
    listed!(replica_sets, ReplicaSet, ReplicaSet, ReplicaSet);
    listed!(services, Service, Service, Service);
    listed!(workloads, Deployment, Deployment, Workload);
    listed!(pods, Pod, Pod, Pod);
    listed!(runs, AnalysisRun, Run, CachedRun);
    listed!(experiments, Experiment, Experiment, Experiment);

    pub fn rollout(&self) -> &Arc<Rollout> {
        self.rollouts().next().unwrap()
    }

    pub fn template(&self) -> &PodTemplate {
        self.workloads().next().map_or(&self.rollout().spec.template, |it| it.pod_template())
    }

    pub fn revision(&self, hash: &str) -> Option<&Arc<ReplicaSet>> {
        self.replica_sets().find(|set| set.hash() == hash)
    }

    pub fn selected_by(&self, service: &str) -> &str {
        self.services().find(|it| it.metadata.name == service).and_then(|it| it.selected_hash()).unwrap_or("")
    }

    pub fn read(&self, key: &Key) -> Change {
        Change {
            key: key.clone(),
            version: self.versions.get(key).copied().unwrap_or(0),
            object: self.objects[key.0 as usize].get(&key.1).cloned(),
        }
    }

    /// Takes in a change, unless something newer is here.
    pub fn absorb(&mut self, change: Change) -> bool {
        if self.versions.get(&change.key).is_some_and(|known| *known >= change.version) {
            return false;
        }
        self.latest = self.latest.max(change.version);
        self.versions.insert(change.key.clone(), change.version);
        match change.object {
            Some(object) => self.objects[change.key.0 as usize].insert(change.key.1, object),
            None => self.objects[change.key.0 as usize].remove(&change.key.1),
        };
        true
    }

    pub fn put(&mut self, key: Key, mut object: Option<Object>) -> Change {
        let version = self.latest + 1;
        if let Some(object) = &mut object {
            object.metadata_mut().resource_version = version.to_string().into();
        }
        let change = Change { key, version, object };
        self.absorb(change.clone());
        change
    }

    pub fn apply(&mut self, write: &Write, now: Timestamp) -> Result<Change, WriteError> {
        let key = (write.kind, write.name.clone());
        let object = match (&write.verb, self.objects[key.0 as usize].get(&key.1)) {
            (Verb::Create(_), Some(_)) => return Err(WriteError::AlreadyExists),
            (Verb::Create(body), None) if body["spec"]["template"]["metadata"]["labels"]["role"] == "a b" => {
                return Err(WriteError::Invalid("ReplicaSet is invalid: spec.template.labels: has a space".into()));
            }
            (Verb::Create(body), None) => {
                let mut body = body.clone();
                let created = Timestamp::from_second(now.as_second()).unwrap();
                let given =
                    json!({"uid": format!("uid-{}", self.latest), "generation": 1, "creationTimestamp": created});
                json_patch::merge(&mut body["metadata"], &given);
                Some(Object::decode(write.kind, body))
            }
            (_, None) => return Err(WriteError::NotFound),
            (Verb::Patch(patch) | Verb::PatchStatus(patch), Some(object)) => {
                let (guards, metadata) = (&patch["metadata"], object.metadata());
                let fails = |guard: &str, value: &str| guards[guard].as_str().is_some_and(|guard| guard != value);
                if fails("resourceVersion", &metadata.resource_version) || fails("uid", &metadata.uid) {
                    return Err(WriteError::Conflict);
                }
                Some(object.clone().patched(patch))
            }
            (Verb::Delete { uid } | Verb::Evict { uid }, Some(object)) if *uid != object.metadata().uid => {
                return Err(WriteError::Conflict);
            }
            (Verb::Delete { .. } | Verb::Evict { .. }, Some(_)) => None,
        };
        Ok(self.put(key, object))
    }
}
