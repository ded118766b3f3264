//! `notifications trigger get` and `run`.

use std::collections::BTreeMap;

use anyhow::{Context as _, Result, bail};
use clap::Subcommand;
use rollweir_notify::Config;
use serde::Serialize;

use super::sources::{Sources, scene};
use crate::context::Context;
use crate::output::{Cell, Table};

#[derive(Subcommand)]
pub enum Trigger {
    /// List the triggers and their conditions
    Get { name: Option<String> },
    /// Evaluate a trigger's conditions for a Rollout
    Run {
        name: String,
        /// Its name, or a file
        rollout: String,
    },
}

#[derive(Serialize)]
struct Evaluated<'a> {
    when: &'a str,
    result: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

impl Trigger {
    pub async fn run(self, sources: &Sources, context: &Context) -> Result<bool> {
        let config = sources.config(context).await?;
        let (name, rollout) = match self {
            Self::Get { name } => return list(&config, name.as_deref(), context).map(|()| true),
            Self::Run { name, rollout } => (name, rollout),
        };
        let conditions = config.triggers.get(&name).with_context(|| config.why_absent("trigger", &name))?;
        let variables = scene(&rollout, context).await?.variables(&config);
        let results = conditions.iter().map(|condition| (condition.when.trim(), condition.holds(&variables)));
        let results: Vec<_> = results
            .map(|(when, holds)| Evaluated {
                when,
                result: holds == Ok(true),
                error: holds.err().map(|it| config.fit_to_show(&it)),
            })
            .collect();
        context.printer.show(&results, || {
            let mut table = Table::headed(&["CONDITION", "RESULT"]);
            for Evaluated { when, result, error } in &results {
                table.push([
                    condition_cell(when),
                    error.as_ref().map_or(Cell::new(result), |it| Cell::new(format!("error: {it}"))),
                ]);
            }
            table.flush()
        })?;
        Ok(results.iter().all(|evaluated| evaluated.error.is_none()))
    }
}

fn list(config: &Config, wanted: Option<&str>, context: &Context) -> Result<()> {
    let found: BTreeMap<_, _> =
        config.triggers.iter().filter(|(name, _)| wanted.is_none_or(|it| it == *name)).collect();
    if let Some(name) = wanted.filter(|_| found.is_empty()) {
        bail!(config.why_absent("trigger", name));
    }
    context.printer.show(&found, || {
        let mut table = Table::headed(&["NAME", "TEMPLATE", "CONDITION"]);
        for (name, conditions) in &found {
            conditions
                .iter()
                .for_each(|it| table.push([Cell::new(name), Cell::list(&it.send), condition_cell(it.when.trim())]));
        }
        table.flush()
    })
}

fn condition_cell(when: &str) -> Cell {
    Cell::or_dash(Some(when).filter(|when| !when.is_empty()))
}
