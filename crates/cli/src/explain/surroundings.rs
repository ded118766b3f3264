//! Reads from the API server what the controller would take from its caches, as far as the user may.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures::future::join_all;
use jiff::Timestamp;
use rollweir_api::{ReplicaSet, Rollout, names};
use rollweir_engine::rollout::{Settings, Snapshot, needs_pods, references};

use crate::cluster::{Cluster, Query};
use crate::live::Objects;
use crate::templates::{self, Library};
use crate::tree::Family;

pub struct Surroundings {
    pub snapshot: Snapshot,
    /// Whether the snapshot holds all that the engine would read, so that its plan means something.
    pub is_whole: bool,
    /// The namespace's objects, untrimmed.
    pub objects: Objects,
    /// What could not be read, and why.
    pub unread: Vec<String>,
}

impl Surroundings {
    /// Only the Rollout itself must be readable.
    pub async fn read(cluster: &Cluster, name: &str) -> Result<Self> {
        let rollout: Arc<Rollout> = cluster.get("Rollout", name).await?;
        let named = references(&rollout);
        let hashed = ["ReplicaSet", "Pod", "Experiment"].map(|kind| Query::labelled(kind, names::HASH_LABEL));
        let queries = [&hashed[..], &["AnalysisRun", "Service"].map(Query::all)].concat();
        let mut gaps = Gaps::default();
        let lists = join_all(queries.iter().map(|query| cluster.list(query))).await;
        let objects: Objects =
            queries.iter().zip(lists).flat_map(|(query, list)| gaps.note(query.kind, list)).collect();
        let templates = templates::fetch(cluster, &named.templates, Library::default()).await;
        let family = Family::new(&objects, Timestamp::now());
        let mut snapshot = Snapshot {
            replica_sets: family.owned("ReplicaSet", &rollout.metadata),
            runs: family.owned("AnalysisRun", &rollout.metadata),
            experiments: family.owned("Experiment", &rollout.metadata),
            services: objects.decoded("Service").collect(),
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
        Ok(Self { snapshot, is_whole, objects, unread })
    }

    /// The Rollout's own, and those of its Experiments.
    pub fn replica_sets(&self, family: &Family<'_>) -> Vec<ReplicaSet> {
        let rollout = &self.snapshot.rollout;
        let experiments = super::analysis::experiments(rollout, family);
        let owners = [&rollout.metadata].into_iter().chain(experiments.iter().map(|it| &it.metadata));
        owners.flat_map(|owner| family.owned("ReplicaSet", owner)).collect()
    }
}

#[derive(Default)]
struct Gaps(Vec<(&'static str, anyhow::Error)>);

impl Gaps {
    fn note<T: Default>(&mut self, kind: &'static str, read: Result<T>) -> T {
        read.map_err(|error| self.0.push((kind, error))).unwrap_or_default()
    }
}
