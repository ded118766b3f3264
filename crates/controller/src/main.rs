//! The `rollweir` binary.

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;
use rollweir::flags::{Cli, Command, ConfigCommand, PluginCommand};

// On one thread a pass can never interleave with a change to the caches, and the budget, not the CPU, sets the pace.
#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    run(Cli::parse()).await.unwrap_or_else(|error| {
        eprintln!("rollweir: {error:#}");
        ExitCode::FAILURE
    })
}

async fn run(Cli { command, flags }: Cli) -> anyhow::Result<ExitCode> {
    flags.log.init();
    match command {
        Some(Command::Crds) => print(&serde_saphyr::to_string_multiple(&rollweir_api::crds())?),
        Some(Command::Config(ConfigCommand::Check { file })) => print(&rollweir::config::check(&file)?),
        Some(Command::Plugin(PluginCommand::Check(arguments))) => {
            rollweir_plugin_host::check::run(arguments, &flags.connection).await
        }
        None if flags.dry_run => {
            let report = rollweir::dry_run::run(&flags).await?;
            print(&report.to_string())?;
            Ok(if report.passes() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
        }
        None => rollweir::run(&flags).await.map(|()| ExitCode::SUCCESS),
    }
}

fn print(text: &str) -> anyhow::Result<ExitCode> {
    match writeln!(std::io::stdout(), "{}", text.trim_end()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(ExitCode::SUCCESS),
    }
}
