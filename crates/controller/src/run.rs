//! A controller's life: stand by, lead, and stop writing before anyone else may start.

use std::time::Duration;

use rollweir_budget::lease_gate;
use rollweir_plugin_host::Event;
use rollweir_process::{memory, shutdown};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::watch;

use crate::admin::{Admin, Sources};
use crate::cache::{Caches, WatchError};
use crate::flags::Flags;
use crate::leader::Leader;
use crate::parts::Parts;
use crate::rollouts::Relabelling;
use crate::{analysis, argo_plugins, rollouts};

/// How often to look whether the watches, which retry by themselves, have got through.
const LIST_POLL: Duration = Duration::from_millis(500);

/// Runs until a signal ends it, or until it can no longer lead.
pub async fn run(flags: &Flags) -> anyhow::Result<()> {
    let shutdown = shutdown::on_signal()?;
    memory::keep_trimmed();
    let (gate, validity) = watch::channel(None);
    let assembly = Parts::assemble(flags, validity.clone(), lease_gate(validity.clone()));
    let Some(assembled) = shutdown.run_until_cancelled(assembly).await else { return Ok(()) };
    let (parts, plugin_events) = assembled?;

    let metrics = parts.context.executor.metrics.clone();
    let (host, releases) = (parts.context.host.clone(), parts.context.releases.clone());
    let has_freezes = releases.is_called_for.clone();
    let sources = Sources {
        pool: parts.pool.clone(),
        host,
        notifier: parts.context.notifier.clone(),
        releases,
        metrics,
        validity,
    };
    let admin_flags = flags.admin.clone();
    let admin = parts.vital.spawn(async move { Admin::serve(&admin_flags, sources).await }).await??;
    let mut leader = {
        let _on_vital_thread = parts.vital.enter();
        Leader::start(flags, parts.lease_client.clone(), gate, admin.port(), has_freezes)?
    };

    let term = async {
        leader.elected().await?;
        parts.pool.drain();
        tokio::select! {
            error = leader.lost() => Err(error.into()),
            outcome = lead(flags, &parts, plugin_events, &admin) => outcome,
        }
    };
    let notifier = &parts.context.notifier;
    let outcome = tokio::select! {
        outcome = term => outcome,
        () = async { shutdown.cancelled().await; notifier.finish().await } => Ok(()),
    };
    notifier.stop();
    parts.context.host.stop().await;
    leader.release().await;
    outcome
}

async fn lead(
    flags: &Flags,
    parts: &Parts,
    plugin_events: UnboundedReceiver<Event>,
    admin: &Admin,
) -> anyhow::Result<()> {
    let context = &parts.context;
    context.host.start();
    fill(&context.caches, flags.analysis_only()).await?;
    argo_plugins::load(context).await.iter().for_each(|fault| tracing::warn!("{fault}"));
    admin.caches_synced();
    tracing::info!("the caches are filled");
    if flags.analysis_only() {
        analysis::serve(context, true).await;
        return Ok(());
    }
    // The first pass may end a release, so the config must be there before it.
    context.notifier.start().await;
    let relabelling =
        Relabelling { concurrency: flags.ephemeral_metadata_threads, tries: flags.ephemeral_metadata_retries };
    tokio::join!(
        rollouts::serve(context, plugin_events, relabelling),
        analysis::serve(context, false),
        context.notifier.follow_configs(),
    );
    Ok(())
}

/// Waits out an unwell server. A missing CRD or right will not mend itself, and ends the process with its message.
async fn fill(caches: &Caches, analysis_only: bool) -> Result<(), WatchError> {
    loop {
        match caches.open(analysis_only).await {
            Err(error) if error.is_passing() => tokio::time::sleep(LIST_POLL).await,
            outcome => return outcome,
        }
    }
}
