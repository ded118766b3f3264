//! `kubectl rollweir`, as the real binary.

mod analysis;
mod budget;
mod gates;
mod measure;
mod notifications;
mod offline;
mod pipelines;
mod release;
mod trouble;

use std::path::Path;
use std::process::Stdio;

use rollweir_tests::*;
use tokio::process::Command;

struct Outcome {
    code: i32,
    stdout: String,
    stderr: String,
}

/// Takes the words of a command line, split at spaces.
fn command(kubeconfig: &Path, line: &str) -> Command {
    let mut command = Command::new(binary("kubectl-rollweir"));
    command.args(line.split(' ')).env("KUBECONFIG", kubeconfig).env("NO_PROXY", "*").env_remove("CLICOLOR_FORCE");
    command.stdin(Stdio::null()).kill_on_drop(true);
    command
}

async fn outcome(mut command: Command) -> Outcome {
    let output = command.output().await.or_fail();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).or_fail());
    assert!(!stdout.contains('\x1b'), "colour went into a pipe: {stdout:?}");
    Outcome { code: output.status.code().expect("a signal ended it"), stdout, stderr }
}

fn command_in(world: &World, line: &str) -> Command {
    command(&world.sandbox.kubeconfig(), &format!("-n {} {line}", world.namespace))
}

async fn try_run(world: &World, line: &str) -> Outcome {
    outcome(command_in(world, line)).await
}

/// The output of a command that must succeed, with runs of spaces made single.
async fn run(world: &World, line: &str) -> String {
    try_run(world, line).await.succeeded()
}

async fn run_for_json(world: &World, line: &str) -> Value {
    serde_json::from_str(&run(world, &format!("{line} -o json")).await).or_fail()
}

impl Outcome {
    #[track_caller]
    fn succeeded(self) -> String {
        assert_eq!(self.code, 0, "{}{}", self.stdout, self.stderr);
        self.stdout.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect()
    }

    #[track_caller]
    fn assert_failed(self, code: i32, words: &str) {
        let output = self.stdout + &self.stderr;
        assert_eq!(self.code, code, "{output}");
        assert_says(&output, &[words]);
    }
}

#[track_caller]
fn assert_says(output: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(output.contains(phrase), "expected {phrase:?} in:\n{output}");
    }
}
