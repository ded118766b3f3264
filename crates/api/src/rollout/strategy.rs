//! The two ways to move from one revision to the next.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CanaryStep, RolloutAnalysis, TrafficRouting};
use crate::wire::{is_default, open_enum};
use crate::{IntOrString, StringMap};

/// Runs the new revision in full beside the old one, then switches a Service over.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["activeService"]))]
pub struct BlueGreenStrategy {
    /// The Service that carries live traffic.
    pub active_service: String,
    /// A Service that selects the new revision from the start.
    #[serde(skip_serializing_if = "is_default")]
    pub preview_service: String,
    /// The size of the new revision until it is promoted.
    #[serde(skip_serializing_if = "is_default")]
    pub preview_replica_count: Option<i32>,
    /// False pauses before the switch until a user promotes. Defaults to true.
    #[serde(skip_serializing_if = "is_default")]
    pub auto_promotion_enabled: Option<bool>,
    /// Pauses this long before the switch.
    #[serde(skip_serializing_if = "is_default")]
    pub auto_promotion_seconds: i32,
    /// How many pods a restart may take down at once.
    #[serde(skip_serializing_if = "is_default")]
    pub max_unavailable: Option<IntOrString>,
    /// How long the old revision keeps its pods after the switch. Defaults to 30.
    #[serde(skip_serializing_if = "is_default")]
    pub scale_down_delay_seconds: Option<i32>,
    /// How many old revisions may wait out that delay at once.
    #[serde(skip_serializing_if = "is_default")]
    pub scale_down_delay_revision_limit: Option<i32>,
    #[serde(skip_serializing_if = "is_default")]
    pub pre_promotion_analysis: Option<RolloutAnalysis>,
    #[serde(skip_serializing_if = "is_default")]
    pub anti_affinity: Option<AntiAffinity>,
    #[serde(skip_serializing_if = "is_default")]
    pub post_promotion_analysis: Option<RolloutAnalysis>,
    #[serde(skip_serializing_if = "is_default")]
    pub preview_metadata: Option<PodMetadata>,
    #[serde(skip_serializing_if = "is_default")]
    pub active_metadata: Option<PodMetadata>,
    /// How long an aborted revision keeps its pods. Defaults to 30; 0 keeps them.
    #[serde(skip_serializing_if = "is_default")]
    pub abort_scale_down_delay_seconds: Option<i32>,
}

/// Moves pods or traffic to the new revision in steps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CanaryStrategy {
    /// A Service that selects only the new revision.
    #[serde(skip_serializing_if = "is_default")]
    pub canary_service: String,
    /// A Service that selects only the stable revision.
    #[serde(skip_serializing_if = "is_default")]
    pub stable_service: String,
    #[serde(skip_serializing_if = "is_default", deserialize_with = "crate::wire::exact_list")]
    pub steps: Vec<CanaryStep>,
    #[serde(skip_serializing_if = "is_default")]
    pub traffic_routing: Option<TrafficRouting>,
    /// Pods, or a percentage rounded down. Defaults to 25%.
    #[serde(skip_serializing_if = "is_default")]
    pub max_unavailable: Option<IntOrString>,
    /// Pods, or a percentage rounded up. Defaults to 25%.
    #[serde(skip_serializing_if = "is_default")]
    pub max_surge: Option<IntOrString>,
    /// An analysis that runs in the background during the steps.
    #[serde(skip_serializing_if = "is_default")]
    pub analysis: Option<RolloutAnalysis>,
    #[serde(skip_serializing_if = "is_default")]
    pub anti_affinity: Option<AntiAffinity>,
    #[serde(skip_serializing_if = "is_default")]
    pub canary_metadata: Option<PodMetadata>,
    #[serde(skip_serializing_if = "is_default")]
    pub stable_metadata: Option<PodMetadata>,
    /// With traffic routing, how long the old revision keeps its pods. Defaults to 30.
    #[serde(skip_serializing_if = "is_default")]
    pub scale_down_delay_seconds: Option<i32>,
    /// How many old revisions may wait out that delay at once.
    #[serde(skip_serializing_if = "is_default")]
    pub scale_down_delay_revision_limit: Option<i32>,
    /// With traffic routing, how long an aborted revision keeps its pods. Defaults to 30.
    #[serde(skip_serializing_if = "is_default")]
    pub abort_scale_down_delay_seconds: Option<i32>,
    /// With traffic routing, shrinks the stable revision as its weight falls.
    #[serde(skip_serializing_if = "is_default")]
    pub dynamic_stable_scale: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub ping_pong: Option<PingPong>,
    /// With traffic routing, the fewest pods of a revision that has any.
    #[serde(skip_serializing_if = "is_default")]
    pub min_pods_per_replica_set: Option<i32>,
    #[serde(skip_serializing_if = "is_default")]
    pub replica_progress_threshold: Option<ReplicaProgressThreshold>,
}

/// Two Services that take turns at being the stable one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["pingService", "pongService"]))]
pub struct PingPong {
    pub ping_service: String,
    pub pong_service: String,
}

/// How many of the canary's pods must be available for a step to go on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["type", "value"]))]
pub struct ReplicaProgressThreshold {
    /// `Percent` or `Pods`.
    #[serde(rename = "type")]
    pub unit: ThresholdUnit,
    pub value: i32,
}

open_enum!(ThresholdUnit { Percent = "Percent", Pods = "Pods" });

/// Keeps the new revision's pods off the nodes of the stable one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AntiAffinity {
    #[serde(rename = "preferredDuringSchedulingIgnoredDuringExecution", skip_serializing_if = "is_default")]
    pub preferred: Option<PreferredAntiAffinity>,
    #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution", skip_serializing_if = "is_default")]
    pub required: Option<RequiredAntiAffinity>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["weight"]))]
pub struct PreferredAntiAffinity {
    /// From 1 to 100.
    pub weight: i32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RequiredAntiAffinity {}

/// Labels and annotations to add.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct PodMetadata {
    #[serde(skip_serializing_if = "is_default")]
    pub labels: StringMap,
    #[serde(skip_serializing_if = "is_default")]
    pub annotations: StringMap,
}
