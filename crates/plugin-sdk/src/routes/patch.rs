//! The smallest JSON Patch between two states of an object, guarded against writes that came in between.

use std::collections::BTreeMap;

use json_patch::Patch;
use serde_json::{Value, json};

use super::object::Object;

/// The guard is the generation where that is enough, because a gateway's status write moves the resourceVersion and
/// changes nothing that we decided on. A failed `test` is answered with 422, a stale resourceVersion with 409.
pub(super) fn between(before: &Object, after: &Object) -> Patch {
    let (old, new) = (&before.metadata, &after.metadata);
    // JSON Patch cannot test that a key is still absent.
    let adds_key = has_new_key(&old.labels, &new.labels) || has_new_key(&old.annotations, &new.annotations);
    let mut operations = if adds_key || old.generation == 0 {
        vec![operation("replace", "/metadata/resourceVersion", json!(old.resource_version))]
    } else {
        vec![
            operation("test", "/metadata/uid", json!(old.uid)),
            operation("test", "/metadata/generation", json!(old.generation)),
        ]
    };
    operations.extend(map_operations("/metadata/labels", &old.labels, &new.labels));
    operations.extend(map_operations("/metadata/annotations", &old.annotations, &new.annotations));
    let mut patch: Patch = serde_json::from_value(Value::Array(operations)).expect("the operations are well formed");
    patch.0.extend(json_patch::diff(&json!({"spec": before.spec}), &json!({"spec": after.spec})).0);
    patch
}

fn has_new_key(old: &BTreeMap<String, String>, new: &BTreeMap<String, String>) -> bool {
    new.keys().any(|key| !old.contains_key(key))
}

/// Key by key, so that others' keys are safe.
fn map_operations(path: &str, old: &BTreeMap<String, String>, new: &BTreeMap<String, String>) -> Vec<Value> {
    if old.is_empty() && !new.is_empty() {
        return vec![operation("add", path, json!(new))];
    }
    let path_of = |key: &str| format!("{path}/{}", key.replace('~', "~0").replace('/', "~1"));
    let mut operations = Vec::new();
    for (key, value) in old.iter().filter(|(key, value)| new.get(*key) != Some(value)) {
        operations.push(operation("test", &path_of(key), json!(value)));
        operations.push(json!({"op": "remove", "path": path_of(key)}));
    }
    for (key, value) in new.iter().filter(|(key, value)| old.get(*key) != Some(value)) {
        operations.push(operation("add", &path_of(key), json!(value)));
    }
    operations
}

fn operation(op: &str, path: &str, value: Value) -> Value {
    json!({"op": op, "path": path, "value": value})
}
