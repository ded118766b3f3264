//! What a Rollout reports, and the commands that users write into it.

use ecow::EcoString;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::wire::{is_default, open_enum};
use crate::{AlbStatus, StepPluginStatus, merge_patch};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct RolloutStatus {
    #[serde(skip_serializing_if = "is_default")]
    pub abort: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub pause_conditions: Vec<PauseCondition>,
    #[serde(skip_serializing_if = "is_default")]
    pub controller_pause: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub aborted_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub current_pod_hash: String,
    #[serde(skip_serializing_if = "is_default")]
    pub current_step_hash: String,
    #[serde(skip_serializing_if = "is_default")]
    pub replicas: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub updated_replicas: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub ready_replicas: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub available_replicas: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub current_step_index: Option<i32>,
    #[serde(skip_serializing_if = "is_default")]
    pub collision_count: Option<i32>,
    /// A decimal number.
    #[serde(skip_serializing_if = "is_default")]
    pub observed_generation: String,
    #[serde(skip_serializing_if = "is_default", deserialize_with = "crate::wire::exact_list")]
    pub conditions: Vec<Condition>,
    pub canary: CanaryStatus,
    pub blue_green: BlueGreenStatus,
    #[serde(rename = "HPAReplicas", skip_serializing_if = "is_default")]
    pub hpa_replicas: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub selector: String,
    /// The hash of the stable ReplicaSet.
    #[serde(rename = "stableRS", skip_serializing_if = "is_default")]
    pub stable_rs: String,
    #[serde(skip_serializing_if = "is_default")]
    pub restarted_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub promote_full: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub phase: Option<Phase>,
    #[serde(skip_serializing_if = "is_default")]
    pub message: String,
    #[serde(skip_serializing_if = "is_default")]
    pub workload_observed_generation: String,
    #[serde(skip_serializing_if = "is_default")]
    pub duration: Option<DurationStatus>,
    /// The last of `albs`. Both are in the part of the schema that is left open.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(skip)]
    pub alb: Option<Box<AlbStatus>>,
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(skip)]
    pub albs: Vec<AlbStatus>,
    /// A JSON pointer to each stored value that could not be read, and so is absent here. A time that cannot be absent
    /// is the Unix epoch.
    #[serde(skip)]
    pub unreadable: Vec<String>,
}

impl RolloutStatus {
    pub fn condition(&self, kind: &ConditionType) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.kind == *kind)
    }

    pub fn pause_condition(&self, reason: &PauseReason) -> Option<&PauseCondition> {
        self.pause_conditions.iter().find(|pause| pause.reason == *reason)
    }

    pub fn is_fully_promoted(&self) -> bool {
        self.stable_rs == self.current_pod_hash
    }

    /// The Experiments' Services that the weights list.
    pub fn additional_weights(&self) -> &[WeightDestination] {
        self.canary.weights.as_ref().map_or(&[], |weights| &weights.additional)
    }

    /// The merge patch from this status to `next`, if they differ. It never mentions a field that we do not know.
    pub fn patch_to(&self, next: &Self) -> Option<Value> {
        if self == next {
            return None;
        }
        let mut stored = json!(self);
        // Something is stored there, which the patch must replace or remove.
        for (parent, key) in self.unreadable.iter().filter_map(|pointer| pointer.rsplit_once('/')) {
            if let Some(Value::Object(fields)) = stored.pointer_mut(parent) {
                fields.insert(key.to_owned(), json!([null]));
            }
        }
        Some(merge_patch::between(&stored, &json!(next)))
    }
}

open_enum!(Phase { Healthy = "Healthy", Degraded = "Degraded", Progressing = "Progressing", Paused = "Paused" });

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["reason", "startTime"]))]
pub struct PauseCondition {
    pub reason: PauseReason,
    pub start_time: Timestamp,
}

open_enum!(PauseReason {
    CanaryPauseStep = "CanaryPauseStep",
    BlueGreenPause = "BlueGreenPause",
    InconclusiveAnalysisRun = "InconclusiveAnalysisRun",
    InconclusiveExperiment = "InconclusiveExperiment",
});

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    #[serde(rename = "type")]
    pub kind: ConditionType,
    pub status: ConditionStatus,
    pub last_update_time: Timestamp,
    pub last_transition_time: Timestamp,
    #[schemars(with = "String")]
    pub reason: EcoString,
    #[schemars(with = "String")]
    pub message: EcoString,
}

open_enum!(ConditionType {
    Available = "Available",
    Completed = "Completed",
    Healthy = "Healthy",
    InvalidSpec = "InvalidSpec",
    Paused = "Paused",
    Progressing = "Progressing",
    ReplicaFailure = "ReplicaFailure",
    Waiting = "Waiting",
    WorkloadNotDrained = "WorkloadNotDrained",
});

open_enum!(ConditionStatus { True = "True", False = "False", Unknown = "Unknown" });

impl From<bool> for ConditionStatus {
    fn from(holds: bool) -> Self {
        if holds { Self::True } else { Self::False }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CanaryStatus {
    #[serde(skip_serializing_if = "is_default")]
    pub current_step_analysis_run_status: Option<AnalysisRunRef>,
    #[serde(skip_serializing_if = "is_default")]
    pub current_background_analysis_run_status: Option<AnalysisRunRef>,
    #[serde(skip_serializing_if = "is_default")]
    pub current_experiment: String,
    #[serde(skip_serializing_if = "is_default")]
    pub weights: Option<TrafficWeights>,
    #[serde(skip_serializing_if = "is_default")]
    pub stable_ping_pong: Option<PingPongSide>,
    /// In the part of the schema that is left open.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(skip)]
    pub step_plugin_statuses: Vec<StepPluginStatus>,
}

open_enum!(PingPongSide { Ping = "ping", Pong = "pong" });

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct TrafficWeights {
    pub canary: WeightDestination,
    pub stable: WeightDestination,
    #[serde(skip_serializing_if = "is_default")]
    pub additional: Vec<WeightDestination>,
    #[serde(skip_serializing_if = "is_default")]
    pub verified: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct WeightDestination {
    pub weight: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub service_name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub pod_template_hash: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct BlueGreenStatus {
    #[serde(skip_serializing_if = "is_default")]
    pub preview_selector: String,
    #[serde(skip_serializing_if = "is_default")]
    pub active_selector: String,
    #[serde(skip_serializing_if = "is_default")]
    pub scale_up_preview_check_point: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub pre_promotion_analysis_run_status: Option<AnalysisRunRef>,
    #[serde(skip_serializing_if = "is_default")]
    pub post_promotion_analysis_run_status: Option<AnalysisRunRef>,
}

/// An AnalysisRun of this Rollout, and where it stands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AnalysisRunRef {
    pub name: String,
    #[schemars(with = "String")]
    pub status: crate::AnalysisPhase,
    #[serde(skip_serializing_if = "is_default")]
    pub message: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct DurationStatus {
    #[serde(skip_serializing_if = "is_default")]
    pub rollout_started_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub manual_pause_started_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub total_manual_pause_duration_seconds: Option<i64>,
    #[serde(skip_serializing_if = "is_default")]
    pub finished_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub completion_status: Option<CompletionStatus>,
}

open_enum!(CompletionStatus {
    Promoted = "Promoted",
    FastPromoted = "FastPromoted",
    Aborted = "Aborted",
    Superseded = "Superseded",
    RolledBack = "RolledBack",
    FastRolledBack = "FastRolledBack",
});
