//! Decoding that names each field it cannot read, by its path.

use serde::de::DeserializeOwned;
use serde_ignored::Path;
use serde_json::Value;

use crate::SpecError;

/// Decodes the value found at `root` (such as `spec`), with an error for each unknown field. A field of the wrong type
/// is an error too, and then there is no result.
pub fn decode_strictly<T: DeserializeOwned>(root: &str, mut value: Value) -> (Option<T>, Vec<SpecError>) {
    decode(root, &mut value)
}

/// Like [`decode_strictly`], but leaves out the fields of the wrong type and keeps the rest, unless they are many.
pub(crate) fn decode_what_can_be<T: DeserializeOwned + Default>(root: &str, mut value: Value) -> (T, Vec<SpecError>) {
    const MOST_LEFT_OUT: usize = 8;
    let mut left_out = Vec::new();
    while left_out.len() < MOST_LEFT_OUT {
        let (decoded, errors) = decode(root, &mut value);
        if let Some(decoded) = decoded {
            left_out.extend(errors);
            return (decoded, left_out);
        }
        let Some(error) = errors.into_iter().next() else { break };
        let pointer = pointer_to(&error.path[root.len()..]);
        left_out.push(error);
        if value.pointer_mut(&pointer).map(Value::take).is_none() {
            break;
        }
    }
    (T::default(), left_out)
}

/// The JSON pointer for a path such as `.steps[0].pause`.
pub(crate) fn pointer_to(path: &str) -> String {
    path.replace(['.', '['], "/").replace(']', "")
}

fn decode<T: DeserializeOwned>(root: &str, value: &mut Value) -> (Option<T>, Vec<SpecError>) {
    drop_nulls(value);
    if value.is_null() {
        *value = Value::Object(Default::default());
    }
    let mut errors = Vec::new();
    let mut note_unknown = |path: Path<'_>| errors.push(SpecError::new(render(root, &path), "unknown field"));
    match serde_path_to_error::deserialize(serde_ignored::Deserializer::new(&*value, &mut note_unknown)) {
        Ok(decoded) => (Some(decoded), errors),
        Err(error) => {
            let inner = error.path().to_string();
            let path = if inner == "." { root.to_owned() } else { format!("{root}.{inner}") };
            errors.insert(0, SpecError::new(path, error.inner().to_string()));
            (None, errors)
        }
    }
}

/// To the API server, a null field is an absent one. What it stores as opaque JSON keeps its nulls.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            let typed = fields
                .iter_mut()
                .filter(|(key, _)| !matches!(key.as_str(), "config" | "plugins" | "jsonBody" | "template"));
            typed.for_each(|(_, field)| drop_nulls(field));
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

fn render(root: &str, path: &Path<'_>) -> String {
    match path {
        Path::Root => root.to_owned(),
        Path::Seq { parent, index } => format!("{}[{index}]", render(root, parent)),
        Path::Map { parent, key } => format!("{}.{key}", render(root, parent)),
        Path::Some { parent } | Path::NewtypeStruct { parent } | Path::NewtypeVariant { parent } => {
            render(root, parent)
        }
    }
}
