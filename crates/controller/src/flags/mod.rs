//! The command line. It takes Argo's flags in all their spellings, so a Deployment's `args` carry over.

mod election;
mod report;
mod routers;
mod switch;
#[cfg(test)]
mod tests;
mod unneeded;

use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use rollweir_budget::ConnectionFlags;
use rollweir_process::logs::LogArgs;

pub use self::election::{ElectionFlags, controller_namespace};
pub use self::report::{ReportFlags, ReportFormat};
use self::routers::RouterFlags;
use self::switch::Switch;
use self::unneeded::Unneeded;

/// Runs Argo Rollouts' resources under one API budget for the controller and all its plugins.
#[derive(Parser)]
#[command(name = "rollweir", version, args_override_self = true, allow_negative_numbers = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub flags: Flags,
}

#[derive(Subcommand)]
pub enum Command {
    /// Print the CustomResourceDefinitions
    Crds,
    /// Work with a config file
    #[command(subcommand)]
    Config(ConfigCommand),
    /// Work with a plugin
    #[command(subcommand)]
    Plugin(PluginCommand),
}

#[derive(Subcommand)]
pub enum PluginCommand {
    Check(rollweir_plugin_host::check::CheckArgs),
}

#[derive(Subcommand)]
pub enum ConfigCommand {
    /// Check a config file, and print the settings that it gives
    Check { file: PathBuf },
}

/// The flags of a running controller.
#[derive(Args)]
pub struct Flags {
    #[command(flatten)]
    pub config: ConfigFlags,
    /// Say what taking over would do, now and at the next release, then exit; it writes nothing
    #[arg(long, switch())]
    pub dry_run: bool,
    /// Watch only the namespace given by --namespace, the kubeconfig or the service account
    #[arg(long, switch())]
    pub namespaced: bool,
    /// Manage only the objects labelled with this instance id; without one, only those that have no such label
    #[arg(long, value_name = "ID", default_value = "", hide_default_value = true)]
    pub instance_id: String,
    /// Let each namespace have a notification ConfigMap and Secret of its own
    #[arg(long = "self-service-notification-enabled", switch())]
    pub self_service_notifications: bool,
    /// Run only these controllers
    #[arg(long, value_delimiter = ',')]
    controllers: Vec<Controller>,
    /// How many pods of one Rollout are relabelled at once
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = at_least_one)]
    pub ephemeral_metadata_threads: usize,
    /// How many times the relabelling of one pod is tried
    #[arg(long = "ephemeral-metadata-update-pod-retries", value_name = "N", default_value_t = 3)]
    pub ephemeral_metadata_retries: u32,
    /// The CPU time that planning for one object may take; three slower passes in a row set the object aside
    #[arg(long, value_name = "DURATION", default_value = "200ms", value_parser = rollweir_duration::parse_setting)]
    pub pass_limit: std::time::Duration,
    #[command(flatten)]
    pub election: ElectionFlags,
    #[command(flatten)]
    pub report: ReportFlags,
    #[command(flatten)]
    pub routers: RouterFlags,
    #[command(flatten)]
    pub plugins: PluginFlags,
    #[command(flatten)]
    pub admin: AdminFlags,
    #[command(flatten)]
    pub log: LogArgs,
    #[command(flatten)]
    pub connection: ConnectionFlags,
    #[command(flatten)]
    unneeded: Unneeded,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Controller {
    Analysis,
}

/// The config file, and the flags that override it.
#[derive(Clone, Debug, Default, Args)]
pub struct ConfigFlags {
    /// The config file, which is read again whenever it changes
    #[arg(long = "config", value_name = "FILE")]
    pub file: Option<PathBuf>,
    /// API requests per second, for the controller and its plugins together [default: the file's, or 40]
    #[arg(long)]
    pub qps: Option<f64>,
    /// API requests that may start at once after a quiet spell [default: the file's, or 80]
    #[arg(long)]
    pub burst: Option<u32>,
}

#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "Plugins")]
pub struct PluginFlags {
    /// Download the plugins that the ConfigMap argo-rollouts-config lists by an http or https location
    #[arg(long = "plugin-downloads", default_value = "true", switch())]
    pub downloads: bool,
    /// Write the proxy's certificate and a token here, for metered plugins that read only a pod's service account
    #[arg(long = "plugin-service-account-dir", value_name = "DIR")]
    pub service_account_folder: Option<PathBuf>,
}

#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "Admin ports")]
pub struct AdminFlags {
    /// The port of /metrics and /v1/budget; 0 takes a free one
    #[arg(long = "metricsPort", alias = "metricsport", value_name = "PORT")]
    #[arg(default_value_t = rollweir_api::admin::DEFAULT_PORT)]
    pub metrics_port: u16,
    /// The port of /healthz and /readyz; 0 takes a free one
    #[arg(long = "healthzPort", value_name = "PORT", default_value_t = 8080)]
    pub health_port: u16,
    /// The address that these ports listen on [default: all]
    #[arg(long, value_name = "IP")]
    pub bind_address: Option<IpAddr>,
    /// Serve CPU profiles at /debug/pprof/profile on this address, such as localhost:6060
    #[arg(long = "enable-pprof-address", value_name = "[HOST]:PORT", value_parser = profile_address)]
    #[arg(default_value = "", hide_default_value = true)]
    pub profile: ProfileAddress,
    /// Write the addresses in use to this file, as JSON, once they are listening
    #[arg(long, value_name = "FILE")]
    pub address_file: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ProfileAddress {
    Off,
    /// On the same address as the other ports.
    Port(u16),
    Socket(SocketAddr),
}

impl Flags {
    pub fn analysis_only(&self) -> bool {
        self.controllers.contains(&Controller::Analysis)
    }

    /// Logs one line for each flag that was given and has no effect.
    pub fn log_notices(&self) {
        for notice in self.unneeded.notices() {
            tracing::info!("{notice}");
        }
    }
}

fn at_least_one(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|count| *count > 0).ok_or("use a whole number of at least 1")
}

fn profile_address(text: &str) -> Result<ProfileAddress, &'static str> {
    let address = match text.strip_prefix(':') {
        _ if text.is_empty() => Some(ProfileAddress::Off),
        Some(port) => port.parse().ok().map(ProfileAddress::Port),
        None => text.to_socket_addrs().ok().and_then(|found| found.min()).map(ProfileAddress::Socket),
    };
    address.ok_or("use HOST:PORT or :PORT, such as localhost:6060")
}
