//! `explain`: what a Rollout is waiting for, and since when.

use std::time::Duration;

use anyhow::{Context as _, Result};
use clap::Args;
use jiff::Timestamp;
use rollweir_api::admin::{BudgetReport, ProcessReport};
use rollweir_api::{Rollout, names};
use serde::Serialize;

use super::top::trouble;
use crate::admin::AdminFlags;
use crate::cli::Context;
use crate::explain::{Wait, read_snapshot};
use crate::health::{Health, step_of};
use crate::output::{Cell, Table, span};
use crate::subject::Subjects;

/// The budget adds to the answer, and must not hold it up.
const BUDGET_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Args)]
pub struct Explain {
    #[command(flatten)]
    subjects: Subjects,
    #[command(flatten)]
    admin: AdminFlags,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Explanation {
    #[serde(flatten)]
    health: Health,
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<String>,
    /// Null at rest.
    waiting: Option<Wait>,
    /// What holds up the controller and this Rollout's plugins.
    budget: Vec<String>,
}

impl Explain {
    pub async fn run(self, context: &Context) -> Result<()> {
        let name = self.subjects.one_rollout()?;
        let cluster = context.connect().await?;
        let (snapshot, last_edit) = tokio::join!(read_snapshot(&cluster, &name), cluster.last_edit("Rollout", &name));
        let snapshot = snapshot?;
        let (rollout, now) = (&snapshot.rollout, Timestamp::now());
        let waiting = Wait::of(&snapshot, last_edit, now);
        let budget = match self.budget_report(rollout, waiting.as_ref(), context).await {
            Ok(report) => report.processes.iter().filter(|it| serves(it, rollout)).filter_map(trouble).collect(),
            Err(error) => {
                eprintln!("note: the API budget was not checked: {error:#}");
                Vec::new()
            }
        };
        let explanation = Explanation { health: Health::of(rollout), step: step_of(rollout), waiting, budget };
        context.printer.show(&explanation, || explanation.describe(&name, now).to_string())
    }

    async fn budget_report(&self, rollout: &Rollout, wait: Option<&Wait>, context: &Context) -> Result<BudgetReport> {
        if wait.is_none_or(|wait| wait.remedy.is_some()) {
            return Ok(BudgetReport::default());
        }
        let instance_id = rollout.metadata.labels.get(names::INSTANCE_LABEL);
        let read = async { self.admin.locate(instance_id, context).await?.report().await };
        tokio::time::timeout(BUDGET_PATIENCE, read).await.context("the admin port did not answer")?
    }
}

fn serves(process: &ProcessReport, rollout: &Rollout) -> bool {
    let mut routers = rollout.spec.traffic_routing().into_iter().flat_map(|routing| routing.routers());
    process.plugin.is_none() || routers.any(|router| router.name == process.name)
}

impl Explanation {
    fn describe(&self, name: &str, now: Timestamp) -> Table {
        let mut table = Table::default();
        table.field("Rollout", Cell::new(name));
        table.field("Status", Cell::state(&self.health));
        self.step.iter().for_each(|step| table.field("Step", Cell::new(step)));
        let Some(wait) = &self.waiting else {
            table.field("Waiting", Cell::new("for nothing"));
            return table;
        };
        let since = wait.since.map(|since| format!("{since:.0} ({} ago)", span(now.duration_since(since))));
        let until = wait.until.map(|until| format!("{until:.0} (in {})", span(until.duration_since(now))));
        let lines = [("Waiting", Some(&wait.cause)), ("Since", since.as_ref()), ("Until", until.as_ref())];
        let budget = self.budget.iter().map(|sentence| ("Budget", Some(sentence)));
        for (label, text) in lines.into_iter().chain(budget).chain([("To go on", wait.remedy.as_ref())]) {
            text.iter().for_each(|text| table.field(label, Cell::new(text)));
        }
        table
    }
}
