//! One metric of a run, once arguments have been filled in. It may hold a Secret's value, so it has no `Debug`.

use serde::Deserialize;
use serde_json::Value;

use super::{PrometheusMetric, WebMetric};
use crate::{IntOrString, PodMetadata};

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
    pub provider: MetricProvider,
}

/// Exactly one provider must be set.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct MetricProvider {
    pub prometheus: Option<PrometheusMetric>,
    pub web: Option<WebMetric>,
    pub job: Option<JobMetric>,
}

/// A Job whose outcome is the measurement.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct JobMetric {
    pub metadata: PodMetadata,
    pub spec: Value,
}
