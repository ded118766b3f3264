//! Metric providers that take a measurement over HTTP: `prometheus` and `web`.
//!
//! [`Providers::call`] turns a metric's settings, with arguments already filled in, into a [`Call`].
//! [`Providers::fetch`] is the only I/O, and dropping its future cancels it. [`Call::read`] then gives the value that
//! conditions are evaluated against.

mod authentication;
mod call;
mod clients;
mod error;
mod http;
mod oauth2;
mod prometheus;
mod room;
#[cfg(test)]
mod tests;
mod trust;
mod web;

use std::collections::BTreeMap;

use jiff::Timestamp;
use rollweir_api::analysis::HttpMetric;
use rollweir_expr::MetricValue;

pub use call::{Call, Fetched};
pub use clients::{Route, client_builder};
pub use error::Error;
pub use http::{MAX_REPLY_BYTES, Reply};
pub use room::Room;

const PROMETHEUS_ADDRESS_VARIABLE: &str = "ARGO_ROLLOUTS_PROMETHEUS_ADDRESS";

/// Shared by all measurements, so that they reuse connections and OAuth2 tokens.
#[derive(Default)]
pub struct Providers {
    default_prometheus_address: Option<String>,
    clients: clients::Clients,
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
        let address = std::env::var(PROMETHEUS_ADDRESS_VARIABLE).ok().filter(|address| !address.is_empty());
        Self { clients: clients::Clients::new(rollweir_proxy::Proxies::from_env()), ..Self::new(address) }
    }

    /// The request that measures `metric` at `now`, whichever its provider.
    pub fn call(&self, metric: &HttpMetric, now: Timestamp) -> Result<Call, Error> {
        match metric {
            HttpMetric::Prometheus(metric) => self.prometheus(metric, now),
            HttpMetric::Web(metric) => self.web(metric),
        }
    }
}
