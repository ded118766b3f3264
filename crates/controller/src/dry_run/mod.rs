//! `rollweir --dry-run`: what taking over this cluster would do, found without a write and without the Lease.

mod rehearse;
mod report;
mod takeover;

use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use tokio::sync::watch;
use tokio::time::Instant;

pub use self::report::{Finding, Report};
use crate::flags::Flags;
use crate::parts::Parts;
use crate::{analysis, lacking};

/// Plugin calls need a lease to end before. None of them writes, so an imagined one serves.
const IMAGINED_LEASE: Duration = Duration::from_secs(24 * 3600);
const ROLLOUTS_AT_ONCE: usize = 32;

pub async fn run(flags: &Flags) -> anyhow::Result<Report> {
    let (_gate, validity) = watch::channel(Some(Instant::now() + IMAGINED_LEASE));
    let (parts, _plugin_events) = Parts::assemble(flags, validity, Arc::new(|| false)).await?;
    parts.host.start();
    let report = inspect(&parts, flags.analysis_only()).await;
    parts.host.stop().await;
    report
}

async fn inspect(Parts { host, context, .. }: &Parts, analysis_only: bool) -> anyhow::Result<Report> {
    context.caches.open(analysis_only).await?;
    let keys = context.caches.rollouts.keys();
    let rehearsals = stream::iter(&keys).map(|key| rehearse::rollout(context, host, key));
    let mut findings: Vec<Finding> = rehearsals.buffered(ROLLOUTS_AT_ONCE).concat().await;
    findings.extend(analysis::dry_run(context).await);
    findings.extend(lacking::features_in_use(context).await.into_iter().map(Finding::Lacks));
    Ok(Report { rollouts: keys.len(), findings })
}
