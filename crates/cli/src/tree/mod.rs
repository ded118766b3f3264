//! An object drawn as a summary, and a tree of what it owns.

mod family;
mod node;
mod summary;
#[cfg(test)]
mod tests;

use anyhow::Result;
use jiff::Timestamp;
use rollweir_api::{ResourceKind, names};
use serde_json::Value;

pub use self::family::Family;
use crate::cluster::{Query, decode};
use crate::live::Objects;
use crate::output::Table;

pub fn descendant_queries(kind: ResourceKind) -> Vec<Query> {
    let mut queries = vec![Query::labelled("Job", names::ANALYSIS_RUN_UID_LABEL)];
    if kind != ResourceKind::AnalysisRun {
        queries.extend(["ReplicaSet", "Pod"].map(|kind| Query::labelled(kind, names::HASH_LABEL)));
        queries.push(Query::all("AnalysisRun"));
    }
    if kind == ResourceKind::Rollout {
        queries.push(Query::labelled("Experiment", names::HASH_LABEL));
    }
    queries.into_iter().map(Query::optional).collect()
}

pub fn render(kind: ResourceKind, root: &Value, objects: &Objects, now: Timestamp) -> Result<String> {
    let family = Family::new(objects, now);
    let (summary, node) = match kind {
        ResourceKind::Rollout => {
            let rollout = decode(root)?;
            (summary::of_rollout(&rollout, &family.owned("ReplicaSet", &rollout.metadata)), family.rollout(&rollout))
        }
        ResourceKind::Experiment => {
            let experiment = decode(root)?;
            (summary::of_experiment(&experiment), family.experiment(&experiment))
        }
        _ => {
            let run = decode(root)?;
            (summary::of_run(&run), family.run(&run))
        }
    };
    let mut table = Table::headed(&["NAME", "KIND", "STATUS", "AGE", "INFO"]);
    node.draw(["", ""], &mut table, now);
    Ok(format!("{summary}\n{table}"))
}
