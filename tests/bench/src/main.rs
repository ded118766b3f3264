//! Runs benchmarks on a sandbox, against Rollweir or any controller that takes Argo's flags.

mod bench;
mod fleet;
mod plot;
mod report;
mod requests;
mod scenarios;
mod subject;

use std::path::PathBuf;

use anyhow::Context;
use clap::Parser;

use crate::bench::Bench;
use crate::report::Measured;
use crate::scenarios::Selection;
use crate::subject::Subject;

/// Measures a Rollouts controller on a real local control plane, counting from the API server's audit log
#[derive(Parser)]
#[command(version, after_help = scenarios::help())]
struct Arguments {
    /// What to run, such as `fleet` or `fleet=100` [default: all, at full size]
    #[arg(value_name = "SCENARIO[=SIZE]")]
    scenarios: Vec<Selection>,
    /// A controller to measure, as a shell command to which Argo's flags are added. `rollweir` alone is the one built
    /// beside this program. May be repeated
    #[arg(long = "controller", value_name = "NAME=COMMAND", default_value = "rollweir")]
    controllers: Vec<Subject>,
    /// Where the JSON and the plots go
    #[arg(long, value_name = "FOLDER", default_value = "target/bench")]
    output: PathBuf,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Clone, clap::Args, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    /// The budget under which updates are measured
    #[arg(long, default_value_t = 40.0)]
    qps: f64,
    #[arg(long, default_value_t = 80)]
    burst: u32,
    /// How long the fleet is watched at rest
    #[arg(long, default_value_t = 300)]
    rest_seconds: u64,
    /// YAML to create in the controller's namespace first, such as the ConfigMap that names Argo's plugins
    #[arg(long, value_name = "FILE")]
    #[serde(skip)]
    setup: Option<PathBuf>,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let Arguments { scenarios, controllers, output, settings } = Arguments::parse();
    std::fs::create_dir_all(&output).with_context(|| format!("cannot create {}", output.display()))?;
    for selection in if scenarios.is_empty() { Selection::all() } else { scenarios } {
        let mut results = Vec::new();
        for subject in &controllers {
            let bench = Bench::start(selection, subject, &settings).await?;
            let measured = Measured { controller: subject.name.clone(), report: selection.run(&bench).await? };
            println!("\n{selection}, {}\n{}", subject.name, measured.report);
            results.push(measured);
            report::write(&output, selection, &settings, &results)?;
        }
    }
    println!("The results are in {}", output.display());
    Ok(())
}
