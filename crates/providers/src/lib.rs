//! Metric providers that take a measurement over HTTP: `prometheus` and `web`.
//!
//! Each takes its settings with arguments already filled in, and returns the value that conditions are evaluated
//! against. Dropping a call's future cancels it.

mod authentication;
mod error;
mod http;
mod jsonpath;
mod oauth2;
mod prometheus;
#[cfg(test)]
mod tests;
mod web;

use std::collections::BTreeMap;

use rollweir_expr::MetricValue;

pub use error::Error;

const PROMETHEUS_ADDRESS_VARIABLE: &str = "ARGO_ROLLOUTS_PROMETHEUS_ADDRESS";

/// Shared by all measurements, so that they reuse connections and OAuth2 tokens.
#[derive(Default)]
pub struct Providers {
    default_prometheus_address: Option<String>,
    clients: http::Clients,
    tokens: oauth2::Tokens,
}

/// What a provider found.
#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    pub value: MetricValue,
    /// For the measurement's `metadata`.
    pub metadata: BTreeMap<String, String>,
}

impl Providers {
    /// `default_prometheus_address` serves the metrics that name no address.
    pub fn new(default_prometheus_address: Option<String>) -> Self {
        Self { default_prometheus_address, ..Self::default() }
    }

    pub fn from_env() -> Self {
        Self::new(std::env::var(PROMETHEUS_ADDRESS_VARIABLE).ok().filter(|address| !address.is_empty()))
    }
}
