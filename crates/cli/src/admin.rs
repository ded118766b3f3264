//! The flags that say where the leading controller's reports are.

use std::time::Duration;

use anyhow::{Context as _, Result};
use clap::Args;
use rollweir_access::{AdminPort, parse_name};
use rollweir_api::{ObjectMeta, names};
use rollweir_releases::report::Report;

use crate::context::Context;

/// For a report that only adds to an answer.
pub const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Args)]
pub struct AdminFlags {
    /// The leader's admin port, such as localhost:8090, instead of going through the API server
    #[arg(long, value_name = "HOST:PORT")]
    pub address: Option<String>,
    /// Where the controller runs [default: wherever its Lease is found]
    #[arg(long, value_name = "NAME", value_parser = parse_name, conflicts_with = "address")]
    pub controller_namespace: Option<String>,
}

impl AdminFlags {
    /// The release gates of this Rollout's controller. They only add to an answer, and must not hold it up.
    pub async fn releases_for(&self, rollout: &ObjectMeta, context: &Context) -> Result<Report> {
        let read = async { self.locate(rollout.labels.get(names::INSTANCE_LABEL), context).await?.releases().await };
        tokio::time::timeout(PATIENCE, read).await.context("the admin port did not answer")?
    }

    pub async fn locate(&self, instance_id: Option<&str>, context: &Context) -> Result<AdminPort> {
        match &self.address {
            Some(address) => AdminPort::direct(address),
            None => {
                AdminPort::proxied(&context.connect().await?, self.controller_namespace.as_deref(), instance_id).await
            }
        }
    }
}
