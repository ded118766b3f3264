//! Reads the field of a Rollout that an argument's `fieldRef` names.

use rollweir_api::{ObjectMeta, Rollout, StringMap};
use serde_json::{Value, json};

pub(super) fn field_of(rollout: &Rollout, path: &str) -> Result<String, String> {
    if path.starts_with("metadata") {
        return metadata_field(&rollout.metadata, path).ok_or_else(|| format!("unsupported fieldPath: {path}"));
    }
    let whole = json!(rollout);
    let mut parts = path.split(['.', '[', ']']).filter(|part| !part.is_empty());
    let found = parts.try_fold(&whole, |value, part| match value {
        Value::Array(items) => items.get(part.parse::<usize>().ok()?),
        other => other.get(part),
    });
    match found {
        None | Some(Value::Null) => Err(format!("the Rollout has no field {path}")),
        Some(Value::Array(_) | Value::Object(_)) => Err(format!("{path} is not a single value")),
        Some(Value::String(text)) => Ok(text.clone()),
        Some(scalar) => Ok(scalar.to_string()),
    }
}

/// The syntax of the downward API, in which an absent label or annotation is empty.
fn metadata_field(metadata: &ObjectMeta, path: &str) -> Option<String> {
    let subscripted = path.strip_suffix("']").and_then(|path| path.split_once("['"));
    let (field, key) = subscripted.map_or((path, None), |(field, key)| (field, Some(key)));
    let of_map = |map: &StringMap| match key {
        Some(key) => map.get(key).unwrap_or_default().to_owned(),
        None => map.iter().map(|(key, value)| format!("{key}={value:?}")).collect::<Vec<_>>().join("\n"),
    };
    match (field, key) {
        ("metadata.labels", _) => Some(of_map(&metadata.labels)),
        ("metadata.annotations", _) => Some(of_map(&metadata.annotations)),
        ("metadata.name", None) => Some(metadata.name.clone()),
        ("metadata.namespace", None) => Some(metadata.namespace.clone()),
        ("metadata.uid", None) => Some(metadata.uid.clone()),
        _ => None,
    }
}
