//! `undo`: restores an earlier pod template. That starts an update like any other, so it only begins the way back.

use anyhow::{Context as _, Result, bail};
use clap::Args;
use rollweir_api::{PodTemplate, ReplicaSet, Rollout};
use serde_json::json;

use super::history::{earlier_revisions, revisions};
use super::promote::{ATTEMPTS, RECHECK, promote};
use super::template::Holder;
use crate::cluster::Cluster;
use crate::context::Context;
use crate::health::is_observed;
use crate::subject::Subjects;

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
        let is_current =
            |it: &ReplicaSet| current.has_hash(it.hash(), rollout.status.collision_count) || it.runs(&current);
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
                let patch = json!([{"op": "add", "path": holder.pointer, "value": chosen.source_template()}]);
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

/// By default, the latest revision that is not the current template, which may have no ReplicaSet: it may be invalid.
fn choose_revision(
    oldest_first: Vec<ReplicaSet>,
    wanted: i64,
    is_current: impl Fn(&ReplicaSet) -> bool,
) -> Result<ReplicaSet> {
    let kept: Vec<String> = oldest_first.iter().filter_map(|it| Some(it.metadata.revision()?.to_string())).collect();
    let mut candidates = oldest_first.into_iter();
    if wanted == 0 {
        return candidates.rfind(|it| !is_current(it)).context("there is no earlier revision to go back to");
    }
    let found = candidates.find(|it| it.metadata.revision() == Some(wanted) || earlier_revisions(it).contains(&wanted));
    found.with_context(|| format!("revision {wanted} is not in the history, which has: {}", kept.join(", ")))
}

#[cfg(test)]
mod tests {
    use rollweir_api::names;

    use super::*;
    use crate::cluster::decode;

    #[test]
    fn undo_picks_the_revision_before_the_current_template_or_the_one_asked_for() {
        let replica_set = |(name, revision, earlier)| {
            let annotations =
                json!({names::REVISION_ANNOTATION: revision, names::REVISION_HISTORY_ANNOTATION: earlier});
            decode(&json!({"metadata": {"name": name, "annotations": annotations}})).unwrap()
        };
        let choose = |wanted, current: &str| {
            let owned = [("a", "2", ""), ("b", "9", "1"), ("c", "10", "")].map(replica_set).into();
            choose_revision(owned, wanted, |it| it.metadata.name == current).map(|it| it.metadata.name).ok()
        };
        assert_eq!(choose(0, "c").unwrap(), "b");
        assert_eq!(choose(0, "a template without a ReplicaSet").unwrap(), "c");
        assert_eq!(choose(1, "c").unwrap(), "b");
        assert_eq!(choose(3, "c"), None);
    }
}
