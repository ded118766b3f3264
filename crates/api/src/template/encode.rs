//! Writes a pod template as Go would after decoding it into Kubernetes' structs.

use serde_json::{Map, Value};

use super::quantity;
use crate::shapes::{Field, POD_TEMPLATE, Shape, Struct};
use crate::{ArgoVersion, go_json};

pub(super) struct Encoded {
    pub json: Vec<u8>,
    /// False if a field was left out because it is newer than the version.
    pub is_complete: bool,
    pub has_unknown_fields: bool,
    version: ArgoVersion,
}

pub(super) fn encode(template: &Value, version: ArgoVersion) -> Encoded {
    let mut encoded = Encoded { json: Vec::new(), is_complete: true, has_unknown_fields: false, version };
    encoded.value(template, &POD_TEMPLATE);
    encoded
}

impl Encoded {
    /// An absent value is written as its type's zero, and one of the wrong type as it stands.
    fn value(&mut self, value: &Value, shape: &Shape) {
        match (shape, value) {
            (Shape::Struct(name), Value::Object(entries)) => self.structure(entries, Struct::named(name)),
            (Shape::Struct(name), Value::Null) => self.structure(&Map::new(), Struct::named(name)),
            (Shape::List(element), Value::Array(items)) => self.enclosed(b"[]", |list| {
                for item in items {
                    list.separate();
                    list.value(item, element);
                }
            }),
            (Shape::Map(element), Value::Object(entries)) => self.enclosed(b"{}", |map| {
                for (key, entry) in entries {
                    map.key(key);
                    map.value(entry, element);
                }
            }),
            (Shape::Quantity, _) => go_json::write(&mut self.json, &quantity::reprint(value)),
            (Shape::String, Value::Null) => self.json.extend(b"\"\""),
            (Shape::Int | Shape::IntOrString, Value::Null) => self.json.push(b'0'),
            _ => go_json::write(&mut self.json, value),
        }
    }

    /// Fields that no table knows go last, so that they too change the hash.
    fn structure(&mut self, entries: &Map<String, Value>, layout: &Struct) {
        self.enclosed(b"{}", |object| {
            for field in layout.fields_in(object.version) {
                object.field(field, entries.get(field.name).unwrap_or(&Value::Null));
            }
            for (key, entry) in entries.iter().filter(|(_, entry)| !entry.is_null()) {
                if layout.fields_in(object.version).any(|field| field.name == key) {
                    continue;
                }
                if layout.fields_in(ArgoVersion::Current).any(|field| field.name == key) {
                    object.is_complete = false;
                } else {
                    object.has_unknown_fields = true;
                    object.key(key);
                    go_json::write(&mut object.json, entry);
                }
            }
        });
    }

    fn field(&mut self, field: &Field, value: &Value) {
        // To `omitempty`, a struct is never empty.
        let is_struct = !field.pointer && matches!(field.shape, Shape::Struct(_) | Shape::Quantity);
        if field.is_unset(value) && !field.always_written && !is_struct {
            return;
        }
        self.key(field.name);
        if field.pointer && value.is_null() {
            self.json.extend(b"null");
        } else {
            self.value(value, &field.shape);
        }
    }

    fn enclosed(&mut self, [open, close]: &[u8; 2], write_contents: impl FnOnce(&mut Self)) {
        self.json.push(*open);
        write_contents(self);
        self.json.push(*close);
    }

    fn key(&mut self, key: &str) {
        self.separate();
        go_json::write(&mut self.json, key);
        self.json.push(b':');
    }

    fn separate(&mut self) {
        if !matches!(self.json.last(), Some(b'[' | b'{')) {
            self.json.push(b',');
        }
    }
}
