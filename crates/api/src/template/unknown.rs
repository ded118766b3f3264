//! The fields of a pod template that our tables lack: newer than this program, or a mistake that Kubernetes drops.

use serde_json::Value;

use crate::shapes::{Shape, Struct};

/// Removes those that `is_kept` refuses, given the Go struct's name and the field's, and lists them as `Struct.field`.
pub(super) fn remove(
    value: &mut Value,
    shape: &Shape,
    is_kept: &dyn Fn(&str, &str) -> bool,
    removed: &mut Vec<String>,
) {
    match (shape, value) {
        (Shape::Struct(name), Value::Object(entries)) => entries.retain(|key, entry| {
            match Struct::named(name).fields.iter().find(|field| field.name == key) {
                Some(field) => remove(entry, &field.shape, is_kept, removed),
                None if is_kept(name, key) => {}
                None => {
                    removed.push(format!("{name}.{key}"));
                    return false;
                }
            }
            true
        }),
        (Shape::List(element), Value::Array(items)) => {
            items.iter_mut().for_each(|item| remove(item, element, is_kept, removed));
        }
        _ => {}
    }
}
