//! `explain`: what a Rollout is waiting for, since when, and why.

use anyhow::{Context as _, Result};
use clap::Args;
use jiff::Timestamp;
use rollweir_api::admin::ProcessReport;
use rollweir_api::{Rollout, names};
use rollweir_engine::rollout::GateKind;

use crate::admin::{AdminFlags, PATIENCE};
use crate::context::Context;
use crate::explain;
use crate::subject::Subjects;
use rollweir_views::budget::trouble;
use rollweir_views::explain::Explanation;

#[derive(Args)]
pub struct Explain {
    #[command(flatten)]
    subjects: Subjects,
    #[command(flatten)]
    admin: AdminFlags,
}

impl Explain {
    pub async fn run(self, context: &Context) -> Result<()> {
        let name = self.subjects.one_rollout()?;
        let cluster = context.connect().await?;
        let (read, last_edit) = tokio::join!(explain::read(&cluster, &name), cluster.last_edit("Rollout", &name));
        let (surroundings, now) = (read?, Timestamp::now());
        let mut explanation = Explanation::of(&surroundings, last_edit, now);
        let Rollout { metadata, status, .. } = &*surroundings.snapshot.rollout;
        if GateKind::named_in(status) == Some(GateKind::Limit) {
            match self.admin.releases_for(metadata, context).await {
                Ok(report) => explanation.place = report.find(&metadata.namespace, &name).and_then(|it| it.place),
                Err(error) => eprintln!("note: its present place in line was not read: {error:#}"),
            }
        }
        if explanation.waits_for_the_controller() {
            match self.budget_troubles(&surroundings.snapshot.rollout, context).await {
                Ok(troubles) => explanation.budget = troubles,
                Err(error) => eprintln!("note: the API budget was not checked: {error:#}"),
            }
        }
        context.printer.show(&explanation, || explain::describe(&explanation, &name, now))
    }

    async fn budget_troubles(&self, rollout: &Rollout, context: &Context) -> Result<Vec<String>> {
        let instance_id = rollout.metadata.labels.get(names::INSTANCE_LABEL);
        let read = async { self.admin.locate(instance_id, context).await?.report().await };
        let report = tokio::time::timeout(PATIENCE, read).await.context("the admin port did not answer")??;
        Ok(report.processes.iter().filter(|it| serves(it, rollout)).filter_map(trouble).collect())
    }
}

fn serves(process: &ProcessReport, rollout: &Rollout) -> bool {
    let mut routers = rollout.spec.traffic_routing().into_iter().flat_map(|routing| routing.routers());
    process.plugin.is_none() || routers.any(|router| router.name == process.name)
}
