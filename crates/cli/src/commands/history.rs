//! `history`: the revisions that `undo` can go back to.

use anyhow::Result;
use clap::Args;
use jiff::Timestamp;
use rollweir_api::{ReplicaSet, Rollout, names};
use serde::Serialize;

use crate::cluster::{Cluster, Query};
use crate::context::Context;
use crate::health::{images_of, roles};
use crate::live::Objects;
use crate::output::{Cell, Table, age};
use crate::subject::Subjects;

const CHANGE_CAUSE_ANNOTATION: &str = "kubernetes.io/change-cause";

#[derive(Args)]
pub struct History {
    #[command(flatten)]
    subjects: Subjects,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    revision: Option<i64>,
    /// The numbers that this template had when it ran before.
    earlier_revisions: Vec<i64>,
    replica_set: String,
    roles: Vec<&'static str>,
    available: i32,
    images: Vec<String>,
    created: Option<Timestamp>,
    change_cause: Option<String>,
}

impl History {
    pub async fn run(self, context: &Context) -> Result<()> {
        let name = self.subjects.one_rollout()?;
        let cluster = context.connect().await?;
        let rollout: Rollout = cluster.get("Rollout", &name).await?;
        let entries: Vec<Entry> =
            revisions(&cluster, &rollout).await?.iter().map(|it| Entry::of(it, &rollout)).collect();
        let mut table = Table::headed(&["REVISION", "WAS", "ROLE", "AVAILABLE", "IMAGES", "AGE", "CHANGE-CAUSE"]);
        entries.iter().for_each(|entry| table.push(entry.row()));
        context.printer.show(&entries, || table.to_string())
    }
}

/// A Rollout's ReplicaSets, oldest revision first.
pub async fn revisions(cluster: &Cluster, rollout: &Rollout) -> Result<Vec<ReplicaSet>> {
    let objects = Objects::read(cluster, &[Query::labelled("ReplicaSet", names::HASH_LABEL)]).await?;
    let mut owned: Vec<ReplicaSet> = objects.decoded("ReplicaSet").collect();
    owned.retain(|it| it.metadata.is_controlled_by(&rollout.metadata));
    owned.sort_by_key(|it| it.metadata.revision());
    Ok(owned)
}

pub fn earlier_revisions(replica_set: &ReplicaSet) -> Vec<i64> {
    let listed = replica_set.metadata.annotations.get(names::REVISION_HISTORY_ANNOTATION).unwrap_or_default();
    listed.split(',').filter_map(|revision| revision.parse().ok()).collect()
}

impl Entry {
    fn of(replica_set: &ReplicaSet, rollout: &Rollout) -> Self {
        let metadata = &replica_set.metadata;
        Self {
            revision: metadata.revision(),
            earlier_revisions: earlier_revisions(replica_set),
            replica_set: metadata.name.clone(),
            roles: roles(rollout, replica_set.hash()),
            available: replica_set.status.available_replicas,
            images: images_of(&replica_set.spec.template),
            created: metadata.creation_timestamp,
            change_cause: metadata.annotations.get(CHANGE_CAUSE_ANNOTATION).map(str::to_owned),
        }
    }

    fn row(&self) -> [Cell; 7] {
        [
            Cell::or_dash(self.revision),
            Cell::list(&self.earlier_revisions),
            Cell::list(&self.roles),
            Cell::new(self.available),
            Cell::list(&self.images),
            Cell::new(age(self.created, Timestamp::now())),
            Cell::or_dash(self.change_cause.as_ref()),
        ]
    }
}
