//! Reads from the API server what the controller would take from its caches.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use rollweir_api::{ObjectMeta, Rollout, names};
use rollweir_engine::rollout::{Settings, Snapshot, needs_pods, references};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::cluster::{Cluster, Query, decode};
use crate::live::Objects;
use crate::templates::{self, Library};

pub async fn read_snapshot(cluster: &Cluster, name: &str) -> Result<Snapshot> {
    let rollout: Arc<Rollout> = cluster.get("Rollout", name).await?;
    let named = references(&rollout);
    let queries = ["ReplicaSet", "AnalysisRun", "Experiment"].map(|kind| Query::labelled(kind, names::HASH_LABEL));
    let objects = Objects::read(cluster, &[&queries[..], &[Query::all("Service")]].concat()).await?;
    let owners = [&rollout.metadata];
    let mut snapshot = Snapshot {
        replica_sets: owned(objects.of_kind("ReplicaSet"), &owners),
        runs: owned(objects.of_kind("AnalysisRun"), &owners),
        experiments: owned(objects.of_kind("Experiment"), &owners),
        services: objects.decoded("Service").collect(),
        templates: templates::fetch(cluster, &named.templates, Library::default()).await?,
        // These waits run on the controller's own clock, and would start afresh here.
        settings: Settings { settle: Duration::ZERO, drain: Duration::ZERO },
        rollout: rollout.clone(),
        ..Snapshot::default()
    };
    if let Some((kind, name)) = &named.workload {
        snapshot.workload = cluster.find(kind.name(), name).await?;
    }
    if needs_pods(&rollout, &snapshot.replica_sets) {
        let owners: Vec<_> = snapshot.replica_sets.iter().map(|replica_set| &replica_set.metadata).collect();
        snapshot.pods = owned(cluster.list(&Query::labelled("Pod", names::HASH_LABEL)).await?.iter(), &owners);
    }
    Ok(snapshot)
}

fn owned<'a, T: DeserializeOwned>(objects: impl Iterator<Item = &'a Value>, owners: &[&ObjectMeta]) -> Vec<T> {
    let is_owned = |metadata: ObjectMeta| owners.iter().any(|owner| metadata.is_controlled_by(owner));
    objects
        .filter(|object| decode(&object["metadata"]).is_ok_and(is_owned))
        .filter_map(|object| decode(object).ok())
        .collect()
}
