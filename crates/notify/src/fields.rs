//! Reads the YAML of a config entry as Argo does: names match in any case, and an absent value is an empty one.

use std::collections::BTreeMap;

use serde_json::Value;
use serde_saphyr::{DuplicateKeyPolicy, UserMessageFormatter};

const MAX_ALIAS_EVENTS: usize = 5_000;
const MAX_DEPTH: usize = 48;

pub fn parse_yaml(text: &str) -> Result<Value, String> {
    let mut options = serde_saphyr::options! {
        budget: serde_saphyr::budget! { max_depth: MAX_DEPTH },
        strict_booleans: true, with_snippet: false, duplicate_keys: DuplicateKeyPolicy::LastWins,
    };
    options.alias_limits.max_total_replayed_events = MAX_ALIAS_EVENTS;
    let documents = serde_saphyr::from_multiple_with_options::<Value>(text, options).map_err(|error| {
        let hint = if text.contains('\u{a0}') { "; it has a no-break space, so retype its spaces" } else { "" };
        format!("it is not YAML: {}{hint}", error.render_with_formatter(&UserMessageFormatter))
    })?;
    let mut documents = documents.into_iter().filter(|document| !document.is_null());
    match (documents.next(), documents.next()) {
        (only, None) => Ok(only.unwrap_or_default()),
        _ => Err("it has more than one YAML document".to_owned()),
    }
}

#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a Value);

impl<'a> Fields<'a> {
    pub fn get(self, name: &str) -> Self {
        let other_case = || self.entries().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value);
        self.0.get(name).map(Self).or_else(other_case).unwrap_or(Self(&Value::Null))
    }

    pub fn is_set(self) -> bool {
        !self.0.is_null()
    }

    pub fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        self.0.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), Self(value)))
    }

    /// A lone value counts as a list of one.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let items = match self.0 {
            Value::Array(items) => items.as_slice(),
            Value::Null => &[],
            lone => std::slice::from_ref(lone),
        };
        items.iter().map(Self)
    }

    pub fn as_text(self) -> String {
        match self.0 {
            Value::String(text) => text.clone(),
            Value::Null => String::new(),
            other => other.to_string(),
        }
    }

    pub fn text(self, name: &str) -> String {
        self.get(name).as_text()
    }

    /// The first of the two that is not empty.
    pub fn text_or(self, name: &str, otherwise: &str) -> String {
        Some(self.text(name)).filter(|text| !text.is_empty()).unwrap_or_else(|| otherwise.to_owned())
    }

    /// Trimmed, since a Secret made from a file ends in a line break.
    pub fn word(self, name: &str) -> String {
        self.text(name).trim().to_owned()
    }

    pub fn required(self, name: &str) -> Result<String, String> {
        Some(self.word(name)).filter(|word| !word.is_empty()).ok_or_else(|| format!("{name} is missing"))
    }

    pub fn flag(self, name: &str) -> bool {
        ["true", "yes", "on"].contains(&self.word(name).to_lowercase().as_str())
    }

    /// Above zero, if it is there.
    pub fn number(self, name: &str) -> Result<Option<f64>, String> {
        match self.word(name).parse::<f64>() {
            _ if !self.get(name).is_set() => Ok(None),
            Ok(0.0) => Ok(None),
            Ok(number) if number > 0.0 && number.is_finite() => Ok(Some(number)),
            _ => Err(format!("{name} must be a number above zero")),
        }
    }

    pub fn words(self) -> Vec<String> {
        self.items().map(|item| item.as_text().trim().to_owned()).collect()
    }

    pub fn texts_by_name(self) -> BTreeMap<String, String> {
        self.entries().map(|(key, value)| (key.to_owned(), value.as_text())).collect()
    }

    /// A field that holds JSON as text, or null if it is blank.
    pub fn json(self, name: &str) -> Result<Value, String> {
        match self.word(name).as_str() {
            "" => Ok(Value::Null),
            text => serde_json::from_str(text).map_err(|error| format!("{name} is not JSON: {error}")),
        }
    }

    /// Fails unless this has keys and values, or is absent.
    pub fn require_map(self, what: &str) -> Result<Self, String> {
        if self.0.is_object() || !self.is_set() { Ok(self) } else { Err(format!("{what} must have keys and values")) }
    }

    /// A line for each key that is not one of `known`.
    pub fn unknown(self, known: &[&str]) -> Vec<String> {
        let is_known = |key: &str| known.iter().any(|name| name.eq_ignore_ascii_case(key));
        self.entries().filter(|(key, _)| !is_known(key)).map(|(key, _)| format!("{key} has no effect")).collect()
    }
}
