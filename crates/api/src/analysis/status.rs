//! What an AnalysisRun reports.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::AnalysisPhase;
use crate::StringMap;
use crate::wire::{exact_list, is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AnalysisRunStatus {
    pub phase: AnalysisPhase,
    #[serde(skip_serializing_if = "is_default")]
    pub message: String,
    #[serde(skip_serializing_if = "is_default", deserialize_with = "exact_list")]
    pub metric_results: Vec<MetricResult>,
    #[serde(skip_serializing_if = "is_default")]
    pub started_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub completed_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub run_summary: RunSummary,
    #[serde(skip_serializing_if = "is_default")]
    pub dry_run_summary: RunSummary,
}

impl AnalysisRunStatus {
    pub fn result(&self, metric: &str) -> Option<&MetricResult> {
        self.metric_results.iter().find(|result| result.name == metric)
    }
}

/// How many metrics there are, and how the finished ones ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunSummary {
    #[serde(skip_serializing_if = "is_default")]
    pub count: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub successful: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub failed: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub inconclusive: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub error: i32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MetricResult {
    pub name: String,
    pub phase: AnalysisPhase,
    /// The latest few, oldest first.
    #[serde(skip_serializing_if = "is_default", deserialize_with = "exact_list")]
    pub measurements: Vec<Measurement>,
    #[serde(skip_serializing_if = "is_default")]
    pub message: String,
    /// Finished measurements, errors aside.
    #[serde(skip_serializing_if = "is_default")]
    pub count: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub successful: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub failed: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub inconclusive: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub error: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub consecutive_error: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub consecutive_success: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub dry_run: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub metadata: StringMap,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Measurement {
    pub phase: AnalysisPhase,
    #[serde(skip_serializing_if = "is_default")]
    pub message: String,
    #[serde(skip_serializing_if = "is_default")]
    pub started_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub finished_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub value: String,
    #[serde(skip_serializing_if = "is_default")]
    pub metadata: StringMap,
    /// When to ask the provider again about an unfinished measurement. A Job is followed by its watch instead.
    #[serde(skip_serializing_if = "is_default")]
    pub resume_at: Option<Timestamp>,
}
