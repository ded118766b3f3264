//! `promote`: lets a Rollout go on.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::Args;
use rollweir_api::Rollout;
use rollweir_views::patches::{self, full_promotion, is_paused, is_under_way, next_step};
use serde_json::Value;

use crate::context::Context;
use crate::selection::Selection;
use rollweir_access::Cluster;
use rollweir_views::decode;
use rollweir_views::health::is_observed;

pub const ATTEMPTS: usize = 30;
pub const RECHECK: Duration = Duration::from_millis(500);

#[derive(Args)]
pub struct Promote {
    #[command(flatten)]
    selection: Selection,
    /// Skip all remaining steps, pauses and analysis
    #[arg(long)]
    full: bool,
}

impl Promote {
    pub async fn run(self, context: &Context) -> Result<()> {
        let Some(subjects) = self.selection.named() else {
            let applies = |it: &Rollout| if self.full { is_under_way(it) } else { is_paused(it) };
            let act = async |cluster: &Cluster, listed: &Rollout| promote_listed(cluster, listed, self.full).await;
            return self
                .selection
                .for_each(if self.full { "promote fully" } else { "promote" }, applies, act, context)
                .await;
        };
        let name = subjects.one_rollout()?;
        let cluster = context.connect().await?;
        let (object, outcome) = promote(&cluster, &name, self.full).await?;
        context.printer.confirm(&object, outcome)
    }
}

/// Returns the Rollout, and what was done to it.
pub async fn promote(cluster: &Cluster, name: &str, full: bool) -> Result<(Value, &'static str)> {
    promote_if(cluster, name, full, |_| true).await
}

/// Promotes only what was listed, so that no step is skipped for a pause that has ended meanwhile.
async fn promote_listed(cluster: &Cluster, listed: &Rollout, full: bool) -> Result<(Value, &'static str)> {
    let is_as_listed = |now: &Rollout| {
        now.status.current_pod_hash == listed.status.current_pod_hash
            && if full {
                is_under_way(now)
            } else {
                now.status.pause_conditions == listed.status.pause_conditions && is_paused(now)
            }
    };
    promote_if(cluster, &listed.metadata.name, full, is_as_listed).await
}

async fn promote_if(
    cluster: &Cluster,
    name: &str,
    full: bool,
    is_meant: impl Fn(&Rollout) -> bool,
) -> Result<(Value, &'static str)> {
    let (mut object, moved_on) = promote_status(cluster, name, full, is_meant).await?;
    let was_paused = object["spec"]["paused"] == true;
    if was_paused {
        object = cluster.patch("Rollout", name, &patches::pause(false)).await?;
    }
    let outcome = match (moved_on, was_paused) {
        (true, _) if full => "fully promoted",
        (true, _) => "promoted",
        (false, true) => "resumed",
        (false, false) => "has nothing to promote",
    };
    Ok((object, outcome))
}

/// The patch is guarded, so that a step index worked out from one status never lands on another.
async fn promote_status(
    cluster: &Cluster,
    name: &str,
    full: bool,
    is_meant: impl Fn(&Rollout) -> bool,
) -> Result<(Value, bool)> {
    for _ in 0..ATTEMPTS {
        let object: Value = cluster.get("Rollout", name).await?;
        let rollout: Rollout = decode(&object)?;
        ensure!(is_meant(&rollout), "it has moved on since it was listed, and is left alone");
        let patch = if full { full_promotion(&rollout) } else { next_step(&rollout)? };
        match patch {
            Some(patch) => {
                if let Some(patched) =
                    cluster.patch_status(name, &patch, Some(&rollout.metadata.resource_version)).await?
                {
                    return Ok((patched, true));
                }
            }
            // Straight after a new image, the status still says that the last update is done.
            None if !is_observed(&rollout) && !rollout.spec.paused => tokio::time::sleep(RECHECK).await,
            None => return Ok((object, false)),
        }
    }
    bail!("the controller has not caught up with this Rollout's last change; see `explain`, and try again")
}
