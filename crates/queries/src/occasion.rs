//! What a request is made from, besides the metric's settings.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use rollweir_api::StringMap;

use crate::Error;

#[derive(Clone, Default)]
pub struct Occasion {
    pub now: Timestamp,
    pub run_started_at: Timestamp,
    /// The metric's, if it has one.
    pub interval: Option<SignedDuration>,
    /// The metadata of the measurement under way, if this goes on with one.
    pub resumed: Option<StringMap>,
    /// The data of the Secret that the query asked for.
    pub secret: BTreeMap<String, String>,
    pub environment: Environment,
}

/// The variables of the process that measures.
#[derive(Clone, Default)]
pub struct Environment(pub Arc<BTreeMap<String, String>>);

pub struct SecretName {
    pub name: String,
    /// Otherwise it is in the controller's namespace.
    pub is_beside_run: bool,
}

impl Occasion {
    /// A Secret made with `echo` ends in a newline, which no header can carry.
    pub(crate) fn optional(&self, key: &str) -> Option<&str> {
        self.secret.get(key).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub(crate) fn required(&self, key: &str) -> Result<&str, Error> {
        self.optional(key).ok_or_else(|| Error::SecretLacks(key.to_owned()))
    }

    pub(crate) fn ago(&self, span: SignedDuration) -> Timestamp {
        self.now.saturating_sub(span).unwrap_or(self.now)
    }
}

impl Environment {
    /// None also for one that is empty.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(variables: I) -> Self {
        Self(Arc::new(variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect()))
    }
}

impl SecretName {
    pub(crate) fn of_controller(name: &str, default: &str) -> Option<Self> {
        Some(Self { name: if name.is_empty() { default } else { name }.to_owned(), is_beside_run: false })
    }
}
