//! `notifications`: Argo's four commands, and `check`.

mod check;
mod sources;
mod template;
mod trigger;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand};

use self::sources::Sources;
use crate::context::Context;

#[derive(Args)]
pub struct Notifications {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Subcommand)]
enum Command {
    /// Show templates, or send a message from one
    #[command(subcommand)]
    Template(template::Template),
    /// Show triggers, or evaluate one
    #[command(subcommand)]
    Trigger(trigger::Trigger),
    /// Say what is wrong with the config and, for a Rollout, who would be told of what, and why not
    Check(check::Check),
}

impl Notifications {
    pub async fn run(self, context: &Context) -> Result<ExitCode> {
        let has_passed = match self.command {
            Command::Template(template) => template.run(&self.sources, context).await?,
            Command::Trigger(trigger) => trigger.run(&self.sources, context).await?,
            Command::Check(check) => check.run(&self.sources, context).await?,
        };
        Ok(if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
