//! Runs a [`RouteEditor`] against objects in memory, for a plugin's unit tests.

use std::collections::BTreeMap;

use futures::executor::block_on;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::access::{ApiAccess, Failure, Verb};
use super::editor::RouteEditor;
use super::kind::{Key, Kind};
use super::object::{Object, Packed, Received};
use super::reconciler::RouteReconciler;
pub use super::state::Message;
use super::state::State;
use super::store::Availability;
use crate::v1::string_match::Kind as MatchKind;
use crate::v1::{
    ApplyRequest, ApplyResponse, Backend, Call, HeaderMatch, HeaderRule, ReleaseRequest, ReleaseResponse, RolloutRef,
    StringMatch, Traffic,
};

/// The namespace of Rollouts, and of objects that name none.
pub const NAMESPACE: &str = "shop";

/// A plugin's session, and the API server that it talks to.
pub struct Rehearsal<E: RouteEditor> {
    pub(super) reconciler: RouteReconciler<E, Memory>,
}

impl<E: RouteEditor> Default for Rehearsal<E> {
    fn default() -> Self {
        Self::start(Server::default(), None)
    }
}

impl<E: RouteEditor> Rehearsal<E> {
    pub(super) fn start(server: Server, scope: Option<String>) -> Self {
        let objects = server.objects.clone();
        let rehearsal = Self { reconciler: RouteReconciler::new(Memory(Mutex::new(server)), scope) };
        objects.keys().for_each(|key| rehearsal.deliver(key));
        for kind in E::KINDS.iter().chain(E::CONSULTED_KINDS) {
            rehearsal.reconciler.with(|state| state.end_listing(kind, Availability::Served(kind.versions[0])));
        }
        rehearsal
    }

    /// A new session over the same objects.
    pub fn restart(&mut self) {
        let server = std::mem::take(&mut *self.server());
        *self = Self::start(server, None);
    }

    /// Creates or replaces an object from outside, and delivers the watch event.
    pub fn put(&self, kind: &'static Kind, object: Value) {
        let namespace = object["metadata"]["namespace"].as_str().unwrap_or(NAMESPACE);
        let key = Key::new(kind, namespace, super::json::text(&object["metadata"]["name"]));
        self.server().store(&key, object);
        self.deliver(&key);
    }

    /// The object as the server holds it, or null. `name` may be `namespace/name`.
    pub fn get(&self, kind: &'static Kind, name: &str) -> Value {
        let (namespace, name) = name.split_once('/').unwrap_or((NAMESPACE, name));
        self.server().objects.get(&Key::new(kind, namespace, name)).cloned().unwrap_or_default()
    }

    /// Edits an object from outside, and delivers the watch event.
    pub fn edit(&self, kind: &'static Kind, name: &str, edit: impl FnOnce(&mut Value)) {
        let mut object = self.get(kind, name);
        edit(&mut object);
        self.put(kind, object);
    }

    /// Deletes an object from outside, and delivers the watch event.
    pub fn delete(&self, kind: &'static Kind, name: &str) {
        let key = Key::new(kind, NAMESPACE, name);
        self.server().objects.remove(&key);
        self.deliver(&key);
    }

    pub fn apply(&self, rollout: &str, config: &Value, traffic: &Traffic) -> ApplyResponse {
        block_on(self.reconciler.apply(apply_request(rollout, config, traffic)))
    }

    /// As [`Self::apply`], in a given lane or as a dry run.
    pub fn apply_as(&self, call: Call, rollout: &str, config: &Value, traffic: &Traffic) -> ApplyResponse {
        block_on(self.reconciler.apply(ApplyRequest { call: Some(call), ..apply_request(rollout, config, traffic) }))
    }

    pub fn release(&self, rollout: &str) -> ReleaseResponse {
        block_on(self.reconciler.release(ReleaseRequest { rollout: Some(rollout_ref(rollout)), ..Default::default() }))
    }

    /// From now on each write is stored as `rewrite` leaves it, as by a schema that prunes or a mutating webhook.
    pub fn admit_with(&self, rewrite: fn(&mut Value)) {
        self.server().admission = Some(rewrite);
    }

    /// The requests sent since this was last asked: `get`, `patch`, `create`, `delete`, or `try` for a server's dry run.
    pub fn sent(&self) -> Vec<&'static str> {
        std::mem::take(&mut self.server().requests)
    }

    pub fn end_replay(&self) {
        self.reconciler.with(State::end_replay);
    }

    /// What the controller was told since this was last asked.
    pub fn messages(&self) -> Vec<Message> {
        while self.reconciler.with(|state| !state.untold.is_empty()) {
            self.reconciler.with(State::catch_up);
        }
        std::mem::take(&mut self.server().messages)
    }

    pub(super) fn server(&self) -> parking_lot::MutexGuard<'_, Server> {
        self.reconciler.access.0.lock()
    }

    pub(super) fn deliver(&self, key: &Key) {
        let object = self.server().read(key);
        self.reconciler.with(|state| match object {
            Ok(object) => state.put(key, Packed::new(object)),
            Err(_) => state.remove(key, u64::MAX),
        });
    }
}

pub fn rollout_ref(name: &str) -> RolloutRef {
    RolloutRef { namespace: NAMESPACE.into(), name: name.into(), uid: format!("uid-of-{name}") }
}

pub(super) fn apply_request(rollout: &str, config: &Value, traffic: &Traffic) -> ApplyRequest {
    let (rollout, traffic) = (Some(rollout_ref(rollout)), Some(traffic.clone()));
    ApplyRequest { call: None, rollout, config_json: config.to_string(), traffic, rollout_json: String::new() }
}

/// A backend whose pods' hash is its Service's name with `-hash`, and whose port is 8080.
pub fn backend(service: &str, weight: u32) -> Backend {
    Backend { service: service.into(), pod_template_hash: format!("{service}-hash"), weight, port: 8080 }
}

/// A split of 100 between the Services `stable` and `canary`.
pub fn split(canary_weight: u32) -> Traffic {
    let (stable, canary) = (Some(backend("stable", 100 - canary_weight)), Some(backend("canary", canary_weight)));
    Traffic { stable, canary, total_weight: 100, ..Traffic::default() }
}

pub fn exact(text: &str) -> Option<StringMatch> {
    Some(StringMatch { kind: Some(MatchKind::Exact(text.into())) })
}

pub fn prefix(text: &str) -> Option<StringMatch> {
    Some(StringMatch { kind: Some(MatchKind::Prefix(text.into())) })
}

pub fn header_rule(name: &str, header: &str, value: Option<StringMatch>) -> HeaderRule {
    HeaderRule { name: name.into(), matches: vec![HeaderMatch { name: header.into(), value }] }
}

#[derive(Default)]
pub(super) struct Server {
    pub objects: BTreeMap<Key, Value>,
    /// Their verbs.
    pub requests: Vec<&'static str>,
    /// What becomes of each patch instead of a plain reply.
    pub mishap: Option<fn(&mut Server, &Key) -> Option<Failure>>,
    admission: Option<fn(&mut Value)>,
    messages: Vec<Message>,
    resource_version: u64,
}

impl Server {
    pub fn store(&mut self, key: &Key, mut object: Value) {
        let old = self.objects.get(key).unwrap_or(&Value::Null);
        let generation = old["metadata"]["generation"].as_i64().unwrap_or_default();
        let generation = generation + i64::from(old["spec"] != object["spec"]);
        let uid =
            old["metadata"]["uid"].as_str().map_or_else(|| format!("uid-{}", self.resource_version), String::from);
        self.resource_version += 1;
        let metadata = &mut object["metadata"];
        metadata["namespace"] = json!(key.namespace);
        metadata["uid"] = json!(uid);
        metadata["generation"] = json!(generation);
        metadata["resourceVersion"] = json!(self.resource_version.to_string());
        if let Some(metadata) = metadata.as_object_mut() {
            metadata.retain(|_, field| *field != json!({}));
        }
        self.objects.insert(key.clone(), object);
    }

    fn read(&self, key: &Key) -> Result<Object, Failure> {
        decode(self.objects.get(key).ok_or_else(|| Failure::NotFound("not found".into()))?)
    }

    fn admit(&self, key: &Key, patch: &json_patch::Patch) -> Result<Value, Failure> {
        let resource_version = self.read(key)?.metadata.resource_version;
        let mut object = self.objects[key].clone();
        if json_patch::patch(&mut object, patch).is_err() || object["metadata"]["resourceVersion"] != resource_version {
            return Err(Failure::Conflict("the object has been modified".into()));
        }
        self.admission.inspect(|rewrite| rewrite(&mut object));
        Ok(object)
    }

    fn patch(&mut self, key: &Key, patch: &json_patch::Patch) -> Result<Object, Failure> {
        self.store(key, self.admit(key, patch)?);
        self.mishap.and_then(|mishap| mishap(self, key)).map_or_else(|| self.read(key), Err)
    }

    fn create(&mut self, key: &Key, manifest: &Value) -> Result<Object, Failure> {
        if self.objects.contains_key(key) {
            return Err(Failure::Conflict("already exists".into()));
        }
        let mut object = manifest.clone();
        self.admission.inspect(|rewrite| rewrite(&mut object));
        self.store(key, object);
        self.mishap.and_then(|mishap| mishap(self, key)).map_or_else(|| self.read(key), Err)
    }

    fn delete(&mut self, key: &Key, uid: &str) -> Result<Object, Failure> {
        if self.read(key)?.metadata.uid != uid {
            return Err(Failure::Conflict("it has another UID".into()));
        }
        let mut object = self.objects[key].clone();
        if object["metadata"]["finalizers"].is_null() {
            self.objects.remove(key);
            return Ok(Object::default());
        }
        object["metadata"]["deletionTimestamp"] = json!("2026-01-01T00:00:00Z");
        self.store(key, object);
        self.read(key)
    }
}

fn decode(object: &Value) -> Result<Object, Failure> {
    let received = serde_json::from_str::<Received>(&object.to_string());
    received.map(Object::from).map_err(|error| Failure::Refused(error.to_string()))
}

pub(super) struct Memory(Mutex<Server>);

impl ApiAccess for Memory {
    type Permit = ();

    async fn reserve(&self) {}

    async fn request(&self, (): (), key: &Key, _: &str, verb: Verb<'_>) -> Result<Object, Failure> {
        let mut server = self.0.lock();
        let (name, reply) = match verb {
            Verb::Get => ("get", server.read(key)),
            Verb::Patch(patch) => ("patch", server.patch(key, patch)),
            Verb::Create(manifest) => ("create", server.create(key, manifest)),
            Verb::Delete(uid) => ("delete", server.delete(key, uid)),
            Verb::Try(patch) => ("try", server.admit(key, patch).and_then(|object| decode(&object))),
        };
        server.requests.push(name);
        reply
    }

    fn tell(&self, message: Message) {
        self.0.lock().messages.push(message);
    }
}
