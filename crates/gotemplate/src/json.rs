//! Between JSON and a template's values.

use std::collections::BTreeMap;
use std::sync::Arc;

use gotmpl::Value;
use serde_json::Value as Json;

/// What a whole number in JSON becomes. It decides which verbs of `printf` suit it.
#[derive(Clone, Copy, PartialEq)]
pub enum Numbers {
    Integers,
    Floats,
}

pub fn map<K: Into<Arc<str>>>(fields: impl IntoIterator<Item = (K, Value)>) -> Value {
    fields.into_iter().map(|(name, value)| (name.into(), value)).collect::<BTreeMap<Arc<str>, Value>>().into()
}

pub fn list<V: Into<Value>>(items: impl IntoIterator<Item = V>) -> Value {
    Value::List(items.into_iter().map(Into::into).collect())
}

pub fn to_value(json: &Json, numbers: Numbers) -> Value {
    match json {
        Json::Null => Value::Nil,
        Json::Bool(flag) => Value::Bool(*flag),
        Json::Number(number) => match number.as_i64().filter(|_| numbers == Numbers::Integers) {
            Some(whole) => Value::Int(whole),
            None => Value::Float(number.as_f64().unwrap_or_default()),
        },
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => list(items.iter().map(|item| to_value(item, numbers))),
        Json::Object(fields) => map(fields.iter().map(|(name, field)| (name.as_str(), to_value(field, numbers)))),
    }
}

pub fn from_value(value: &Value) -> Json {
    match value {
        Value::Nil | Value::Function(_) => Json::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Int(whole) => (*whole).into(),
        Value::Uint(whole) => (*whole).into(),
        Value::Float(float) if *float == (*float as i64) as f64 => (*float as i64).into(),
        Value::Float(float) => (*float).into(),
        Value::String(text) => (**text).into(),
        Value::List(items) => items.iter().map(from_value).collect(),
        Value::Map(fields) => fields.iter().map(|(name, field)| (&**name, from_value(field))).collect(),
    }
}
