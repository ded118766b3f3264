//! Shifts a Rollout's traffic on Istio VirtualServices and DestinationRules.

mod config;
mod destinations;
mod editor;
mod experiments;
mod managed;
mod selection;
mod subsets;
#[cfg(test)]
mod tests;
mod virtual_service;

use std::process::ExitCode;

use rollweir_plugin_sdk::routes::Routes;

fn main() -> ExitCode {
    rollweir_plugin_sdk::run::<Routes<editor::Istio>>()
}
