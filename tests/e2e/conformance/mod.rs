//! `rollweir plugin check`, the plugins that it is meant to catch, and the example plugin in Go.

mod check;
mod go_example;
mod metrics_and_steps;
mod survival;

use std::path::{Path, PathBuf};
use std::process::Command;

use rollweir_tests::{World, binary, eventually};

/// What one run of the check printed.
struct Checked {
    passed: bool,
    output: String,
}

impl Checked {
    async fn run(world: &World, fixture: &Path, arguments: &[&str]) -> Self {
        let mut command = Command::new(binary("rollweir"));
        command.args(["plugin", "check", "--kubeconfig"]).arg(&world.identity.kubeconfig).arg("--fixture").arg(fixture);
        let process = parking_lot::Mutex::new(world.spawn("check", command.args(arguments)));
        let status = eventually("the check to end", || async { process.lock().exit_status() }).await;
        Self { passed: status.success(), output: process.lock().log() }
    }

    fn lines(&self, mark: &str) -> Vec<&str> {
        self.output.lines().filter(|line| line.starts_with(mark)).collect()
    }

    #[track_caller]
    fn assert_passed(&self) {
        assert!(self.passed, "{:#?}", self.lines("FAIL "));
        assert_eq!(self.lines("ok ").len(), 17);
    }
}

/// The fixture that comes with a plugin of this repository.
fn fixture_of(plugin: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../plugins").join(plugin).join("plugin-check.yaml")
}
