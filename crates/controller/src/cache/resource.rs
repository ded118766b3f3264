//! The kinds of object that the controller reads or writes, and where the API server serves them.

use kube::core::{ApiResource, DynamicObject, GroupVersionKind, Request, Resource as _};
use rollweir_api::{WorkloadKind, names};
use rollweir_engine::plan::Kind;

use crate::metrics::Driven;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resource {
    group: &'static str,
    version: &'static str,
    pub kind: &'static str,
    pub plural: &'static str,
}

impl Resource {
    pub const ROLLOUT: Self = Self::argo("Rollout", "rollouts");
    pub const ANALYSIS_RUN: Self = Self::argo("AnalysisRun", "analysisruns");
    pub const ANALYSIS_TEMPLATE: Self = Self::argo("AnalysisTemplate", "analysistemplates");
    pub const CLUSTER_ANALYSIS_TEMPLATE: Self = Self::argo("ClusterAnalysisTemplate", "clusteranalysistemplates");
    pub const EXPERIMENT: Self = Self::argo("Experiment", "experiments");
    pub const REPLICA_SET: Self = Self::built_in("apps", "ReplicaSet", "replicasets");
    pub const DEPLOYMENT: Self = Self::built_in("apps", "Deployment", "deployments");
    pub const JOB: Self = Self::built_in("batch", "Job", "jobs");
    pub const SERVICE: Self = Self::built_in("", "Service", "services");
    pub const POD: Self = Self::built_in("", "Pod", "pods");
    pub const POD_TEMPLATE: Self = Self::built_in("", "PodTemplate", "podtemplates");
    pub const EVENT: Self = Self::built_in("", "Event", "events");
    pub const SECRET: Self = Self::built_in("", "Secret", "secrets");
    pub const CONFIG_MAP: Self = Self::built_in("", "ConfigMap", "configmaps");

    const fn argo(kind: &'static str, plural: &'static str) -> Self {
        Self { group: names::GROUP, version: names::VERSION, kind, plural }
    }

    const fn built_in(group: &'static str, kind: &'static str, plural: &'static str) -> Self {
        Self { group, version: "v1", kind, plural }
    }

    pub fn is_custom(self) -> bool {
        self.group == names::GROUP
    }

    pub fn api_resource(self) -> ApiResource {
        ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(self.group, self.version, self.kind), self.plural)
    }

    /// A builder of requests for objects of this kind in one namespace.
    pub fn requests(self, namespace: &str) -> Request {
        Request::new(DynamicObject::url_path(&self.api_resource(), Some(namespace)))
    }
}

impl From<Kind> for Resource {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Rollout => Self::ROLLOUT,
            Kind::ReplicaSet => Self::REPLICA_SET,
            Kind::Service => Self::SERVICE,
            Kind::Pod => Self::POD,
            Kind::Deployment => Self::DEPLOYMENT,
            Kind::Job => Self::JOB,
            Kind::AnalysisRun => Self::ANALYSIS_RUN,
            Kind::Experiment => Self::EXPERIMENT,
        }
    }
}

impl From<WorkloadKind> for Resource {
    fn from(kind: WorkloadKind) -> Self {
        match kind {
            WorkloadKind::Deployment => Self::DEPLOYMENT,
            WorkloadKind::ReplicaSet => Self::REPLICA_SET,
            WorkloadKind::PodTemplate => Self::POD_TEMPLATE,
        }
    }
}

impl From<Driven> for Resource {
    fn from(kind: Driven) -> Self {
        match kind {
            Driven::Rollout => Self::ROLLOUT,
            Driven::AnalysisRun => Self::ANALYSIS_RUN,
            Driven::Experiment => Self::EXPERIMENT,
        }
    }
}
