//! Shifts a Rollout's traffic on Gateway API routes.

mod backends;
mod blame;
mod config;
mod editor;
mod features;
mod header;
mod kinds;
mod label;
mod limits;
mod matching;
mod mirror;
mod parents;
mod rules;
mod scale;
mod status;
#[cfg(test)]
mod tests;

use std::process::ExitCode;

use rollweir_plugin_sdk::routes::Routes;

fn main() -> ExitCode {
    rollweir_plugin_sdk::run::<Routes<editor::GatewayApi>>()
}
