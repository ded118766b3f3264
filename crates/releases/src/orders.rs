//! Freezes and the state of brakes, as a ConfigMap beside the controller keeps them: one JSON value for each key.

use std::collections::BTreeMap;

use jiff::Timestamp;
use rollweir_api::StringMap;
use serde::{Deserialize, Serialize};

use crate::rules::covers;
use crate::selector::Selector;

/// On the Lease. It has a controller with no `releases` in its config begin to watch the ConfigMap.
pub const LEASE_ANNOTATION: &str = "rollweir.io/watch-releases";
pub const FREEZE_PREFIX: &str = "freeze.";
const BRAKE_PREFIX: &str = "brake.";

pub fn config_map_name(instance_id: &str) -> String {
    ["rollweir-releases", instance_id].join(if instance_id.is_empty() { "" } else { "-" })
}

pub fn brake_key(limit: &str) -> String {
    format!("{BRAKE_PREFIX}{limit}")
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Orders {
    /// By their keys.
    pub freezes: BTreeMap<String, Freeze>,
    /// By the names of their limits.
    pub brakes: BTreeMap<String, Brake>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Freeze {
    pub reason: String,
    #[serde(skip_serializing_if = "Selector::is_empty")]
    pub selector: Selector,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub namespaces: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Brake {
    pub halted_at: Timestamp,
    /// The first few Rollouts whose aborts set it off.
    pub aborted: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resumed_at: Option<Timestamp>,
}

impl Orders {
    /// An entry that cannot be read holds all that it might have, as whoever wrote it meant to hold something.
    pub fn read(data: &BTreeMap<String, String>) -> Self {
        let mut orders = Self::default();
        for (key, text) in data {
            if let Some(limit) = key.strip_prefix(BRAKE_PREFIX) {
                orders.brakes.insert(limit.to_owned(), serde_json::from_str(text).unwrap_or_default());
            } else if key.starts_with(FREEZE_PREFIX) {
                let unreadable = |why| Freeze { reason: format!("{key} cannot be read: {why}"), ..Freeze::default() };
                orders.freezes.insert(key.clone(), serde_json::from_str(text).unwrap_or_else(unreadable));
            }
        }
        orders
    }
}

impl Freeze {
    pub fn is_in_force(&self, now: Timestamp) -> bool {
        self.until.is_none_or(|until| now < until)
    }

    pub fn covers(&self, namespace: &str, labels: &StringMap) -> bool {
        covers(&self.selector, &self.namespaces, namespace, labels)
    }

    /// Whom it holds, in words.
    pub fn scope(&self) -> String {
        let whom =
            if self.selector.is_empty() { "all Rollouts".into() } else { format!("Rollouts with {}", self.selector) };
        if self.namespaces.is_empty() { whom } else { format!("{whom} in {}", self.namespaces.join(", ")) }
    }

    pub fn message(&self) -> String {
        let until =
            self.until.map_or("they are thawed".into(), |time| time.strftime("%a %Y-%m-%d %H:%M UTC").to_string());
        format!("releases are frozen until {until}: {}", self.reason)
    }
}

impl Brake {
    pub fn is_halted(&self) -> bool {
        self.resumed_at.is_none()
    }
}
