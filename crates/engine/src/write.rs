//! The writes and events that Rollouts, runs and Experiments have in common.

use rollweir_api::analysis::CUT_SHORT_ANNOTATION;
use rollweir_api::{ObjectMeta, OwnerReference, merge_patch, names};
use serde::Serialize;
use serde_json::{Value, json};

use crate::plan::{Action, Effect, Event, EventLevel, Kind, Lane, Verb, Write};

/// Terminates an AnalysisRun or an Experiment, and marks it so that its result opens no gate.
pub fn cut_short(kind: Kind, metadata: &ObjectMeta) -> Write {
    let patch = json!({
        "metadata": {"uid": metadata.uid, "annotations": {CUT_SHORT_ANNOTATION: "true"}},
        "spec": {"terminate": true},
    });
    write(kind, metadata, Verb::Patch(patch))
}

pub(crate) fn create(kind: Kind, metadata: ObjectMeta, spec: impl Serialize) -> Write {
    let api_version = match kind {
        Kind::Job => "batch/v1",
        Kind::ReplicaSet | Kind::Deployment => "apps/v1",
        Kind::Service | Kind::Pod => "v1",
        Kind::Rollout | Kind::AnalysisRun | Kind::Experiment => names::API_VERSION,
    };
    let body = json!({"apiVersion": api_version, "kind": format!("{kind:?}"), "metadata": metadata, "spec": spec});
    write(kind, &metadata, Verb::Create(body))
}

/// The metadata of a new object that `owner` controls.
pub(crate) fn owned_by(kind: &str, owner: &ObjectMeta, name: &str) -> ObjectMeta {
    ObjectMeta {
        name: name.to_owned(),
        namespace: owner.namespace.clone(),
        owner_references: [OwnerReference::controlled_by(kind, owner)].into(),
        ..ObjectMeta::default()
    }
}

pub(crate) fn delete(kind: Kind, metadata: &ObjectMeta) -> Write {
    write(kind, metadata, Verb::Delete { uid: metadata.uid.clone() })
}

/// A merge patch that fails if the object has changed since we read it.
pub(crate) fn patch(kind: Kind, metadata: &ObjectMeta, mut patch: Value) -> Write {
    patch["metadata"]["resourceVersion"] = metadata.resource_version.as_str().into();
    write(kind, metadata, Verb::Patch(patch))
}

/// These kinds have no status subresource.
pub(crate) fn patch_status<S: Serialize>(kind: Kind, metadata: &ObjectMeta, saved: &S, next: &S) -> Write {
    let next = json!(next);
    let mut changes = merge_patch::between(&json!(saved), &next);
    // A status that does not exist yet reads as Pending.
    changes["phase"] = next["phase"].clone();
    patch(kind, metadata, json!({"status": changes}))
}

fn write(kind: Kind, metadata: &ObjectMeta, verb: Verb) -> Write {
    Write { kind, namespace: metadata.namespace.to_string(), name: metadata.name.clone(), verb }
}

pub(crate) fn action(lane: Lane, write: Write) -> Action {
    Action { lane, effect: Effect::Write(write), events: Vec::new() }
}

pub(crate) fn event(level: EventLevel, reason: impl Into<String>, message: impl Into<String>) -> Event {
    Event { level, reason: reason.into(), message: message.into() }
}
