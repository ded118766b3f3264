//! Shifts a Rollout's traffic on Gateway API routes.

mod backends;
mod config;
mod editor;
mod features;
mod header;
mod kinds;
mod label;
mod matching;
mod mirror;
mod rules;
mod status;
#[cfg(test)]
mod tests;

use std::process::ExitCode;

use rollweir_plugin_sdk::routes::Routes;

fn main() -> ExitCode {
    rollweir_plugin_sdk::run::<Routes<editor::GatewayApi>>()
}
