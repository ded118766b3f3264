//! Brings a Rollout's template and the API server's copy of it, in a ReplicaSet, to one form.

use serde_json::{Map, Value, json};

use super::quantity;
use crate::shapes::{POD_TEMPLATE, Shape, Struct};
use crate::{ArgoVersion, names};

/// The spec with Kubernetes' defaults, and without the anti-affinity term that a controller adds.
pub(super) fn normalise(mut template: Value) -> Value {
    remove(&mut template, "", "metadata");
    remove_injected_anti_affinity(&mut template);
    apply_defaults(&mut template, &POD_TEMPLATE);
    template
}

pub(super) fn remove(template: &mut Value, pointer: &str, key: &str) {
    if let Some(Value::Object(entries)) = template.pointer_mut(pointer) {
        entries.remove(key);
    }
}

pub(super) fn remove_injected_anti_affinity(template: &mut Value) {
    const ANTI_AFFINITY: &str = "/spec/affinity/podAntiAffinity";
    for (list, term) in [
        ("requiredDuringSchedulingIgnoredDuringExecution", ""),
        ("preferredDuringSchedulingIgnoredDuringExecution", "/podAffinityTerm"),
    ] {
        if let Some(Value::Array(terms)) = template.pointer_mut(&format!("{ANTI_AFFINITY}/{list}")) {
            terms.retain(|entry| !entry.pointer(term).is_some_and(is_injected_anti_affinity));
        }
        remove_if_empty(template, ANTI_AFFINITY, list);
    }
    remove_if_empty(template, "/spec/affinity", "podAntiAffinity");
    remove_if_empty(template, "/spec", "affinity");
}

/// Whether a pod affinity term has the shape of the one that `antiAffinity` adds.
pub fn is_injected_anti_affinity(term: &Value) -> bool {
    let expressions = term["labelSelector"]["matchExpressions"].as_array().map_or(&[][..], Vec::as_slice);
    term["topologyKey"] == names::HOSTNAME_TOPOLOGY
        && matches!(expressions, [only] if only["key"] == names::HASH_LABEL && only["operator"] == "In")
}

fn remove_if_empty(template: &mut Value, pointer: &str, key: &str) {
    let child = template.pointer(pointer).and_then(|parent| parent.get(key));
    if child.is_some_and(|child| [json!({}), json!([]), Value::Null].contains(child)) {
        remove(template, pointer, key);
    }
}

fn apply_defaults(value: &mut Value, shape: &Shape) {
    match (shape, value) {
        (Shape::Struct(name), Value::Object(entries)) => default_fields(entries, name),
        (Shape::List(element), Value::Array(items)) => items.iter_mut().for_each(|item| apply_defaults(item, element)),
        (Shape::Map(element), Value::Object(entries)) => {
            entries.values_mut().for_each(|entry| apply_defaults(entry, element));
        }
        (Shape::Quantity, value) => *value = quantity::comparable(value).into(),
        _ => {}
    }
}

fn default_fields(entries: &mut Map<String, Value>, name: &str) {
    for field in Struct::named(name).fields_in(ArgoVersion::Current) {
        let given = entries.remove(field.name).filter(|value| !field.is_unset(value));
        if let Some(mut value) = given.or_else(|| field.default.clone()) {
            apply_defaults(&mut value, &field.shape);
            entries.insert(field.name.to_owned(), value);
        }
    }
    // These defaults depend on other fields.
    match name {
        "PodSpec" => {
            if let Some(deprecated) = entries.remove("serviceAccount") {
                entries.entry("serviceAccountName").or_insert(deprecated);
            }
        }
        "Container" => default_pull_policy(entries, "image", "imagePullPolicy"),
        "ImageVolumeSource" => default_pull_policy(entries, "reference", "pullPolicy"),
        "Volume" if entries.keys().all(|key| key == "name") => entries.extend([("emptyDir".to_owned(), json!({}))]),
        _ => {}
    }
}

fn default_pull_policy(entries: &mut Map<String, Value>, image_key: &str, policy_key: &str) {
    let image = entries.get(image_key).and_then(Value::as_str).unwrap_or_default();
    let policy = if is_latest(image) { "Always" } else { "IfNotPresent" };
    entries.entry(policy_key).or_insert(policy.into());
}

/// An image with neither a tag nor a digest is `latest`, unless its name does not parse, as with capital letters.
fn is_latest(image: &str) -> bool {
    let (name, digest) = image.split_once('@').unwrap_or((image, ""));
    let last_part = name.rsplit('/').next().unwrap_or(name);
    let (repository, tag) = last_part.split_once(':').unwrap_or((last_part, ""));
    let parses = !repository.is_empty() && !repository.contains(|letter: char| letter.is_ascii_uppercase());
    parses && (tag == "latest" || (tag.is_empty() && digest.is_empty()))
}
