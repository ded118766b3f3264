//! What a provider measured.

use crate::value::{Type, Value, print};

/// The `result` of a condition.
#[derive(Clone, Debug, PartialEq)]
pub enum MetricValue {
    /// A Prometheus scalar.
    Float(f64),
    /// The samples of a Prometheus vector or matrix.
    Floats(Vec<f64>),
    /// A JSON reply, or a part of one. All its numbers count as floats.
    Json(serde_json::Value),
    /// A reply that is not JSON.
    Text(String),
}

impl MetricValue {
    /// The `value` of a measurement.
    pub fn text(&self) -> String {
        match self {
            Self::Float(sample) => print::decimal(*sample),
            Self::Floats(samples) => {
                format!("[{}]", samples.iter().copied().map(print::decimal).collect::<Vec<_>>().join(","))
            }
            Self::Json(json) => print::json(&Value::from(json), None).unwrap_or_else(|_| json.to_string()),
            Self::Text(text) => text.clone(),
        }
    }

    /// What is wrong with the data itself, for the message of a measurement that did not succeed.
    pub fn caveat(&self) -> Option<&'static str> {
        const NO_DATA: &str = "no data returned from the metric provider";
        match self {
            Self::Float(sample) if sample.is_nan() => Some("the result is NaN"),
            Self::Floats(samples) if samples.is_empty() => Some(NO_DATA),
            Self::Floats(samples) if samples.iter().any(|sample| sample.is_nan()) => Some("the result holds NaN"),
            Self::Json(json) if json.is_null() || json.as_array().is_some_and(Vec::is_empty) => Some(NO_DATA),
            Self::Text(text) if text.trim().is_empty() => Some(NO_DATA),
            Self::Text(_) => Some("the reply is not JSON, so the result is its text"),
            _ => None,
        }
    }

    pub(crate) fn to_value(&self) -> Value {
        match self {
            Self::Float(sample) => Value::Float(*sample),
            Self::Floats(samples) => samples.iter().copied().map(Value::Float).collect(),
            Self::Json(json) => json.into(),
            Self::Text(text) => text.as_str().into(),
        }
    }

    /// Only the outermost type of JSON is known before evaluation.
    pub(crate) fn type_of(&self) -> Type {
        use serde_json::Value as Json;
        match self {
            Self::Float(_) | Self::Json(Json::Number(_)) => Type::Float,
            Self::Floats(_) => Type::list_of(Type::Float),
            Self::Text(_) | Self::Json(Json::String(_)) => Type::Text,
            Self::Json(Json::Null) => Type::Nil,
            Self::Json(Json::Bool(_)) => Type::Bool,
            Self::Json(Json::Array(_)) => Type::list_of(Type::Any),
            Self::Json(Json::Object(_)) => Type::Map,
        }
    }
}
