//! Checks an object against a structural schema, as `kubectl apply` has the API server do.

use rollweir_api::SpecError;
use serde_json::{Map, Value, json};

use super::problem::{Problem, Severity};
use crate::manifest::is_spelt_like;

pub(super) fn check(object: &Value, schema: &Value) -> Vec<Problem> {
    let mut walk = Walk::default();
    walk.value(object, schema, "");
    // A CRD says nothing of metadata, which the API server checks by itself.
    let (text, texts) =
        (json!({"type": "string"}), json!({"type": "object", "additionalProperties": {"type": "string"}}));
    for (field, schema) in [("name", &text), ("namespace", &text), ("labels", &texts), ("annotations", &texts)] {
        walk.value(&object["metadata"][field], schema, &format!("metadata.{field}"));
    }
    walk.problems
}

#[derive(Default)]
struct Walk {
    problems: Vec<Problem>,
}

impl Walk {
    fn report(&mut self, severity: Severity, path: &str, detail: String) {
        self.problems.push((severity, SpecError::new(path, detail)));
    }

    fn value(&mut self, value: &Value, schema: &Value, path: &str) {
        if let Some(expected) = unmet_type(value, schema) {
            return self.report(Severity::Error, path, format!("must be {expected}, not {}", describe(value, schema)));
        }
        match value {
            Value::Object(entries) => self.object(entries, schema, path),
            Value::Array(items) => self.list(items, schema, path),
            _ => {}
        }
    }

    fn list(&mut self, items: &[Value], schema: &Value, path: &str) {
        for (index, item) in items.iter().enumerate() {
            let path = format!("{path}[{index}]");
            if item.is_null() && schema["items"]["type"].is_string() {
                self.report(Severity::Error, &path, "is empty".to_owned());
            }
            self.value(item, &schema["items"], &path);
        }
    }

    fn object(&mut self, entries: &Map<String, Value>, schema: &Value, path: &str) {
        let path_to = |key: &str| if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") };
        for required in schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            if entries.get(required).is_none_or(Value::is_null) {
                self.report(Severity::Error, &path_to(required), "is required".to_owned());
            }
        }
        for (key, entry) in entries {
            match (schema["properties"].get(key), schema["properties"].as_object()) {
                (Some(property), _) => self.value(entry, property, &path_to(key)),
                (None, None) => self.value(entry, &schema["additionalProperties"], &path_to(key)),
                (None, Some(known)) => self.unknown(key, known, schema, &path_to(key)),
            }
        }
    }

    fn unknown(&mut self, key: &str, known: &Map<String, Value>, schema: &Value, path: &str) {
        let nearest =
            known.keys().filter(|name| is_spelt_like(key, name)).min_by_key(|name| strsim::levenshtein(key, name));
        let hint = nearest.map(|name| format!("; did you mean {name}?")).unwrap_or_default();
        if schema["x-kubernetes-preserve-unknown-fields"] != true {
            self.report(Severity::Error, path, format!("unknown field{hint}"));
        } else if path.contains("template.spec.") {
            self.report(Severity::Warning, path, format!("unknown field, unless it is newer than this program{hint}"));
        }
    }
}

/// A null is pruned, so it meets any type.
fn unmet_type(value: &Value, schema: &Value) -> Option<&'static str> {
    let (is_met, expected) = match schema["type"].as_str() {
        _ if schema["x-kubernetes-int-or-string"] == true => {
            (value.is_i64() || value.is_string(), "a whole number or text")
        }
        Some("object") => (value.is_object(), "a mapping"),
        Some("array") => (value.is_array(), "a list"),
        Some("string") => (value.is_string(), "text"),
        Some("integer") => (value.is_i64(), "a whole number"),
        Some("boolean") => (value.is_boolean(), "true or false"),
        _ => return None,
    };
    (!is_met && !value.is_null()).then_some(expected)
}

fn describe(value: &Value, schema: &Value) -> String {
    let is_fine_unquoted =
        |text: &str| serde_json::from_str(text).is_ok_and(|bare: Value| unmet_type(&bare, schema).is_none());
    match value {
        Value::Object(_) => "a mapping".to_owned(),
        Value::Array(_) => "a list".to_owned(),
        Value::String(text) if is_fine_unquoted(text) => format!("the text {value}; remove the quotes"),
        Value::String(text) => format!("the text \"{text:.60}\""),
        _ if schema["type"] == "string" => format!("{value}; put it in quotes"),
        _ => value.to_string(),
    }
}
