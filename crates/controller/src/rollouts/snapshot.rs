//! Gathers from the caches all that the engine reads about one Rollout.

use std::sync::Arc;

use rollweir_api::{AnalysisTemplateRef, ObjectMeta, ReplicaSet, Rollout, WorkloadKind};
use rollweir_engine::analysis::Templates;
use rollweir_engine::rollout::{self, Settings, Snapshot};

use crate::cache::{Cached, Caches, Reference, Resource, Store, WatchError};
use crate::context::Context;
use crate::key::Key;

/// The caches, beyond those always open, that a Rollout needs.
#[derive(Debug, Default, PartialEq)]
struct Needs {
    workload: Option<WorkloadKind>,
    templates: Vec<AnalysisTemplateRef>,
    pods: bool,
}

impl Needs {
    fn of(caches: &Caches, key: &Key) -> Self {
        let Some(rollout) = caches.rollouts.get(key) else { return Self::default() };
        let named = rollout::references(&rollout);
        Self {
            workload: named.workload.map(|(kind, _)| kind),
            templates: named.templates,
            pods: rollout::needs_pods(&rollout, &replica_sets(caches, key)),
        }
    }
}

pub fn needs_pods(caches: &Caches, key: &Key) -> bool {
    caches.rollouts.get(key).is_some_and(|rollout| rollout::needs_pods(&rollout, &replica_sets(caches, key)))
}

/// Opens what [`gather`] will read. The Rollout can change while a list is on its way, so this looks again.
pub async fn open_caches(caches: &Caches, key: &Key) -> Result<(), WatchError> {
    let mut opened = Needs::default();
    loop {
        let needs = Needs::of(caches, key);
        if needs == opened {
            return Ok(());
        }
        if let Some(kind) = needs.workload {
            caches.workloads(kind).open().await?;
        }
        if let Some(rollout) = caches.rollouts.get(key).filter(|_| !needs.templates.is_empty()) {
            caches.open_templates(|| templates(caches, &rollout)).await?;
        }
        if needs.pods {
            caches.pods.open().await?;
        }
        opened = needs;
    }
}

pub fn gather(context: &Context, key: &Key, rollout: Arc<Rollout>) -> Snapshot {
    let caches = &context.caches;
    let this = Reference::to(Resource::ROLLOUT, key.clone());
    let named = rollout::references(&rollout);

    let mut replica_sets = replica_sets(caches, key);
    replica_sets.retain(|set| set.metadata.controller().is_none() || set.metadata.is_controlled_by(&rollout.metadata));
    let mut runs = caches.runs.referring_to(&this);
    runs.retain(|run| run.metadata.is_controlled_by(&rollout.metadata));
    let mut experiments = caches.experiments.referring_to(&this);
    experiments.retain(|experiment| experiment.metadata.is_controlled_by(&rollout.metadata));

    let mut services = caches.services.referring_to(&this);
    services.extend(named.services.iter().filter_map(|name| caches.services.get(&key.sibling(name))));
    services.extend(experiments.iter().flat_map(|it| owned(&caches.services, Resource::EXPERIMENT, &it.metadata)));
    let pods = rollout::needs_pods(&rollout, &replica_sets).then(|| {
        replica_sets.iter().flat_map(|set| owned(&caches.pods, Resource::REPLICA_SET, &set.metadata)).collect()
    });

    let traffic = context.settings.borrow().traffic;
    Snapshot {
        workload: named.workload.and_then(|(kind, name)| caches.workloads(kind).get(&key.sibling(&name))),
        templates: templates(caches, &rollout),
        settings: Settings { settle: traffic.settle, drain: traffic.drain },
        backlog: context.executor.backlog.exists(),
        unreadable: None,
        pods: pods.unwrap_or_default(),
        rollout,
        replica_sets,
        services,
        runs,
        experiments,
    }
}

fn templates(caches: &Caches, rollout: &Rollout) -> Templates {
    Templates::for_rollout(rollout, |reference| caches.template(&rollout.metadata.namespace, reference))
}

/// Its own, and the orphans that it might adopt.
fn replica_sets(caches: &Caches, key: &Key) -> Vec<Arc<ReplicaSet>> {
    let owners = [Reference::to(Resource::ROLLOUT, key.clone()), Reference::nobody(key.namespace())];
    let sets = owners.iter().flat_map(|owner| caches.replica_sets.referring_to(owner));
    sets.filter(|set| !set.hash().is_empty()).collect()
}

fn owned<T: Cached>(store: &Store<T>, kind: Resource, owner: &ObjectMeta) -> Vec<Arc<T>> {
    store.referring_to(&Reference::to(kind, Key::of(owner)))
}
