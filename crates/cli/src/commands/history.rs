//! `history`: the revisions that `undo` can go back to.

use anyhow::Result;
use clap::Args;
use jiff::Timestamp;
use rollweir_api::{ReplicaSet, Rollout, names};
use rollweir_views::history::Entry;

use crate::context::Context;
use crate::live;
use crate::output::{Cell, Table, age};
use crate::subject::Subjects;
use rollweir_access::{Cluster, Query};

#[derive(Args)]
pub struct History {
    #[command(flatten)]
    subjects: Subjects,
}

impl History {
    pub async fn run(self, context: &Context) -> Result<()> {
        let name = self.subjects.one_rollout()?;
        let cluster = context.connect().await?;
        let rollout: Rollout = cluster.get("Rollout", &name).await?;
        let entries: Vec<Entry> =
            revisions(&cluster, &rollout).await?.iter().map(|it| Entry::of(it, &rollout)).collect();
        let mut table = Table::headed(&["REVISION", "WAS", "ROLE", "AVAILABLE", "IMAGES", "AGE", "CHANGE-CAUSE"]);
        entries.iter().for_each(|entry| table.push(row(entry)));
        context.printer.show(&entries, || table.to_string())
    }
}

/// A Rollout's ReplicaSets, oldest revision first.
pub async fn revisions(cluster: &Cluster, rollout: &Rollout) -> Result<Vec<ReplicaSet>> {
    let objects = live::read(cluster, &[Query::labelled("ReplicaSet", names::HASH_LABEL)]).await?;
    let mut owned: Vec<ReplicaSet> = live::decoded(&objects, "ReplicaSet").collect();
    owned.retain(|it| it.metadata.is_controlled_by(&rollout.metadata));
    owned.sort_by_key(|it| it.metadata.revision());
    Ok(owned)
}

fn row(entry: &Entry) -> [Cell; 7] {
    [
        Cell::or_dash(entry.revision),
        Cell::list(&entry.earlier_revisions),
        Cell::list(&entry.roles),
        Cell::new(entry.available),
        Cell::list(&entry.images),
        Cell::new(age(entry.created, Timestamp::now())),
        Cell::or_dash(entry.change_cause.as_ref()),
    ]
}
