//! One metric of a run, once arguments have been filled in. It may hold a Secret's value, so it has no `Debug`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::Provider;
use crate::{IntOrString, PodMetadata, RawJson};

/// The most metrics that one run may have.
pub const MAX_METRICS: usize = 200;

/// What can be told of a metric as it is written, at little cost.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct MetricOutline {
    pub name: String,
    provider: BTreeMap<String, IgnoredAny>,
}

impl MetricOutline {
    pub fn of(metric: &RawJson) -> Self {
        serde_json::from_str(metric.as_str()).unwrap_or_default()
    }

    /// The provider that Argo would take it to have.
    pub fn provider(&self) -> Option<&'static Provider> {
        Provider::ALL.iter().find(|provider| self.has_provider(provider.key))
    }

    pub fn has_provider(&self, name: &str) -> bool {
        self.provider.contains_key(name)
    }
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metric {
    pub name: String,
    pub interval: String,
    pub initial_delay: String,
    pub count: Option<IntOrString>,
    pub success_condition: String,
    pub failure_condition: String,
    pub failure_limit: Option<IntOrString>,
    pub inconclusive_limit: Option<IntOrString>,
    pub consecutive_error_limit: Option<IntOrString>,
    pub consecutive_success_limit: Option<IntOrString>,
    /// The settings by provider, of which there must be one.
    pub provider: BTreeMap<String, Value>,
}

/// A Job whose outcome is the measurement.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct JobMetric {
    pub metadata: PodMetadata,
    pub spec: Value,
}
