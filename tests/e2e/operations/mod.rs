//! Running Rollweir in production: installing, starting, failing over, reloading and monitoring it.

mod chart;
mod crds;
mod failover;
mod fleet;
mod install;
mod manifests;
mod monitoring;
mod outage;
mod pod;
mod priority;
mod reload;
mod shell;
mod startup;
mod tutorial;

use std::path::{Path, PathBuf};
use std::process::Command;

use rollweir_tests::{Controller, OrFail, Value};

pub use self::chart::install_web_dashboard;

/// Keeps the admin ports of a controller that is started by hand on loopback.
const LOOPBACK_PORTS: [&str; 3] = ["--bind-address=127.0.0.1", "--metricsPort=0", "--healthzPort=0"];

fn deploy_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../deploy").join(path)
}

/// What a command prints. It must succeed.
fn output_of(command: &mut Command) -> String {
    let output = command.env("NO_PROXY", "*").output().or_fail();
    assert!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).or_fail()
}

async fn budget_report(controller: &Controller) -> Value {
    serde_json::from_str(&controller.get("/v1/budget").await).or_fail()
}
