//! Runs a sandbox until it is interrupted.

use std::process::ExitCode;

use clap::Parser;
use rollweir_sandbox::boot::Running;
use rollweir_sandbox::{ATTACH_VARIABLE, Options};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::oneshot;

/// Runs a real Kubernetes control plane and a gateway on loopback, without root or containers
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(flatten)]
    options: Options,
    /// Print only the sandbox's folder, and stop when standard input closes
    #[arg(long, hide = true)]
    supervised: bool,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let outcome = tokio::runtime::Runtime::new().map_err(anyhow::Error::from).and_then(|runtime| {
        let outcome = runtime.block_on(run_until_stopped(&arguments));
        // An installation may still be waiting for its lock.
        runtime.shutdown_background();
        outcome
    });
    if let Err(error) = &outcome {
        eprintln!("rollweir-sandbox: {error:#}");
    }
    ExitCode::from(u8::from(outcome.is_err()))
}

async fn run_until_stopped(arguments: &Arguments) -> anyhow::Result<()> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    tokio::select! {
        failure = run(arguments) => failure,
        () = input_closed(), if arguments.supervised => Ok(()),
        _ = interrupt.recv() => Ok(()),
        _ = terminate.recv() => Ok(()),
        _ = hangup.recv() => Ok(()),
    }
}

async fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let mut sandbox = Running::boot(&arguments.options).await?;
    if arguments.supervised {
        println!("{}", sandbox.folder().display());
    } else {
        println!("export KUBECONFIG={}", sandbox.kubeconfig().display());
        println!("export {ATTACH_VARIABLE}={}", sandbox.folder().display());
        eprintln!("The sandbox is ready. Ctrl-C stops it.");
    }
    Err(sandbox.serve().await.into())
}

async fn input_closed() {
    let (closed, wait) = oneshot::channel();
    std::thread::spawn(move || closed.send(std::io::copy(&mut std::io::stdin(), &mut std::io::sink())));
    let _ = wait.await;
}
