//! AnalysisTemplate and ClusterAnalysisTemplate, which have one shape.

use serde::{Deserialize, Serialize};

use super::Argument;
use crate::wire::is_default;
use crate::{AnalysisTemplateRef, DryRun, MeasurementRetention, ObjectMeta, RawJson, SpecError};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AnalysisTemplate {
    pub metadata: ObjectMeta,
    pub spec: AnalysisTemplateSpec,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AnalysisTemplateSpec {
    #[serde(skip_serializing_if = "is_default")]
    pub metrics: Vec<RawJson>,
    #[serde(skip_serializing_if = "is_default")]
    pub args: Vec<Argument>,
    #[serde(skip_serializing_if = "is_default")]
    pub dry_run: Vec<DryRun>,
    #[serde(skip_serializing_if = "is_default")]
    pub measurement_retention: Vec<MeasurementRetention>,
    /// Further templates, whose contents join this one's.
    #[serde(skip_serializing_if = "is_default")]
    pub templates: Vec<AnalysisTemplateRef>,
    /// Set by whoever had to leave a part of the spec unread, which makes it invalid.
    #[serde(skip)]
    pub unreadable: Option<Box<SpecError>>,
}
