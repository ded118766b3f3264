//! Gathers from the caches all that the engine reads about one Rollout.

use std::sync::Arc;
use std::time::Duration;

use rollweir_api::{AnalysisTemplateRef, LabelSelector, ObjectMeta, ReplicaSet, Rollout, WorkloadKind};
use rollweir_engine::analysis::Templates;
use rollweir_engine::rollout::{self, Settings, Snapshot};

use crate::cache::{Cached, Caches, Reference, Resource, Store, WatchError};
use crate::config::TrafficSettings;
use crate::context::Context;
use crate::key::Key;

/// How long an abort waits for a first list that it can do without.
const ABORT_PATIENCE: Duration = Duration::from_secs(1);

/// The caches, beyond those always open, that a Rollout needs.
#[derive(Debug, Default, PartialEq)]
struct Needs {
    workload: Option<WorkloadKind>,
    templates: Vec<AnalysisTemplateRef>,
    pods: bool,
    pod_schema: bool,
}

impl Needs {
    fn of(caches: &Caches, key: &Key) -> Self {
        let Some(rollout) = caches.rollouts.get(key) else { return Self::default() };
        let named = rollout::references(&rollout);
        let workload = named.workload.as_ref().and_then(|(kind, name)| caches.workloads(*kind).get(&key.sibling(name)));
        Self {
            pod_schema: workload.as_ref().map_or(&rollout.spec.template, |it| it.pod_template()).has_unknown_fields(),
            workload: named.workload.map(|(kind, _)| kind),
            templates: named.templates,
            pods: rollout::needs_pods(&rollout, &replica_sets(caches, &rollout)),
        }
    }
}

pub fn needs_pods(caches: &Caches, key: &Key) -> bool {
    caches.rollouts.get(key).is_some_and(|rollout| rollout::needs_pods(&rollout, &replica_sets(caches, &rollout)))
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
        if needs.pod_schema {
            caches.pod_schema.open().await?;
        }
        opened = needs;
    }
}

/// Like [`open_caches`], but gives up early for a Rollout that is aborted.
pub async fn open_caches_or_abort(caches: &Caches, key: &Key) -> Result<(), String> {
    let is_aborted = caches.rollouts.get(key).is_some_and(|rollout| rollout.status.abort);
    let patience = if is_aborted { ABORT_PATIENCE } else { Duration::MAX };
    match tokio::time::timeout(patience, open_caches(caches, key)).await {
        Ok(opened) => opened.map_err(|error| error.to_string()),
        Err(_) => Err("its pods, templates or workload are still being listed".to_owned()),
    }
}

pub fn gather(context: &Context, key: &Key, rollout: Arc<Rollout>) -> Snapshot {
    let caches = &context.caches;
    let this = Reference::to(Resource::ROLLOUT, key.clone());
    let named = rollout::references(&rollout);

    let mut replica_sets = replica_sets(caches, &rollout);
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

    let settings = context.settings.borrow().clone();
    let TrafficSettings { settle, drain } = settings.traffic;
    let snapshot = Snapshot {
        workload: named.workload.and_then(|(kind, name)| caches.workloads(kind).get(&key.sibling(&name))),
        templates: templates(caches, &rollout),
        settings: Settings { settle, drain, verifies_targets: settings.verifies_targets },
        plugins: context.plugins(),
        backlog: context.executor.backlog.exists(),
        clearance: None,
        unreadable: None,
        may_lag: false,
        stored_template: None,
        pods: pods.unwrap_or_default(),
        rollout,
        replica_sets,
        services,
        runs,
        experiments,
    };
    Snapshot { stored_template: caches.pod_schema.as_stored(snapshot.written_template()), ..snapshot }
}

fn templates(caches: &Caches, rollout: &Rollout) -> Templates {
    Templates::for_rollout(rollout, |reference| caches.template(&rollout.metadata.namespace, reference))
}

/// Its own, and the orphans that it might adopt.
fn replica_sets(caches: &Caches, rollout: &Rollout) -> Vec<Arc<ReplicaSet>> {
    let mut sets = owned(&caches.replica_sets, Resource::ROLLOUT, &rollout.metadata);
    if let Some(selector) = selector(caches, rollout) {
        let orphans = Reference::orphans(&rollout.metadata.namespace, selector.match_labels.iter().next());
        let orphans = caches.replica_sets.referring_to(&orphans).into_iter();
        sets.extend(orphans.filter(|set| selector.matches(&set.metadata.labels)));
    }
    sets.retain(|set| !set.hash().is_empty());
    sets
}

/// The Rollout's own, or else its workload's.
pub fn selector(caches: &Caches, rollout: &Rollout) -> Option<LabelSelector> {
    rollout.spec.selector.clone().or_else(|| {
        let reference = rollout.spec.workload_ref.as_ref()?;
        let key = Key::new(&rollout.metadata.namespace, &reference.name);
        caches.workloads(reference.workload_kind()?).get(&key)?.spec.selector.clone()
    })
}

fn owned<T: Cached>(store: &Store<T>, kind: Resource, owner: &ObjectMeta) -> Vec<Arc<T>> {
    store.referring_to(&Reference::to(kind, Key::of(owner)))
}
