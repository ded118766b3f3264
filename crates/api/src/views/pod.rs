//! A Pod: its metadata, whether it is ready, and why its containers wait.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};

use crate::wire::{exact_list, is_default};
use crate::{ConditionStatus, ObjectMeta};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Pod {
    pub metadata: ObjectMeta,
    pub status: PodStatus,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodStatus {
    #[serde(skip_serializing_if = "is_default")]
    pub phase: String,
    /// Only `Ready`.
    #[serde(skip_serializing_if = "is_default", deserialize_with = "ready_condition")]
    pub conditions: Vec<PodCondition>,
    #[serde(skip_serializing_if = "is_default", deserialize_with = "exact_list")]
    pub init_container_statuses: Vec<ContainerStatus>,
    #[serde(skip_serializing_if = "is_default", deserialize_with = "exact_list")]
    pub container_statuses: Vec<ContainerStatus>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodCondition {
    #[serde(rename = "type")]
    pub kind: String,
    pub status: ConditionStatus,
    #[serde(skip_serializing_if = "is_default")]
    pub last_transition_time: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ContainerStatus {
    pub ready: bool,
    pub restart_count: i32,
    pub state: ContainerState,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ContainerState {
    #[serde(skip_serializing_if = "is_default")]
    pub waiting: Option<Box<ContainerWait>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ContainerWait {
    pub reason: String,
    #[serde(skip_serializing_if = "is_default")]
    pub message: String,
}

impl Pod {
    pub fn is_ready(&self) -> bool {
        self.ready_since().is_some()
    }

    pub fn is_older_than(&self, time: Timestamp) -> bool {
        self.metadata.creation_timestamp.is_some_and(|created| created < time)
    }

    pub fn ready_since(&self) -> Option<Timestamp> {
        let mut conditions = self.status.conditions.iter();
        let ready = conditions.find(|ready| ready.kind == "Ready" && ready.status == ConditionStatus::True)?;
        Some(ready.last_transition_time.unwrap_or_default())
    }

    /// Whether it has ended for good, as an evicted pod has.
    pub fn is_finished(&self) -> bool {
        matches!(self.status.phase.as_str(), "Succeeded" | "Failed")
    }

    /// Why containers have not started, such as `ImagePullBackOff`.
    pub fn waits(&self) -> impl Iterator<Item = &ContainerWait> {
        let containers = self.status.init_container_statuses.iter().chain(&self.status.container_statuses);
        containers.filter_map(|container| container.state.waiting.as_deref())
    }
}

fn ready_condition<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<PodCondition>, D::Error> {
    let mut conditions: Vec<PodCondition> = exact_list(deserializer)?;
    conditions.retain(|condition| condition.kind == "Ready");
    conditions.shrink_to_fit();
    Ok(conditions)
}
