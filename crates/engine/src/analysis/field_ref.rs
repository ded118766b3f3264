//! Reads the field of a Rollout that an argument's `fieldRef` names.

use std::cell::{Cell, OnceCell};

use rollweir_api::{ObjectMeta, Rollout, StringMap};
use serde_json::{Value, json};

use super::placeholders::MAX_FILLED_BYTES;

/// However many arguments ask, the Rollout is turned into JSON once, and what they get has a bound.
pub(super) struct Fields<'a> {
    rollout: &'a Rollout,
    whole: OnceCell<Value>,
    given_bytes: Cell<usize>,
}

impl<'a> Fields<'a> {
    pub fn of(rollout: &'a Rollout) -> Self {
        Self { rollout, whole: OnceCell::new(), given_bytes: Cell::new(0) }
    }

    pub fn get(&self, path: &str) -> Result<String, String> {
        if self.given_bytes.get() > MAX_FILLED_BYTES {
            return Err(format!("the fields add up to more than the limit of {} MiB", MAX_FILLED_BYTES >> 20));
        }
        let value = match path.starts_with("metadata") {
            true => {
                metadata_field(&self.rollout.metadata, path).ok_or_else(|| format!("unsupported fieldPath: {path}"))
            }
            false => other_field(self.whole.get_or_init(|| json!(self.rollout)), path),
        };
        value.inspect(|value| self.given_bytes.set(self.given_bytes.get() + value.len()))
    }
}

fn other_field(whole: &Value, path: &str) -> Result<String, String> {
    let mut parts = path.split(['.', '[', ']']).filter(|part| !part.is_empty());
    let found = parts.try_fold(whole, |value, part| match value {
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
        ("metadata.namespace", None) => Some(metadata.namespace.to_string()),
        ("metadata.uid", None) => Some(metadata.uid.clone()),
        _ => None,
    }
}
