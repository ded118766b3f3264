//! What every command is given: where to print, and how to reach the cluster.

use anyhow::Result;
use clap::Args;
use rollweir_budget::{ConnectionFlags, Target};

use crate::output::Printer;
use rollweir_access::Cluster;

/// The flags that every command takes.
#[derive(Args)]
pub struct Context {
    #[command(flatten)]
    pub printer: Printer,
    #[command(flatten)]
    connection: ConnectionFlags,
    /// Accepted for kubectl's sake: nothing is cached
    #[arg(long = "cache-dir", global = true, hide = true, value_name = "FOLDER")]
    _cache_dir: Option<String>,
}

impl Context {
    pub fn typed_namespace(&self) -> Option<&str> {
        self.connection.namespace.as_deref()
    }

    pub async fn target(&self) -> Result<Target> {
        Ok(self.connection.load().await?)
    }

    pub async fn connect(&self) -> Result<Cluster> {
        Cluster::connect(&self.connection).await
    }
}
