//! What a provider measured.

use crate::error::Result;
use crate::json::{Document, Shape};
use crate::limits::Meter;
use crate::value::{Type, Value, packed, print};

/// The `result` of a condition.
#[derive(Clone, Debug, PartialEq)]
pub enum MetricValue {
    Float(f64),
    /// Such as the samples of a Prometheus vector or matrix.
    Floats(Vec<f64>),
    /// A JSON reply, or a part of one. All its numbers count as floats.
    Json(Document),
    /// A reply that is not JSON.
    Text(String),
}

impl MetricValue {
    pub const NO_DATA: &str = "no data returned from the metric provider";

    /// The `value` of a measurement.
    pub fn text(&self) -> String {
        self.text_up_to(usize::MAX)
    }

    /// All of that text, or a start of it that is longer than `limit` bytes. Only those bytes are exact.
    pub fn text_up_to(&self, limit: usize) -> String {
        let mut text = String::new();
        match self {
            Self::Float(sample) => text = print::decimal(*sample),
            Self::Floats(samples) => {
                let samples: Vec<_> = samples.iter().take(limit / 2 + 1).copied().map(print::decimal).collect();
                text = format!("[{}]", samples.join(","));
            }
            Self::Json(json) => print::json_start(json.root(), limit, &mut text),
            Self::Text(whole) => text.push_str(print::start_of(whole, limit)),
        }
        text
    }

    /// What is wrong with the data itself, for the message of a measurement that did not succeed.
    pub fn caveat(&self) -> Option<&'static str> {
        match self {
            Self::Float(sample) if sample.is_nan() => Some("the result is NaN"),
            Self::Floats(samples) if samples.is_empty() => Some(Self::NO_DATA),
            Self::Floats(samples) if samples.iter().any(|sample| sample.is_nan()) => Some("the result holds NaN"),
            Self::Json(json) if json.root().0 == "null" => Some(Self::NO_DATA),
            Self::Json(json) if json.root().is_array() && json.root().parts().next().is_none() => Some(Self::NO_DATA),
            Self::Text(text) if text.trim().is_empty() => Some(Self::NO_DATA),
            Self::Text(_) => Some("the reply is not JSON, so the result is its text"),
            _ => None,
        }
    }

    pub(crate) fn to_value(&self, meter: &mut Meter) -> Result<Value> {
        Ok(match self {
            Self::Float(sample) => Value::Float(*sample),
            Self::Floats(samples) => samples.iter().copied().map(Value::Float).collect(),
            Self::Json(json) => packed::read(json, meter)?.0,
            Self::Text(text) => text.as_str().into(),
        })
    }

    /// Only the outermost type of JSON is known before evaluation.
    pub(crate) fn type_of(&self) -> Type {
        match self {
            Self::Float(_) => Type::Float,
            Self::Floats(_) => Type::list_of(Type::Float),
            Self::Text(_) => Type::Text,
            Self::Json(json) => match json.root().shape() {
                Shape::Null => Type::Nil,
                Shape::Bool(_) => Type::Bool,
                Shape::Number(_) => Type::Float,
                Shape::Text(_) => Type::Text,
                Shape::Array => Type::list_of(Type::Any),
                Shape::Object => Type::Map,
            },
        }
    }
}
