//! `rollweir --dry-run`: what taking over this cluster would do, now and at each Rollout's next release. It is found
//! without a write and without the Lease.

mod finding;
mod foresee;
mod rehearse;
mod report;
mod survey;
mod takeover;
mod text;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use tokio::sync::watch;
use tokio::time::Instant;

pub use self::finding::Finding;
use self::finding::{NOTHING_CHECKED, ROUTE_PENDING, ROUTE_WAS_PENDING};
pub use self::report::Report;
use self::survey::Survey;
use crate::flags::Flags;
use crate::key::Key;
use crate::parts::Parts;
use crate::{analysis, argo_plugins};

/// Plugin calls need a lease to end before. None of them writes, so an imagined one serves.
const IMAGINED_LEASE: Duration = Duration::from_secs(24 * 3600);
const ROLLOUTS_AT_ONCE: usize = 32;
/// The running controller may have just written a route. A gateway that works accepts it within this time.
const SECOND_LOOK: Duration = Duration::from_secs(5);

pub async fn run(flags: &Flags) -> anyhow::Result<Report> {
    let (_gate, validity) = watch::channel(Some(Instant::now() + IMAGINED_LEASE));
    let (parts, _plugin_events) = Parts::assemble(flags, validity, Arc::new(|| false)).await?;
    parts.context.host.start();
    let report = inspect(&parts, flags).await;
    parts.context.host.stop().await;
    report
}

async fn inspect(parts: &Parts, flags: &Flags) -> anyhow::Result<Report> {
    let (context, caches) = (&parts.context, &parts.context.caches);
    caches.open(flags.analysis_only()).await?;
    let plugin_faults = argo_plugins::load(context).await;
    let keys = caches.rollouts.keys();
    let mut findings = rehearse_all(parts, &keys).await;
    findings.extend(analysis::dry_run(context).await);
    findings.extend(foresee::analyses(context).await);
    // With no Lease to hold, its client is free for the reads that no cache serves.
    let survey = Survey::new(parts.lease_client.clone(), flags);
    findings.extend(survey.routes(&caches.rollouts.all()).await);
    findings.extend(survey.other_instances().await);
    findings.extend(plugin_faults.into_iter().map(Finding::Lacks));
    if !flags.analysis_only() {
        findings.extend(context.notifier.faults().await.into_iter().map(Finding::Lacks));
    }

    let templates = caches.templates.keys().len() + caches.cluster_templates.keys().len();
    let checked = if flags.analysis_only() { templates + caches.runs.keys().len() } else { keys.len() };
    if checked == 0 {
        findings.push(Finding::trouble(NOTHING_CHECKED, "", format!("found nothing to serve {}", survey.scope())));
    }
    Ok(Report::new(keys.len(), templates, findings, &flags.report))
}

async fn rehearse_all(parts: &Parts, keys: &[Key]) -> Vec<Finding> {
    let look = async |keys: Vec<Key>| -> BTreeMap<Key, Vec<Finding>> {
        let rehearse =
            async |key: Key| (key.clone(), rehearse::rollout(&parts.context, &parts.context.host, &key).await);
        stream::iter(keys).map(rehearse).buffered(ROLLOUTS_AT_ONCE).collect().await
    };
    let is_pending = |finding: &&Finding| finding.has_cause(ROUTE_PENDING);
    let mut all = look(keys.to_vec()).await;
    let pending = all.iter().filter(|(_, findings)| findings.iter().any(|it| is_pending(&it)));
    let pending: Vec<Key> = pending.map(|(key, _)| key.clone()).collect();
    if !pending.is_empty() {
        tokio::time::sleep(SECOND_LOOK).await;
    }
    for (key, mut findings) in look(pending).await {
        if findings.iter().find(is_pending).is_none() {
            let earlier = all[&key].iter().filter(is_pending).cloned();
            findings.extend(earlier.map(|finding| finding.with_cause(ROUTE_WAS_PENDING)));
        }
        all.insert(key, findings);
    }
    all.into_values().flatten().collect()
}
