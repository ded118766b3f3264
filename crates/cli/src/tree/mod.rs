//! An object drawn as a summary, and a tree of what it owns.

mod branches;
mod node;
mod summary;
#[cfg(test)]
mod tests;

use anyhow::Result;
use jiff::Timestamp;
use rollweir_api::{ResourceKind, names};
use serde_json::Value;

use self::branches::Branches;
use crate::output::Table;
use rollweir_access::Query;
use rollweir_views::Family;
use rollweir_views::Objects;
use rollweir_views::decode;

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
    let tree = Branches { family: Family::new(objects), now };
    let (summary, node) = match kind {
        ResourceKind::Rollout => {
            let rollout = decode(root)?;
            (summary::of_rollout(&rollout, &tree.family.owned("ReplicaSet", &rollout.metadata)), tree.rollout(&rollout))
        }
        ResourceKind::Experiment => {
            let experiment = decode(root)?;
            (summary::of_experiment(&experiment), tree.experiment(&experiment))
        }
        _ => {
            let run = decode(root)?;
            (summary::of_run(&run), tree.run(&run))
        }
    };
    let mut table = Table::headed(&["NAME", "KIND", "STATUS", "AGE", "INFO"]);
    node.draw(["", ""], &mut table, now);
    Ok(format!("{summary}\n{table}"))
}
