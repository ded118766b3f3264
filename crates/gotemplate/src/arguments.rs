//! A function's arguments. Each is converted as loosely as sprig converts any: a missing field is empty, or zero.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use gotmpl::{Result, TemplateError, Value};

pub type Fields = BTreeMap<Arc<str>, Value>;

/// As many as the function's entry says.
#[derive(Clone, Copy)]
pub struct Arguments<'a>(pub &'a [Value]);

impl<'a> Arguments<'a> {
    pub fn text(self, index: usize) -> Cow<'a, str> {
        text_of(&self.0[index])
    }

    pub fn int(self, index: usize) -> i64 {
        int_of(&self.0[index])
    }

    /// A count or a position, which is never below zero.
    pub fn size(self, index: usize) -> usize {
        usize::try_from(self.int(index)).unwrap_or(0)
    }

    pub fn float(self, index: usize) -> f64 {
        float_of(&self.0[index])
    }

    pub fn list(self, index: usize) -> Result<&'a [Value]> {
        match &self.0[index] {
            Value::List(items) => Ok(items),
            Value::Nil => Ok(&[]),
            other => Err(fault(format!("expected a list, but got {}", other.type_name()))),
        }
    }

    pub fn map(self, index: usize) -> Result<&'a Fields> {
        static NONE: Fields = Fields::new();
        match &self.0[index] {
            Value::Map(fields) => Ok(fields),
            Value::Nil => Ok(&NONE),
            other => Err(fault(format!("expected a map, but got {}", other.type_name()))),
        }
    }

    /// Those that are not nil, as text.
    pub fn texts(self) -> impl Iterator<Item = Cow<'a, str>> {
        self.0.iter().filter(|value| **value != Value::Nil).map(text_of)
    }
}

pub fn text_of(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => Cow::Borrowed(text),
        Value::Nil => Cow::Borrowed(""),
        other => Cow::Owned(other.to_string()),
    }
}

pub fn int_of(value: &Value) -> i64 {
    value.as_int().or_else(|| value.as_str()?.parse().ok()).unwrap_or_else(|| float_of(value) as i64)
}

pub fn float_of(value: &Value) -> f64 {
    match value {
        Value::Bool(flag) => f64::from(*flag),
        _ => value.as_float().or_else(|| value.as_str()?.parse().ok()).unwrap_or_default(),
    }
}

pub fn fault(message: impl ToString) -> TemplateError {
    TemplateError::Exec(message.to_string())
}
