//! The shapes of objects that we carry as JSON, read from two tables. They drive hashes, defaults and CRD schemas.
//!
//! A table has one struct a line, continued by indenting: its name, then its fields. A field is
//! `[+|-]name[!][:[*]type][@key,key][=default]`, and text if it has no type.
//!
//! | Mark | Meaning |
//! |---|---|
//! | `+`, `-` | The field came after Argo v1.8, or went after it |
//! | `!` | Go writes it even when it is empty; in `argo.txt`, it is required |
//! | `*` | A pointer, whose zero value is not the same as its absence |
//! | `[type]`, `{type}` | A list, a map |
//! | `@key` | Server-side apply merges the list by these keys |
//! | `=value`, `==value` | Kubernetes' default; one that the CRD fills in too |
//! | `...` | In place of a field: the struct keeps unknown fields, as all in `pod.txt` do |

mod schema;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::Value;

pub(crate) use self::schema::schema_of;
use crate::ArgoVersion;

pub(crate) const POD_TEMPLATE: Shape = Shape::Struct("PodTemplateSpec");

static STRUCTS: LazyLock<BTreeMap<&str, Struct>> = LazyLock::new(|| {
    let pod = parse_table(include_str!("pod.txt")).into_iter();
    let pod = pod.map(|(name, layout)| (name, Struct { open: true, ..layout }));
    pod.chain(parse_table(include_str!("argo.txt"))).collect()
});

#[derive(Debug, PartialEq)]
pub(crate) enum Shape {
    String,
    Int,
    Bool,
    Quantity,
    IntOrString,
    List(Box<Shape>),
    Map(Box<Shape>),
    Struct(&'static str),
}

#[derive(Default)]
pub(crate) struct Struct {
    pub fields: Vec<Field>,
    pub open: bool,
}

pub(crate) struct Field {
    pub name: &'static str,
    pub shape: Shape,
    pub only_in: Option<ArgoVersion>,
    pub always_written: bool,
    pub pointer: bool,
    pub merge_keys: Vec<&'static str>,
    pub default: Option<Value>,
    pub default_is_in_crd: bool,
}

impl Struct {
    pub fn named(name: &str) -> &'static Self {
        // The tables are part of the program, and a test follows every name in them.
        &STRUCTS[name]
    }

    pub fn fields_in(&self, version: ArgoVersion) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(move |field| field.only_in.is_none_or(|only| only == version))
    }
}

impl Field {
    /// Whether Go could not tell this value from an absent one.
    pub fn is_unset(&self, value: &Value) -> bool {
        match value {
            Value::Null => true,
            _ if self.pointer => false,
            Value::Bool(flag) => !flag,
            Value::Number(_) => value == 0,
            Value::String(text) => text.is_empty(),
            Value::Array(items) => items.is_empty(),
            Value::Object(entries) => entries.is_empty(),
        }
    }
}

fn parse_table(table: &'static str) -> Vec<(&'static str, Struct)> {
    let mut structs: Vec<(&str, Struct)> = Vec::new();
    for line in table.lines().filter(|line| !line.starts_with('#')) {
        let mut words = line.split_whitespace();
        if !line.starts_with(' ') {
            structs.extend(words.next().map(|name| (name, Struct::default())));
        }
        let Some((_, current)) = structs.last_mut() else { continue };
        for word in words {
            match word {
                "..." => current.open = true,
                _ => current.fields.push(parse_field(word)),
            }
        }
    }
    structs
}

fn parse_field(word: &'static str) -> Field {
    let (word, default) = word.split_once('=').map_or((word, None), |(word, default)| (word, Some(default)));
    let (word, merge_keys) = word.split_once('@').unwrap_or((word, ""));
    let (name, type_name) = word.split_once(':').unwrap_or((word, "string"));
    Field {
        name: name.trim_matches(['+', '-', '!']),
        shape: parse_shape(type_name.trim_start_matches('*')),
        only_in: match name.as_bytes() {
            [b'+', ..] => Some(ArgoVersion::Current),
            [b'-', ..] => Some(ArgoVersion::V1_8),
            _ => None,
        },
        always_written: name.ends_with('!'),
        pointer: type_name.starts_with('*'),
        merge_keys: merge_keys.split_terminator(',').collect(),
        default: default
            .map(|text| text.trim_start_matches('='))
            .map(|text| serde_json::from_str(text).unwrap_or_else(|_| text.into())),
        default_is_in_crd: default.is_some_and(|text| text.starts_with('=')),
    }
}

fn parse_shape(name: &'static str) -> Shape {
    let element = || Box::new(parse_shape(&name[1..name.len() - 1]));
    match name {
        "string" => Shape::String,
        "int" => Shape::Int,
        "bool" => Shape::Bool,
        "Quantity" => Shape::Quantity,
        "IntOrString" => Shape::IntOrString,
        _ if name.starts_with('[') => Shape::List(element()),
        _ if name.starts_with('{') => Shape::Map(element()),
        _ => Shape::Struct(name),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_struct_is_defined_once() {
        let count = |table| parse_table(table).len();
        assert_eq!(STRUCTS.len(), count(include_str!("pod.txt")) + count(include_str!("argo.txt")));
        for field in STRUCTS.values().flat_map(|layout| &layout.fields) {
            let (Shape::List(element) | Shape::Map(element)) = &field.shape else {
                assert_defined(&field.shape);
                continue;
            };
            assert_defined(element);
        }
    }

    fn assert_defined(shape: &Shape) {
        if let Shape::Struct(name) = shape {
            assert!(STRUCTS.contains_key(name), "{name}");
        }
    }
}
