//! A ReplicaSet.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::wire::is_default;
use crate::{ConditionStatus, LabelSelector, ObjectMeta, PodMetadata, PodTemplate, names};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ReplicaSet {
    pub metadata: ObjectMeta,
    pub spec: ReplicaSetSpec,
    pub status: ReplicaSetStatus,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ReplicaSetSpec {
    pub replicas: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub min_ready_seconds: i32,
    pub selector: LabelSelector,
    pub template: PodTemplate,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ReplicaSetStatus {
    pub replicas: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub ready_replicas: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub available_replicas: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub observed_generation: i64,
    #[serde(skip_serializing_if = "is_default")]
    pub conditions: Vec<ReplicaSetCondition>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ReplicaSetCondition {
    #[serde(rename = "type")]
    pub kind: String,
    pub status: ConditionStatus,
    #[serde(skip_serializing_if = "is_default")]
    pub last_transition_time: Option<Timestamp>,
    pub reason: String,
    pub message: String,
}

impl ReplicaSet {
    /// The hash label; empty on a ReplicaSet that no Rollout made.
    pub fn hash(&self) -> &str {
        self.metadata.pod_template_hash().unwrap_or_default()
    }

    /// Gives up its own copy of what it has in common with `other`. False if their templates have little.
    pub fn share_with(&mut self, other: &Self) -> bool {
        self.metadata.share_with(&other.metadata);
        self.spec.selector.match_labels.share_with(&self.metadata.labels);
        self.spec.template.share_with(&other.spec.template, &self.metadata.labels)
    }

    pub fn scale_down_deadline(&self) -> Option<Timestamp> {
        self.metadata.annotations.get(names::SCALE_DOWN_DEADLINE_ANNOTATION)?.parse().ok()
    }

    /// The canary, stable, preview or active metadata that was added to the template.
    pub fn ephemeral_metadata(&self) -> PodMetadata {
        let recorded = self.metadata.annotations.get(names::EPHEMERAL_METADATA_ANNOTATION);
        recorded.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
    }

    /// Why pods cannot be created or deleted, if they cannot.
    pub fn replica_failure(&self) -> Option<&ReplicaSetCondition> {
        self.status.conditions.iter().find(|condition| condition.kind == "ReplicaFailure")
    }

    /// The template as its Rollout had it, but for Kubernetes' defaults: what an undo goes back to.
    pub fn source_template(&self) -> serde_json::Value {
        self.spec.template.without(&self.ephemeral_metadata())
    }

    /// Whether this runs `template`, apart from Kubernetes' defaults and from what a controller added: the hash
    /// label, ephemeral metadata and the anti-affinity term.
    pub fn runs(&self, template: &PodTemplate) -> bool {
        self.spec.template.is_derived_from(template, || self.ephemeral_metadata())
    }
}
