//! Label selectors as `kubectl -l` takes them.

use std::fmt;
use std::str::FromStr;

use rollweir_api::{LabelOperator, LabelRequirement, LabelSelector, StringMap, names, selector_term, selector_terms};
use serde::{Deserialize, Serialize};

/// The empty one selects everything.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Selector(LabelSelector);

impl Selector {
    pub fn matches(&self, labels: &StringMap) -> bool {
        self.0.matches(labels)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let terms = selector_terms(text);
        let terms = terms.filter(|_| !text.trim().is_empty()).map(|term| {
            requirement(term.trim()).ok_or_else(|| {
                format!("{term:?} is not a label selector; write one such as tier=prod or \"tier in (a, b),!legacy\"")
            })
        });
        Ok(Self(LabelSelector { match_expressions: terms.collect::<Result<_, _>>()?, ..LabelSelector::default() }))
    }
}

fn requirement(term: &str) -> Option<LabelRequirement> {
    let rule = selector_term(term, char::is_whitespace)?;
    let LabelRequirement { key, values, .. } = &rule;
    let (prefix, name) = key.split_once('/').map_or((None, key.as_str()), |(prefix, name)| (Some(prefix), name));
    let is_sound = prefix.is_none_or(names::is_subdomain)
        && is_word(name)
        && values.iter().all(|value| value.is_empty() || is_word(value));
    is_sound.then_some(rule)
}

/// Whether Kubernetes takes this as a label's name or value.
pub fn is_word(text: &str) -> bool {
    let is_inner = |letter: char| "-_.".contains(letter);
    (1..=63).contains(&text.len())
        && text.trim_matches(is_inner) == text
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || is_inner(letter))
}

/// Selectors that differ only in their order and spacing read the same.
impl fmt::Display for Selector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let term = |it: &LabelRequirement| match (&it.operator, it.values.as_slice()) {
            (LabelOperator::In, [value]) => format!("{}={value}", it.key),
            (LabelOperator::NotIn, [value]) => format!("{}!={value}", it.key),
            _ => it.to_string(),
        };
        let mut terms: Vec<_> = self.0.match_expressions.iter().map(term).collect();
        terms.sort();
        formatter.write_str(&terms.join(","))
    }
}

impl TryFrom<String> for Selector {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Selector> for String {
    fn from(selector: Selector) -> Self {
        selector.to_string()
    }
}
