//! Lenient access to raw JSON: what is absent or of another type reads as empty.

use serde_json::Value;

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn whole_number(value: &Value) -> Option<u32> {
    value.as_u64().and_then(|number| u32::try_from(number).ok())
}

/// Unlike indexing, this adds nothing to the parent when the list is absent.
pub fn list_mut<'a>(parent: &'a mut Value, key: &str) -> Option<&'a mut Vec<Value>> {
    parent.get_mut(key)?.as_array_mut()
}

pub fn items_mut<'a>(parent: &'a mut Value, key: &str) -> &'a mut [Value] {
    list_mut(parent, key).map_or(&mut [], Vec::as_mut_slice)
}

pub fn remove(parent: &mut Value, key: &str) -> Option<Value> {
    parent.as_object_mut()?.remove(key)
}
