//! `undo`: restores an earlier pod template. That starts an update like any other, so it only begins the way back.

use anyhow::{Result, bail};
use clap::Args;
use rollweir_api::{PodTemplate, ReplicaSet, Rollout};
use rollweir_views::patches;

use super::history::revisions;
use super::promote::{ATTEMPTS, RECHECK, promote};
use crate::context::Context;
use crate::subject::Subjects;
use rollweir_access::Cluster;
use rollweir_access::Holder;
use rollweir_views::health::is_observed;
use rollweir_views::history::{choose_revision, runs};

#[derive(Args)]
pub struct Undo {
    #[command(flatten)]
    subjects: Subjects,
    /// The revision to go back to; 0 is the one before the current
    #[arg(long, value_name = "NUMBER", default_value_t = 0)]
    to_revision: u32,
    /// Skip all steps, pauses and analysis on the way back
    #[arg(long)]
    full: bool,
}

impl Undo {
    pub async fn run(self, context: &Context) -> Result<()> {
        let name = self.subjects.one_rollout()?;
        let cluster = context.connect().await?;
        let (rollout, holder) = Holder::find(&cluster, &name).await?;
        let current = PodTemplate::from(holder.template());
        let is_current = |it: &ReplicaSet| runs(it, &current, &rollout);
        let all = revisions(&cluster, &rollout).await?;
        let chosen = choose_revision(all.clone(), self.to_revision.into(), is_current)?;
        let others_run = all.iter().any(|it| it.hash() != chosen.hash() && it.status.available_replicas > 0);
        let revision = chosen.metadata.revision().unwrap_or_default();
        let is_stable = chosen.hash() == rollout.status.stable_rs;
        let object = match is_current(&chosen) {
            true if is_stable && rollout.status.is_fully_promoted() => {
                return context.printer.confirm(&holder.object, &format!("is already at revision {revision}"));
            }
            true => holder.object,
            false => {
                let patch = patches::restore(holder.pointer, &chosen);
                cluster.patch(holder.kind, &holder.name, &patch).await?
            }
        };
        if self.full {
            until_begun(&cluster, &name, chosen.hash()).await?;
            promote(&cluster, &name, true).await?;
        }
        context.printer.confirm(&object, &format!("is going back to revision {revision}"))?;
        let command = |verb: &str| format!("`kubectl rollweir {verb} {name} -n {}`", cluster.namespace());
        if !self.full && !is_stable {
            eprintln!("note: this is an update with steps and pauses; {} skips them", command("promote --full"));
        }
        if others_run {
            eprintln!("note: the other version can get traffic until it is done; {} waits for that", command("status"));
        }
        Ok(())
    }
}

/// A full promotion that came any sooner could land on the very version that is being undone.
async fn until_begun(cluster: &Cluster, name: &str, hash: &str) -> Result<()> {
    for _ in 0..ATTEMPTS {
        let rollout: Rollout = cluster.get("Rollout", name).await?;
        if is_observed(&rollout) && rollout.status.current_pod_hash == hash {
            return Ok(());
        }
        tokio::time::sleep(RECHECK).await;
    }
    bail!(
        "the template is restored, but the controller has not begun that update: see `explain`, then run `promote --full`"
    )
}
