//! The JSON of the admin port's `GET /v1/releases`: the gates, and who waits at them.
//!
//! Readers ignore fields they do not know, and every field has a default, so the reply can grow.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::orders::{Brake, Freeze};

pub const PATH: &str = "/v1/releases";

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Report {
    pub limits: Vec<LimitReport>,
    pub windows: Vec<WindowReport>,
    pub freezes: Vec<Freeze>,
    /// The updates that may not start yet.
    pub queued: Vec<Queued>,
    /// Why freezes and brakes cannot be read or stored.
    pub problem: Option<String>,
}

/// A limit that counts each namespace apart has one of these for each that is busy.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LimitReport {
    pub name: String,
    pub namespace: String,
    pub active: u64,
    pub max_active: Option<u32>,
    pub surge_pods: u64,
    pub max_surge_pods: Option<u32>,
    pub waiting: usize,
    pub halted: Option<Brake>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct WindowReport {
    pub name: String,
    pub closed: bool,
    pub until: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Queued {
    pub namespace: String,
    pub name: String,
    /// That of its `Waiting` condition.
    pub reason: String,
    pub message: String,
    /// In the line of the limit that holds it, from 1.
    pub place: Option<usize>,
}

impl Report {
    pub fn find(&self, namespace: &str, name: &str) -> Option<&Queued> {
        let at = self.queued.binary_search_by_key(&(namespace, name), |it| (&it.namespace, &it.name));
        self.queued.get(at.ok()?)
    }
}
