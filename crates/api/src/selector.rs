//! Label selectors.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::StringMap;
use crate::wire::{is_default, open_enum};

/// Selects objects whose labels meet all its requirements.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct LabelSelector {
    #[serde(skip_serializing_if = "is_default")]
    pub match_labels: StringMap,
    #[serde(skip_serializing_if = "is_default")]
    pub match_expressions: Vec<LabelRequirement>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["key", "operator"]))]
pub struct LabelRequirement {
    pub key: String,
    pub operator: LabelOperator,
    #[serde(skip_serializing_if = "is_default")]
    pub values: Vec<String>,
}

open_enum!(LabelOperator { In = "In", NotIn = "NotIn", Exists = "Exists", DoesNotExist = "DoesNotExist" });

impl LabelSelector {
    pub fn is_empty(&self) -> bool {
        self.match_labels.is_empty() && self.match_expressions.is_empty()
    }

    pub fn matches(&self, labels: &StringMap) -> bool {
        labels.contains_all(&self.match_labels) && self.match_expressions.iter().all(|rule| rule.matches(labels))
    }

    /// Whether it looks at this label.
    pub fn names(&self, key: &str) -> bool {
        self.match_labels.contains_key(key) || self.match_expressions.iter().any(|rule| rule.key == key)
    }

    /// This selector, narrowed to one more label.
    pub fn with_label(&self, key: &str, value: &str) -> Self {
        let mut narrowed = self.clone();
        narrowed.match_labels.insert(key, value);
        narrowed
    }
}

impl LabelRequirement {
    fn matches(&self, labels: &StringMap) -> bool {
        let value = labels.get(&self.key);
        let listed = value.is_some_and(|value| self.values.iter().any(|candidate| candidate == value));
        match self.operator {
            LabelOperator::In => listed,
            LabelOperator::NotIn => !listed,
            LabelOperator::Exists => value.is_some(),
            LabelOperator::DoesNotExist => value.is_none(),
            LabelOperator::Other(_) => false,
        }
    }
}

impl fmt::Display for LabelRequirement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut values = self.values.clone();
        values.sort();
        let (key, values) = (&self.key, values.join(","));
        match &self.operator {
            LabelOperator::Exists => write!(formatter, "{key}"),
            LabelOperator::DoesNotExist => write!(formatter, "!{key}"),
            operator => write!(formatter, "{key} {} ({values})", operator.as_str().to_lowercase()),
        }
    }
}

/// The query form, as in `status.selector`: `app=web,tier in (a,b)`.
impl fmt::Display for LabelSelector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let labels = self.match_labels.iter().map(|(key, value)| (key, format!("{key}={value}")));
        let expressions = self.match_expressions.iter().map(|rule| (rule.key.as_str(), rule.to_string()));
        let mut terms: Vec<(&str, String)> = labels.chain(expressions).collect();
        terms.sort_by_key(|(key, _)| *key);
        formatter.write_str(&terms.into_iter().map(|(_, term)| term).collect::<Vec<_>>().join(","))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn prints_and_matches_as_kubernetes_does() {
        let selector: LabelSelector = serde_json::from_value(json!({
            "matchLabels": {"b": "1"},
            "matchExpressions": [
                {"key": "c", "operator": "NotIn", "values": ["y", "x"]},
                {"key": "a", "operator": "DoesNotExist"},
            ],
        }))
        .unwrap();
        assert_eq!(selector.to_string(), "!a,b=1,c notin (x,y)");
        assert!(selector.matches(&[("b", "1")].into()));
        assert!(!selector.matches(&[("b", "1"), ("c", "x")].into()));
        assert!(!selector.matches(&[("a", ""), ("b", "1")].into()));
    }
}
