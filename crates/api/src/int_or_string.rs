//! Kubernetes' number-or-text scalar.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a 32-bit integer or a string")]
pub enum IntOrString {
    Int(i32),
    String(String),
}

/// Which way a percentage of pods rounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Round {
    Up,
    Down,
}

impl IntOrString {
    /// The number, whether written as `3` or as `"3"`.
    pub fn as_int(&self) -> Option<i32> {
        match self {
            Self::Int(number) => Some(*number),
            Self::String(text) => text.parse().ok(),
        }
    }

    /// A number of pods out of `total`. As in Argo, any text is a percentage, even without `%`.
    pub fn scaled(&self, total: i32, round: Round) -> Option<i32> {
        let percent: i32 = match self {
            Self::Int(number) => return Some(*number),
            Self::String(text) => text.replace('%', "").parse().ok()?,
        };
        let bias = if round == Round::Up { 99 } else { 0 };
        let pods = (i64::from(percent) * i64::from(total) + bias).div_euclid(100);
        Some(i32::try_from(pods).unwrap_or(if pods < 0 { i32::MIN } else { i32::MAX }))
    }
}

impl From<i32> for IntOrString {
    fn from(number: i32) -> Self {
        Self::Int(number)
    }
}

impl From<&str> for IntOrString {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

impl fmt::Display for IntOrString {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(number) => number.fmt(formatter),
            Self::String(text) => text.fmt(formatter),
        }
    }
}

impl JsonSchema for IntOrString {
    fn schema_name() -> Cow<'static, str> {
        "IntOrString".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"x-kubernetes-int-or-string": true})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_a_percentage_and_a_number_is_pods() {
        assert_eq!(IntOrString::from("25%").scaled(10, Round::Up), Some(3));
        assert_eq!(IntOrString::from("25").scaled(10, Round::Down), Some(2));
        assert_eq!(IntOrString::from(25).scaled(10, Round::Down), Some(25));
        assert_eq!(IntOrString::from("many").scaled(10, Round::Up), None);
        assert_eq!(IntOrString::from("2000000000%").scaled(1000, Round::Up), Some(i32::MAX));
    }
}
