//! `dashboard`: serves the web dashboard until it is interrupted.

use anyhow::Result;
use clap::Args;
use rollweir_dashboard::{Controller, Flags};
use tokio::signal::unix::{SignalKind, signal};

use crate::admin::AdminFlags;
use crate::context::Context;

#[derive(Args)]
pub struct Dashboard {
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    admin: AdminFlags,
    /// The controller's --instance-id
    #[arg(long, value_name = "ID")]
    instance_id: Option<String>,
}

impl Dashboard {
    pub async fn run(self, context: &Context) -> Result<()> {
        let AdminFlags { address, controller_namespace: namespace } = self.admin;
        let controller = Controller { address, namespace, instance_id: self.instance_id };
        let start = rollweir_dashboard::Dashboard::start(
            self.flags,
            context.target().await?,
            context.typed_namespace(),
            controller,
        );
        let dashboard = start.await?;
        context.printer.print(&format!("The dashboard is at {}\n", dashboard.address()?))?;
        // As a container's first process, it would otherwise ignore this signal.
        let mut terminated = signal(SignalKind::terminate())?;
        tokio::select! {
            () = dashboard.serve() => {}
            _ = terminated.recv() => {}
        }
        Ok(())
    }
}
