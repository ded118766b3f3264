//! What each kind of object can be looked up by.

use rollweir_api::analysis::{AnalysisTemplate, CachedRun, Job};
use rollweir_api::experiment::Experiment;
use rollweir_api::{ObjectMeta, Pod, ReplicaSet, Rollout, Service, SpecError, Workload};
use rollweir_engine::rollout;

use super::{Indexed, Reference, Resource};
use crate::key::Key;

const OWNERS: [Resource; 5] =
    [Resource::ROLLOUT, Resource::EXPERIMENT, Resource::ANALYSIS_RUN, Resource::REPLICA_SET, Resource::JOB];

impl Reference {
    pub fn to(resource: Resource, key: Key) -> Self {
        Self { kind: resource.kind, key }
    }

    /// Stands for the missing owner of a namespace's orphans, or of those with one label.
    pub fn orphans(namespace: &str, label: Option<(&str, &str)>) -> Self {
        let label = label.map(|(key, value)| format!("{key}={value}"));
        Self { kind: "", key: Key::new(namespace, &label.unwrap_or_default()) }
    }

    /// Stands for every template of a namespace, or with "" of the cluster. Templates nest, and seldom change.
    pub fn any_template(namespace: &str) -> Self {
        Self::to(Resource::ANALYSIS_TEMPLATE, Key::new(namespace, ""))
    }
}

/// The object's controller, if it is of this kind. An owner that was deleted and made again has the same key.
pub fn owner_of(metadata: &ObjectMeta, kind: Resource) -> Option<Key> {
    let owner = metadata.controller().filter(|owner| owner.kind == kind.kind)?;
    Some(Key::new(&metadata.namespace, &owner.name))
}

fn owner(metadata: &ObjectMeta) -> Vec<Reference> {
    OWNERS.into_iter().filter_map(|kind| Some(Reference::to(kind, owner_of(metadata, kind)?))).collect()
}

impl Indexed for Rollout {
    const LIMITED: &[&str] = &["spec", "status"];

    fn share_with(&mut self, neighbour: &Self) -> bool {
        Rollout::share_with(self, neighbour);
        true
    }

    fn refuse(&mut self, error: SpecError) -> bool {
        self.spec.unreadable.insert(0, error);
        true
    }

    fn references(&self) -> Vec<Reference> {
        let (namespace, named) = (&self.metadata.namespace, rollout::references(self));
        let services = named.services.iter().map(|name| Reference::to(Resource::SERVICE, Key::new(namespace, name)));
        let workload =
            named.workload.iter().map(|(kind, name)| Reference::to((*kind).into(), Key::new(namespace, name)));
        let templates = named.templates.first().map(|_| [namespace, ""].map(Reference::any_template));
        services.chain(workload).chain(templates.into_iter().flatten()).collect()
    }
}

impl Indexed for ReplicaSet {
    fn share_with(&mut self, neighbour: &Self) -> bool {
        ReplicaSet::share_with(self, neighbour)
    }

    fn references(&self) -> Vec<Reference> {
        match self.metadata.controller() {
            Some(_) => owner(&self.metadata),
            None => {
                let labels = self.metadata.labels.iter().map(Some).chain([None]);
                labels.map(|label| Reference::orphans(&self.metadata.namespace, label)).collect()
            }
        }
    }
}

impl Indexed for Service {
    fn share_with(&mut self, neighbour: &Self) -> bool {
        self.metadata.share_with(&neighbour.metadata);
        true
    }

    fn references(&self) -> Vec<Reference> {
        let manager = self.managed_by().map(|name| Key::new(&self.metadata.namespace, name));
        manager.map(|key| Reference::to(Resource::ROLLOUT, key)).into_iter().chain(owner(&self.metadata)).collect()
    }
}

impl Indexed for Pod {
    fn share_with(&mut self, neighbour: &Self) -> bool {
        self.metadata.share_with(&neighbour.metadata);
        true
    }

    fn references(&self) -> Vec<Reference> {
        owner(&self.metadata)
    }
}

impl Indexed for CachedRun {
    fn refuse(&mut self, error: SpecError) -> bool {
        if let Some(live) = &mut self.live {
            live.spec.unreadable = Some(error.into());
        }
        true
    }

    fn references(&self) -> Vec<Reference> {
        owner(&self.metadata)
    }
}

impl Indexed for Experiment {
    fn refuse(&mut self, error: SpecError) -> bool {
        self.spec.unreadable = Some(error.into());
        true
    }

    fn references(&self) -> Vec<Reference> {
        owner(&self.metadata)
    }
}

/// By its annotations, since a Job in another namespace has no owner.
impl Indexed for Job {
    fn references(&self) -> Vec<Reference> {
        let run = self.run().map(|(namespace, name)| Key::new(namespace, name));
        run.map(|key| Reference::to(Resource::ANALYSIS_RUN, key)).into_iter().collect()
    }
}

impl Indexed for AnalysisTemplate {
    fn refuse(&mut self, error: SpecError) -> bool {
        self.spec.unreadable = Some(error.into());
        true
    }
}

impl Indexed for Workload {}
