//! What the status records of the steps that plugins carry out.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::RawJson;
use crate::wire::{is_default, open_enum};

/// There is one for each step and operation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct StepPluginStatus {
    pub index: i32,
    pub name: String,
    pub operation: StepOperation,
    #[serde(skip_serializing_if = "is_default")]
    pub phase: Option<StepPhase>,
    #[serde(skip_serializing_if = "is_default")]
    pub message: String,
    #[serde(skip_serializing_if = "is_default")]
    pub started_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub updated_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub finished_at: Option<Timestamp>,
    /// How long after `updated_at` the plugin is called again.
    #[serde(skip_serializing_if = "is_default")]
    pub backoff: String,
    #[serde(skip_serializing_if = "is_default")]
    pub executions: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub disabled: bool,
    /// The plugin's own, which it gets back with the next call.
    #[serde(skip_serializing_if = "is_default")]
    pub status: Option<RawJson>,
}

open_enum!(StepOperation { Run = "Run", Terminate = "Terminate", Abort = "Abort" });
open_enum!(StepPhase { Running = "Running", Successful = "Successful", Failed = "Failed", Error = "Error" });
