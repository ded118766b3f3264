//! An object drawn as a summary, and a tree of what it owns.

mod family;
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
use crate::output::{Cell, Table, age};

#[derive(Default)]
struct Node {
    name: String,
    kind: &'static str,
    state: String,
    created: Option<Timestamp>,
    notes: Vec<String>,
    children: Vec<Node>,
}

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

impl Node {
    /// The indents are those of this node's own row, and of the rows below it.
    fn draw(&self, [own, below]: [&str; 2], table: &mut Table, now: Timestamp) {
        let state = if self.state.is_empty() { Cell::default() } else { Cell::state(&self.state) };
        let (name, age) = (format!("{own}{}", self.name), age(self.created, now));
        table.push([Cell::new(name), Cell::new(self.kind), state, Cell::new(age), Cell::new(self.notes.join(", "))]);
        for (index, child) in self.children.iter().enumerate() {
            let [branch, trunk] =
                if index + 1 == self.children.len() { ["└─ ", "   "] } else { ["├─ ", "│  "] };
            child.draw([&format!("{below}{branch}"), &format!("{below}{trunk}")], table, now);
        }
    }
}
