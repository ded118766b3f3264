//! Reads from the API server what the controller would take from its caches, as far as the user may.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures::future::join_all;
use rollweir_api::{Rollout, names};
use rollweir_engine::rollout::{Settings, Snapshot, needs_pods, references};
use rollweir_views::explain::Surroundings;

use crate::live::decoded;
use crate::templates::{self, Library};
use rollweir_access::{Cluster, Query};
use rollweir_views::Family;
use rollweir_views::Objects;

/// Only the Rollout itself must be readable.
pub async fn read(cluster: &Cluster, name: &str) -> Result<Surroundings> {
    let rollout: Arc<Rollout> = cluster.get("Rollout", name).await?;
    let named = references(&rollout);
    let hashed = ["ReplicaSet", "Pod", "Experiment"].map(|kind| Query::labelled(kind, names::HASH_LABEL));
    let queries = [&hashed[..], &["AnalysisRun", "Service"].map(Query::all)].concat();
    let mut gaps = Gaps::default();
    let lists = join_all(queries.iter().map(|query| cluster.list(query))).await;
    let objects: Objects = queries.iter().zip(lists).flat_map(|(query, list)| gaps.note(query.kind, list)).collect();
    let templates = templates::fetch(cluster, &named.templates, Library::default()).await;
    let family = Family::new(&objects);
    let mut snapshot = Snapshot {
        replica_sets: family.owned("ReplicaSet", &rollout.metadata),
        runs: family.owned("AnalysisRun", &rollout.metadata),
        experiments: family.owned("Experiment", &rollout.metadata),
        services: decoded(&objects, "Service").collect(),
        templates: gaps.note("analysis template", templates),
        // These waits run on the controller's own clock, and would start afresh here.
        settings: Settings { settle: Duration::ZERO, drain: Duration::ZERO, ..Settings::default() },
        rollout: rollout.clone(),
        ..Snapshot::default()
    };
    if let Some((kind, name)) = &named.workload {
        snapshot.workload = gaps.note(kind.name(), cluster.find(kind.name(), name).await);
    }
    let needs_pods = needs_pods(&rollout, &snapshot.replica_sets);
    if needs_pods {
        snapshot.pods = snapshot.replica_sets.iter().flat_map(|set| family.owned("Pod", &set.metadata)).collect();
    }
    // Which unknown pod fields make a revision is something that the controller learns from the API server.
    let is_whole = gaps.0.iter().all(|(kind, _)| *kind == "Pod" && !needs_pods)
        && !snapshot.written_template().has_unknown_fields();
    let unread = gaps.0.into_iter().map(|(kind, error)| format!("{kind}s: {error:#}")).collect();
    Ok(Surroundings { snapshot, is_whole, objects, unread })
}

#[derive(Default)]
struct Gaps(Vec<(&'static str, anyhow::Error)>);

impl Gaps {
    fn note<T: Default>(&mut self, kind: &'static str, read: Result<T>) -> T {
        read.map_err(|error| self.0.push((kind, error))).unwrap_or_default()
    }
}
