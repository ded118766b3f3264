//! The canary step that runs an Experiment.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AnalysisRunMetadata, DryRun, PodMetadata, RolloutArgument};
use crate::LabelSelector;
use crate::wire::{is_default, open_enum};

/// Runs short-lived copies of the stable or canary revision.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["templates"]))]
pub struct ExperimentStep {
    pub templates: Vec<ExperimentStepTemplate>,
    /// A duration such as `5m`.
    #[serde(skip_serializing_if = "is_default")]
    pub duration: String,
    #[serde(skip_serializing_if = "is_default")]
    pub analyses: Vec<ExperimentStepAnalysis>,
    #[serde(skip_serializing_if = "is_default")]
    pub dry_run: Vec<DryRun>,
    pub analysis_run_metadata: AnalysisRunMetadata,
    #[serde(skip_serializing_if = "is_default")]
    pub scale_down_delay_seconds: Option<i32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["name", "specRef"]))]
pub struct ExperimentStepTemplate {
    pub name: String,
    /// The revision to copy: `stable` or `canary`.
    pub spec_ref: SpecRef,
    #[serde(skip_serializing_if = "is_default")]
    pub replicas: Option<i32>,
    pub metadata: PodMetadata,
    #[serde(skip_serializing_if = "is_default")]
    pub selector: Option<LabelSelector>,
    /// A share of traffic, taken from the stable revision.
    #[serde(skip_serializing_if = "is_default")]
    pub weight: Option<i32>,
    #[serde(skip_serializing_if = "is_default")]
    pub service: Option<TemplateService>,
}

open_enum!(SpecRef { Stable = "stable", Canary = "canary" });

/// A Service for a template's pods.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct TemplateService {
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["name", "templateName"]))]
pub struct ExperimentStepAnalysis {
    pub name: String,
    pub template_name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub cluster_scope: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    pub args: Vec<RolloutArgument>,
    #[serde(skip_serializing_if = "is_default")]
    pub required_for_completion: bool,
}
