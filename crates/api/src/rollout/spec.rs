//! What a Rollout asks for, whatever its strategy.

use std::sync::Arc;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AntiAffinity, BlueGreenStrategy, CanaryStep, CanaryStrategy, Router, TrafficRouting};
use crate::wire::{is_default, open_enum};
use crate::{LabelSelector, PodMetadata, PodTemplate, SpecError};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct RolloutSpec {
    /// The number of pods wanted. Defaults to 1.
    #[serde(skip_serializing_if = "is_default")]
    pub replicas: Option<i32>,
    #[serde(skip_serializing_if = "is_default")]
    pub selector: Option<LabelSelector>,
    /// The pods to run. A change starts a new revision. Absent with `workloadRef`.
    #[serde(skip_serializing_if = "is_default")]
    pub template: PodTemplate,
    /// A Deployment, ReplicaSet or PodTemplate to take the pod template from.
    #[serde(skip_serializing_if = "is_default")]
    pub workload_ref: Option<WorkloadRef>,
    /// How long a pod must be ready before it counts as available.
    #[serde(skip_serializing_if = "is_default")]
    pub min_ready_seconds: i32,
    /// Going back to one of this many recent revisions skips the steps.
    #[serde(skip_serializing_if = "is_default")]
    pub rollback_window: Option<RollbackWindow>,
    pub strategy: Strategy,
    /// How many old ReplicaSets to keep. Defaults to 10.
    #[serde(skip_serializing_if = "is_default")]
    pub revision_history_limit: Option<i32>,
    /// Holds the update where it is.
    #[serde(skip_serializing_if = "is_default")]
    pub paused: bool,
    /// How long an update may go without progress before it is Degraded. Defaults to 600.
    #[serde(skip_serializing_if = "is_default")]
    pub progress_deadline_seconds: Option<i32>,
    /// Aborts an update that passes its progress deadline.
    #[serde(skip_serializing_if = "is_default")]
    pub progress_deadline_abort: bool,
    /// Evicts the pods created before this time.
    #[serde(skip_serializing_if = "is_default")]
    pub restart_at: Option<Timestamp>,
    /// How many finished AnalysisRuns and Experiments to keep.
    #[serde(skip_serializing_if = "is_default")]
    pub analysis: Option<AnalysisHistory>,
    /// Unknown fields, and fields of the wrong type. While there are any, other fields here may be missing too.
    #[serde(skip)]
    pub unreadable: Vec<SpecError>,
}

impl RolloutSpec {
    pub fn replicas(&self) -> i32 {
        self.replicas.unwrap_or(1)
    }

    pub fn revision_history_limit(&self) -> i32 {
        self.revision_history_limit.unwrap_or(10)
    }

    pub fn progress_deadline_seconds(&self) -> i32 {
        self.progress_deadline_seconds.unwrap_or(600)
    }

    pub fn successful_run_history_limit(&self) -> i32 {
        self.analysis.as_ref().and_then(|history| history.successful_run_history_limit).unwrap_or(5)
    }

    pub fn unsuccessful_run_history_limit(&self) -> i32 {
        self.analysis.as_ref().and_then(|history| history.unsuccessful_run_history_limit).unwrap_or(5)
    }

    pub fn canary(&self) -> Option<&CanaryStrategy> {
        self.strategy.canary.as_deref()
    }

    pub fn blue_green(&self) -> Option<&BlueGreenStrategy> {
        self.strategy.blue_green.as_deref()
    }

    /// Empty for blue-green.
    pub fn steps(&self) -> &[CanaryStep] {
        self.canary().map_or(&[], |canary| &canary.steps)
    }

    pub fn traffic_routing(&self) -> Option<&TrafficRouting> {
        self.canary()?.traffic_routing.as_ref()
    }

    pub fn routers(&self) -> impl Iterator<Item = Router<'_>> {
        self.traffic_routing().into_iter().flat_map(TrafficRouting::routers)
    }

    /// The weight that stands for all traffic.
    pub fn max_traffic_weight(&self) -> i32 {
        self.traffic_routing().and_then(|routing| routing.max_traffic_weight).unwrap_or(100)
    }

    pub fn anti_affinity(&self) -> Option<&AntiAffinity> {
        let of_canary = self.canary().and_then(|canary| canary.anti_affinity.as_ref());
        of_canary.or_else(|| self.blue_green()?.anti_affinity.as_ref())
    }

    /// Each Service that the strategy names, after its path below `spec.strategy`.
    pub fn named_services(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let canary = self.canary().map(|canary| {
            [("canary.stableService", &canary.stable_service), ("canary.canaryService", &canary.canary_service)]
        });
        let ping_pong = self.canary().and_then(|canary| canary.ping_pong.as_ref()).map(|pair| {
            [("canary.pingPong.pingService", &pair.ping_service), ("canary.pingPong.pongService", &pair.pong_service)]
        });
        let blue_green = self.blue_green().map(|pair| {
            [("blueGreen.activeService", &pair.active_service), ("blueGreen.previewService", &pair.preview_service)]
        });
        let all = [canary, ping_pong, blue_green].into_iter().flatten().flatten();
        all.map(|(path, name)| (path, name.as_str())).filter(|(_, name)| !name.is_empty())
    }

    pub fn names_service(&self, service: &str) -> bool {
        self.named_services().any(|(_, name)| name == service)
    }

    /// The metadata of the stable revision, then that of the new one.
    pub fn ephemeral_metadata(&self) -> [Option<&PodMetadata>; 2] {
        match (self.canary(), self.blue_green()) {
            (Some(canary), _) => [canary.stable_metadata.as_ref(), canary.canary_metadata.as_ref()],
            (None, Some(blue_green)) => [blue_green.active_metadata.as_ref(), blue_green.preview_metadata.as_ref()],
            (None, None) => [None, None],
        }
    }
}

/// Exactly one of `blueGreen` and `canary`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Strategy {
    #[serde(skip_serializing_if = "is_default")]
    pub blue_green: Option<Box<BlueGreenStrategy>>,
    #[serde(skip_serializing_if = "is_default")]
    pub canary: Option<Arc<CanaryStrategy>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct WorkloadRef {
    #[serde(skip_serializing_if = "is_default")]
    pub api_version: String,
    #[serde(skip_serializing_if = "is_default")]
    pub kind: String,
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    /// When the referenced Deployment gives up its pods: `never` (the default), `onsuccess` or `progressively`.
    #[serde(skip_serializing_if = "is_default")]
    pub scale_down: Option<WorkloadScaleDown>,
}

open_enum!(WorkloadScaleDown { Never = "never", OnSuccess = "onsuccess", Progressively = "progressively" });

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum WorkloadKind {
    Deployment,
    ReplicaSet,
    PodTemplate,
}

impl WorkloadKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Deployment => "Deployment",
            Self::ReplicaSet => "ReplicaSet",
            Self::PodTemplate => "PodTemplate",
        }
    }
}

impl WorkloadRef {
    /// None if the kind or its API group is not one that holds a pod template.
    pub fn workload_kind(&self) -> Option<WorkloadKind> {
        let group = self.api_version.split_once('/').map_or("", |(group, _)| group);
        match (group, self.kind.as_str()) {
            ("apps", "Deployment") => Some(WorkloadKind::Deployment),
            ("apps", "ReplicaSet") => Some(WorkloadKind::ReplicaSet),
            ("", "PodTemplate") => Some(WorkloadKind::PodTemplate),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct RollbackWindow {
    #[serde(skip_serializing_if = "is_default")]
    pub revisions: i32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AnalysisHistory {
    /// Defaults to 5.
    #[serde(skip_serializing_if = "is_default")]
    pub successful_run_history_limit: Option<i32>,
    /// Defaults to 5.
    #[serde(skip_serializing_if = "is_default")]
    pub unsuccessful_run_history_limit: Option<i32>,
}
