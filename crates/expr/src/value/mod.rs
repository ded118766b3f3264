//! The values of the language, their types and their text.

pub mod duration;
pub mod layout;
pub mod packed;
pub mod print;
mod types;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use jiff::Zoned;
use jiff::tz::TimeZone;

use crate::error::{Error, Result};
use crate::json::Json;
use crate::limits::BYTES_PER_ELEMENT;
use packed::Packed;
pub use types::Type;

/// Cheap to clone: all but scalars are shared.
#[derive(Clone, Debug)]
pub enum Value {
    Nil,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Rc<String>),
    List(Rc<Nested<Vec<Value>>>),
    Map(Rc<Nested<BTreeMap<Key, Value>>>),
    /// A map that is still a part of a JSON text. The fields are spelled out to keep a value at 16 bytes.
    Packed {
        document: Arc<String>,
        start: u32,
        length: u16,
        depth: u8,
    },
    Time(Rc<Zoned>),
    /// Nanoseconds.
    Duration(i64),
    Zone(TimeZone),
    /// A month or a weekday.
    Named(&'static Named),
}

#[derive(Debug, PartialEq)]
pub struct Named {
    pub number: i8,
    pub name: &'static str,
}

/// A collection that knows its full extent, so that a walk over it can be paid for before it starts.
#[derive(Debug)]
pub struct Nested<T> {
    pub items: T,
    weight: usize,
    depth: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Nil,
    Bool(bool),
    Int(i64),
    FloatBits(u64),
    Text(Rc<String>),
}

impl Value {
    /// How many elements a walk over the whole value visits.
    pub fn weight(&self) -> usize {
        match self {
            Self::Text(text) => 1 + text.len() / BYTES_PER_ELEMENT,
            Self::List(list) => list.weight,
            Self::Map(map) => map.weight,
            Self::Packed { length, .. } => usize::from(*length) / 2,
            _ => 1,
        }
    }

    pub fn depth(&self) -> usize {
        match self {
            Self::List(list) => list.depth,
            Self::Map(map) => map.depth,
            Self::Packed { depth, .. } => usize::from(*depth),
            _ => 0,
        }
    }

    pub fn type_of(&self) -> Type {
        match self {
            Self::Nil => Type::Nil,
            Self::Bool(_) => Type::Bool,
            Self::Int(_) => Type::Int,
            Self::Float(_) => Type::Float,
            Self::Text(_) => Type::Text,
            Self::List(_) => Type::list_of(Type::Any),
            Self::Map(_) | Self::Packed { .. } => Type::Map,
            Self::Time(_) => Type::Time,
            Self::Duration(_) => Type::Duration,
            Self::Zone(_) => Type::Zone,
            Self::Named(_) => Type::Named,
        }
    }

    pub fn is_nil(&self) -> bool {
        matches!(self, Self::Nil)
    }

    pub fn bool(&self) -> Result<bool> {
        if let Self::Bool(flag) = self { Ok(*flag) } else { Err(self.is_not("bool")) }
    }

    pub fn number(&self) -> Result<f64> {
        match self {
            Self::Int(int) => Ok(*int as f64),
            Self::Float(float) => Ok(*float),
            _ => Err(self.is_not("a number")),
        }
    }

    /// A float is cut to its whole part, so that a number from JSON can serve as an index.
    pub fn int(&self) -> Result<i64> {
        match self {
            Self::Int(int) => Ok(*int),
            Self::Float(float) if float.abs() < i64::MAX as f64 => Ok(*float as i64),
            Self::Float(float) => Err(Error::Value(format!("{} does not fit an int", print::general(*float)))),
            _ => Err(self.is_not("an int")),
        }
    }

    pub fn text(&self) -> Result<&str> {
        if let Self::Text(text) = self { Ok(text) } else { Err(self.is_not("a string")) }
    }

    pub fn list(&self) -> Result<&[Value]> {
        if let Self::List(list) = self { Ok(&list.items) } else { Err(self.is_not("an array")) }
    }

    pub fn map(&self) -> Result<Cow<'_, BTreeMap<Key, Value>>> {
        match self {
            Self::Map(map) => Ok(Cow::Borrowed(&map.items)),
            _ => self.packed().map(|packed| Cow::Owned(packed.entries())).ok_or_else(|| self.is_not("a map")),
        }
    }

    pub fn packed(&self) -> Option<Packed<'_>> {
        let Self::Packed { document, start, length, .. } = self else { return None };
        Some(Packed { document, json: Json(&document[*start as usize..][..usize::from(*length)]) })
    }

    pub fn time(&self) -> Result<&Zoned> {
        if let Self::Time(time) = self { Ok(time) } else { Err(self.is_not("a time")) }
    }

    pub fn duration(&self) -> Result<i64> {
        if let Self::Duration(nanoseconds) = self { Ok(*nanoseconds) } else { Err(self.is_not("a duration")) }
    }

    pub fn key(&self) -> Result<Key> {
        match self {
            Self::Nil => Ok(Key::Nil),
            Self::Bool(flag) => Ok(Key::Bool(*flag)),
            Self::Int(int) => Ok(Key::Int(*int)),
            Self::Float(float) => Ok(Key::FloatBits(float.to_bits())),
            Self::Text(text) => Ok(Key::Text(text.clone())),
            _ => Err(self.is_not("a map key")),
        }
    }

    pub fn is_not(&self, expected: &str) -> Error {
        Error::Type(format!("expected {expected}, but got {}", self.type_of()))
    }
}

impl FromIterator<Value> for Value {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> Self {
        let items: Vec<Value> = items.into_iter().collect();
        let weight = items.iter().map(Value::weight).fold(1, usize::saturating_add);
        let depth = 1 + items.iter().map(Value::depth).max().unwrap_or(0);
        Self::List(Rc::new(Nested { items, weight, depth }))
    }
}

impl FromIterator<(Key, Value)> for Value {
    fn from_iter<I: IntoIterator<Item = (Key, Value)>>(entries: I) -> Self {
        entries.into_iter().collect::<BTreeMap<Key, Value>>().into()
    }
}

impl From<BTreeMap<Key, Value>> for Value {
    fn from(items: BTreeMap<Key, Value>) -> Self {
        let weights = items.iter().flat_map(|(key, value)| [Value::from(key).weight(), value.weight()]);
        let weight = weights.fold(1, usize::saturating_add);
        let depth = 1 + items.values().map(Value::depth).max().unwrap_or(0);
        Self::Map(Rc::new(Nested { items, weight, depth }))
    }
}

impl From<&Key> for Value {
    fn from(key: &Key) -> Self {
        match key {
            Key::Nil => Self::Nil,
            Key::Bool(flag) => Self::Bool(*flag),
            Key::Int(int) => Self::Int(*int),
            Key::FloatBits(bits) => Self::Float(f64::from_bits(*bits)),
            Key::Text(text) => Self::Text(text.clone()),
        }
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(Rc::new(text))
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Zoned> for Value {
    fn from(time: Zoned) -> Self {
        Self::Time(Rc::new(time))
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Int(count as i64)
    }
}
