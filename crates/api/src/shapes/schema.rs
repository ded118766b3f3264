//! A shape as a structural OpenAPI schema.

use serde_json::{Map, Value, json};

use super::{Field, Shape, Struct};
use crate::ArgoVersion;

const KEEP_UNKNOWN: &str = "x-kubernetes-preserve-unknown-fields";

pub(crate) fn schema_of(name: &str) -> Value {
    let layout = Struct::named(name);
    let fields = || layout.fields_in(ArgoVersion::Current);
    let mut schema = json!({"type": "object"});
    if fields().next().is_some() {
        schema["properties"] =
            fields().map(|field| (field.name.to_owned(), of_field(field))).collect::<Map<_, _>>().into();
    }
    let required: Vec<&str> = fields().filter(|field| field.always_written).map(|field| field.name).collect();
    if layout.open {
        schema[KEEP_UNKNOWN] = true.into();
    } else if !required.is_empty() {
        schema["required"] = required.into();
    }
    schema
}

fn of_field(field: &Field) -> Value {
    let mut schema = of_shape(&field.shape);
    if let Some(default) = field.default.as_ref().filter(|_| field.default_is_in_crd) {
        schema["default"] = default.clone();
    }
    if !field.merge_keys.is_empty() {
        schema["x-kubernetes-list-type"] = "map".into();
        schema["x-kubernetes-list-map-keys"] = json!(field.merge_keys);
        // The API server wants each key to be required or to have a default.
        let has_no_default = |key: &&&str| schema["items"]["properties"][**key].get("default").is_none();
        let required: Vec<&str> = field.merge_keys.iter().filter(has_no_default).copied().collect();
        if !required.is_empty() {
            schema["items"]["required"] = required.into();
        }
    }
    schema
}

fn of_shape(shape: &Shape) -> Value {
    match shape {
        Shape::String => json!({"type": "string"}),
        Shape::Int => json!({"type": "integer"}),
        Shape::Bool => json!({"type": "boolean"}),
        Shape::IntOrString => json!({"x-kubernetes-int-or-string": true}),
        // `cpu: 0.5` is neither an integer nor a string, and `cpu: null` is hashed, so both must be stored as written.
        Shape::Quantity => json!({KEEP_UNKNOWN: true}),
        Shape::Map(element) if **element == Shape::Quantity => json!({"type": "object", KEEP_UNKNOWN: true}),
        Shape::Map(element) => json!({"type": "object", "additionalProperties": of_shape(element)}),
        Shape::List(element) => json!({"type": "array", "items": of_shape(element)}),
        Shape::Struct(name) => schema_of(name),
    }
}
