//! How a Rollout refers to analysis templates and gives them arguments.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::StringMap;
use crate::wire::{is_default, open_enum};

/// An AnalysisRun made from templates.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct RolloutAnalysis {
    #[serde(skip_serializing_if = "is_default")]
    pub templates: Vec<AnalysisTemplateRef>,
    #[serde(skip_serializing_if = "is_default")]
    pub args: Vec<RolloutArgument>,
    #[serde(skip_serializing_if = "is_default")]
    pub dry_run: Vec<DryRun>,
    #[serde(skip_serializing_if = "is_default")]
    pub measurement_retention: Vec<MeasurementRetention>,
    #[serde(skip_serializing_if = "is_default")]
    pub analysis_run_metadata: Option<AnalysisRunMetadata>,
    /// Background analysis only: the index of the step at which it starts.
    #[serde(skip_serializing_if = "is_default")]
    pub starting_step: Option<i32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AnalysisTemplateRef {
    pub template_name: String,
    /// True for a ClusterAnalysisTemplate.
    #[serde(skip_serializing_if = "is_default")]
    pub cluster_scope: Option<bool>,
}

impl AnalysisTemplateRef {
    pub fn is_cluster_scope(&self) -> bool {
        self.cluster_scope == Some(true)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["name"]))]
pub struct RolloutArgument {
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub value: String,
    #[serde(skip_serializing_if = "is_default")]
    pub value_from: Option<ArgumentSource>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ArgumentSource {
    /// `Stable` or `Latest`.
    #[serde(skip_serializing_if = "is_default")]
    pub pod_template_hash_value: Option<HashSource>,
    #[serde(skip_serializing_if = "is_default")]
    pub field_ref: Option<FieldRef>,
}

open_enum!(HashSource { Stable = "Stable", Latest = "Latest" });

/// A field of the Rollout.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["fieldPath"]))]
pub struct FieldRef {
    pub field_path: String,
}

/// Metrics that are measured but do not affect the result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["metricName"]))]
pub struct DryRun {
    /// A regular expression.
    pub metric_name: String,
}

/// How many measurements of a metric to keep.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["limit", "metricName"]))]
pub struct MeasurementRetention {
    /// A regular expression.
    pub metric_name: String,
    pub limit: i32,
}

/// Labels and annotations for the AnalysisRun.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AnalysisRunMetadata {
    #[serde(skip_serializing_if = "is_default")]
    pub labels: StringMap,
    #[serde(skip_serializing_if = "is_default")]
    pub annotations: StringMap,
}
