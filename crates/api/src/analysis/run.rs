//! The AnalysisRun resource, and what it asks for.

use serde::{Deserialize, Serialize};

use super::{AnalysisPhase, AnalysisRunStatus};
use crate::wire::is_default;
use crate::{DryRun, FieldRef, MeasurementRetention, ObjectMeta, RawJson, SpecError};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AnalysisRun {
    pub metadata: ObjectMeta,
    pub spec: AnalysisRunSpec,
    #[serde(skip_serializing_if = "is_default")]
    pub status: AnalysisRunStatus,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AnalysisRunSpec {
    /// As written: any string may hold `{{args.name}}`. With those filled in, each is a [`super::Metric`].
    pub metrics: Vec<RawJson>,
    #[serde(skip_serializing_if = "is_default")]
    pub args: Vec<Argument>,
    #[serde(skip_serializing_if = "is_default")]
    pub terminate: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub dry_run: Vec<DryRun>,
    #[serde(skip_serializing_if = "is_default")]
    pub measurement_retention: Vec<MeasurementRetention>,
    #[serde(skip_serializing_if = "is_default")]
    pub ttl_strategy: Option<TtlStrategy>,
    /// Set by whoever had to leave a part of the spec unread, which makes it invalid.
    #[serde(skip)]
    pub unreadable: Option<Box<SpecError>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Argument {
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub value: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub value_from: Option<ValueFrom>,
}

impl Argument {
    pub fn with_value(name: impl Into<String>, value: impl Into<String>) -> Self {
        Self { name: name.into(), value: Some(value.into()), value_from: None }
    }

    pub fn secret(&self) -> Option<&SecretKeyRef> {
        self.value_from.as_ref()?.secret_key_ref.as_ref()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ValueFrom {
    #[serde(skip_serializing_if = "is_default")]
    pub secret_key_ref: Option<SecretKeyRef>,
    /// Means something only in a Rollout, which passes the value on.
    #[serde(skip_serializing_if = "is_default")]
    pub field_ref: Option<FieldRef>,
}

/// One key of a Secret in the run's namespace.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct SecretKeyRef {
    pub name: String,
    pub key: String,
}

/// How long a finished run is kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TtlStrategy {
    #[serde(skip_serializing_if = "is_default")]
    pub seconds_after_completion: Option<i32>,
    #[serde(skip_serializing_if = "is_default")]
    pub seconds_after_failure: Option<i32>,
    #[serde(skip_serializing_if = "is_default")]
    pub seconds_after_success: Option<i32>,
}

impl TtlStrategy {
    pub fn seconds_after(&self, phase: AnalysisPhase) -> Option<i32> {
        let specific = match phase {
            AnalysisPhase::Successful => self.seconds_after_success,
            AnalysisPhase::Failed => self.seconds_after_failure,
            _ => None,
        };
        specific.or(self.seconds_after_completion)
    }
}
