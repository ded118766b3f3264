//! `kubectl rollweir`: shows and steers Rollouts, and checks their manifests offline.

mod admin;
mod cli;
mod commands;
mod context;
mod explain;
mod lint;
mod live;
mod manifest;
mod output;
mod selection;
mod subject;
mod templates;
mod tree;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    match cli::Cli::from_environment().run().await {
        Ok(code) => code,
        // Whoever read our output, such as `head`, has seen enough.
        Err(error) if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
