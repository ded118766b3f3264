//! What the controller knows of the cluster: trimmed objects, indexed by owner and by reference.
//!
//! A watch starts on its cache's first use, so a cluster that needs no pods or workloads pays nothing for them.

mod index;
mod pod_schema;
mod raw;
mod resource;
mod size;
mod source;
mod store;
mod table;

use std::sync::Arc;

use kube::Client;
use rollweir_api::analysis::{AnalysisTemplate, CachedRun, Job};
use rollweir_api::experiment::Experiment;
use rollweir_api::{AnalysisTemplateRef, Pod, ReplicaSet, Rollout, Service, Workload, WorkloadKind, names};
use rollweir_budget::{Lane, Priority};
use rollweir_engine::analysis::Templates;
use rollweir_engine::plan::Kind;

pub use self::index::owner_of;
use self::pod_schema::PodSchema;
pub use self::resource::Resource;
pub use self::source::{Source, WatchError};
pub use self::store::{Cached, Store, WriteThrough};
pub use self::table::{Change, Indexed, Reference};
use crate::job_placement::JobPlacement;
use crate::key::Key;

/// Which objects are this controller's.
#[derive(Clone, Debug)]
pub struct Scope {
    /// `None` for all namespaces.
    pub namespace: Option<String>,
    pub instance_id: String,
}

impl Scope {
    fn instance_selector(&self) -> String {
        match self.instance_id.as_str() {
            "" => format!("!{}", names::INSTANCE_LABEL),
            id => format!("{}={id}", names::INSTANCE_LABEL),
        }
    }
}

pub struct Caches {
    pub rollouts: Arc<Store<Rollout>>,
    /// Those that carry the hash label.
    pub replica_sets: Arc<Store<ReplicaSet>>,
    pub services: Arc<Store<Service>>,
    /// Those that carry the hash label.
    pub pods: Arc<Store<Pod>>,
    pub runs: Arc<Store<CachedRun>>,
    pub experiments: Arc<Store<Experiment>>,
    pub templates: Arc<Store<AnalysisTemplate>>,
    pub cluster_templates: Arc<Store<AnalysisTemplate>>,
    /// Those that an AnalysisRun made.
    pub jobs: Arc<Store<Job>>,
    /// The pods of those Jobs, while they are pending.
    pub job_pods: Arc<Store<Pod>>,
    pub pod_schema: PodSchema,
    deployments: Arc<Store<Workload>>,
    workload_replica_sets: Arc<Store<Workload>>,
    pod_templates: Arc<Store<Workload>>,
}

impl Caches {
    pub fn new(client: &Client, scope: &Scope, jobs: &JobPlacement) -> Arc<Self> {
        let all = |resource| Source {
            client: client.clone(),
            resource,
            namespace: scope.namespace.clone(),
            label_selector: None,
            field_selector: None,
        };
        let labelled = |resource, label: &str| Source { label_selector: Some(label.to_owned()), ..all(resource) };
        let ours = |resource| labelled(resource, &scope.instance_selector());
        let of_runs = |resource| Source {
            client: jobs.cluster.client(Lane::Recovery),
            namespace: scope.namespace.clone().map(|watched| jobs.place.namespace.clone().unwrap_or(watched)),
            ..labelled(resource, names::ANALYSIS_RUN_UID_LABEL)
        };
        Arc::new(Self {
            rollouts: Store::new(ours(Resource::ROLLOUT)),
            replica_sets: Store::new(labelled(Resource::REPLICA_SET, names::HASH_LABEL)),
            services: Store::new(all(Resource::SERVICE)),
            pods: Store::new(labelled(Resource::POD, names::HASH_LABEL)),
            runs: Store::new(ours(Resource::ANALYSIS_RUN)),
            experiments: Store::new(ours(Resource::EXPERIMENT)),
            templates: Store::new(ours(Resource::ANALYSIS_TEMPLATE)),
            cluster_templates: Store::new(Source { namespace: None, ..ours(Resource::CLUSTER_ANALYSIS_TEMPLATE) }),
            jobs: Store::new(of_runs(Resource::JOB)),
            job_pods: Store::new(Source {
                field_selector: Some("status.phase=Pending".to_owned()),
                ..of_runs(Resource::POD)
            }),
            pod_schema: PodSchema::new(client.clone()),
            deployments: Store::new(all(Resource::DEPLOYMENT)),
            workload_replica_sets: Store::new(all(Resource::REPLICA_SET)),
            pod_templates: Store::new(all(Resource::POD_TEMPLATE)),
        })
    }

    /// Opens the caches that every pass reads.
    pub async fn open(&self, analysis_only: bool) -> Result<(), WatchError> {
        if analysis_only {
            return self.runs.open().await;
        }
        let (rollouts, replica_sets, services) = (self.rollouts.open(), self.replica_sets.open(), self.services.open());
        tokio::try_join!(rollouts, replica_sets, services, self.runs.open(), self.experiments.open()).map(drop)
    }

    /// Opens the caches in which the templates that `gather` asks for can be found, nested ones included.
    pub async fn open_templates(&self, gather: impl Fn() -> Templates) -> Result<(), WatchError> {
        self.templates.open().await?;
        if !gather().references().any(|reference| reference.is_cluster_scope()) {
            return Ok(());
        }
        match self.cluster_templates.open().await {
            // A controller confined to one namespace may lack the right, and then there are none.
            Err(WatchError::Forbidden { .. } | WatchError::MissingCrd(_)) => Ok(()),
            opened => opened,
        }
    }

    /// The template that an object in `namespace` means by this reference.
    pub fn template(&self, namespace: &str, reference: &AnalysisTemplateRef) -> Option<Arc<AnalysisTemplate>> {
        let (store, key) = self.place_of_template(namespace, reference);
        store.get(&key)
    }

    /// See [`Store::refresh`].
    pub async fn refresh_template(&self, namespace: &str, reference: &AnalysisTemplateRef, priority: Priority) {
        let (store, key) = self.place_of_template(namespace, reference);
        store.refresh(&key, priority).await;
    }

    fn place_of_template(&self, namespace: &str, reference: &AnalysisTemplateRef) -> (&Store<AnalysisTemplate>, Key) {
        let (store, namespace) =
            if reference.is_cluster_scope() { (&self.cluster_templates, "") } else { (&self.templates, namespace) };
        (store, Key::new(namespace, &reference.template_name))
    }

    pub fn workloads(&self, kind: WorkloadKind) -> &Arc<Store<Workload>> {
        match kind {
            WorkloadKind::Deployment => &self.deployments,
            WorkloadKind::ReplicaSet => &self.workload_replica_sets,
            WorkloadKind::PodTemplate => &self.pod_templates,
        }
    }

    pub fn of_kind(&self, kind: Kind) -> &dyn WriteThrough {
        match kind {
            Kind::Rollout => &*self.rollouts,
            Kind::ReplicaSet => &*self.replica_sets,
            Kind::Service => &*self.services,
            Kind::Pod => &*self.pods,
            Kind::Deployment => &*self.deployments,
            Kind::Job => &*self.jobs,
            Kind::AnalysisRun => &*self.runs,
            Kind::Experiment => &*self.experiments,
        }
    }
}
