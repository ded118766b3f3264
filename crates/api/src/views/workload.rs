//! The target of a `workloadRef`: a Deployment, a ReplicaSet or a PodTemplate.

use serde::{Deserialize, Serialize};

use crate::wire::is_default;
use crate::{LabelSelector, ObjectMeta, PodTemplate};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Workload {
    pub metadata: ObjectMeta,
    #[serde(skip_serializing_if = "is_default")]
    pub spec: WorkloadSpec,
    /// Where the PodTemplate kind keeps it. Read [`Workload::pod_template`] instead.
    #[serde(skip_serializing_if = "is_default")]
    pub template: Option<PodTemplate>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct WorkloadSpec {
    #[serde(skip_serializing_if = "is_default")]
    pub replicas: Option<i32>,
    #[serde(skip_serializing_if = "is_default")]
    pub selector: Option<LabelSelector>,
    #[serde(skip_serializing_if = "is_default")]
    pub template: PodTemplate,
}

impl Workload {
    pub fn pod_template(&self) -> &PodTemplate {
        self.template.as_ref().unwrap_or(&self.spec.template)
    }
}
