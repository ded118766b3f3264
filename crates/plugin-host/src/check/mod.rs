//! `rollweir plugin check`: plays the controller to a plugin, and judges it clause by clause.
//!
//! The plugin is given a kubeconfig that leads to a proxy in this process, so each of its requests is seen from outside.

mod clauses;
mod fixture;
mod peer;
mod probe;
mod proxy;
mod report;
mod stage;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, anyhow};
use rollweir_budget::{ConnectionFlags, Rate, standalone_client};
use rollweir_process::shutdown;

use self::fixture::Fixture;
use self::probe::Setup;
use self::proxy::Proxy;
use self::report::Report;
use self::stage::Stage;

/// Far above any grant, so it slows only a plugin that runs wild.
const CLUSTER_RATE: Rate = Rate { qps: 100.0, burst: 100 };

/// Check that a plugin keeps the contract, in a scratch namespace of the current cluster or the one given by --namespace
#[derive(clap::Args)]
pub struct CheckArgs {
    /// The plugin's config and the objects that it needs
    #[arg(long, value_name = "FILE", default_value = "plugin-check.yaml")]
    fixture: PathBuf,
    /// How long the plugin may take over one call
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u16).range(1..))]
    call_timeout: u16,
    /// The plugin and its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<String>,
}

/// Prints a line per clause. An error means that the check could not be run.
pub async fn run(arguments: CheckArgs, connection: &ConnectionFlags) -> Result<ExitCode> {
    let fixture = Fixture::read(&arguments.fixture)?;
    let interrupted = shutdown::on_signal()?;
    let user_agent = concat!("rollweir/", env!("CARGO_PKG_VERSION"));
    let client = standalone_client(&connection.load().await?, user_agent, CLUSTER_RATE)?;
    let mut stage = Stage::new(client.clone());
    let checking = async {
        let rollout = stage.build(connection.namespace.as_deref(), &fixture.objects).await?;
        let proxy = Proxy::start(client, &rollout.namespace).await?;
        let call_timeout = Duration::from_secs(arguments.call_timeout.into());
        let setup =
            Setup { command: &arguments.command, fixture: &fixture, rollout, stage: &stage, proxy, call_timeout };
        let mut report = Report::of(clauses::Clause::for_fixture(&fixture));
        clauses::judge(&setup, &mut report).await;
        Ok(if report.conclude() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    };
    let outcome = interrupted.run_until_cancelled(checking).await;
    stage.clear().await;
    outcome.unwrap_or_else(|| Err(anyhow!("the check was interrupted")))
}
