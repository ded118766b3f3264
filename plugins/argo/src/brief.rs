//! What the controller says of the plugin to run.

use anyhow::{Context, Result};
use rollweir_protocol::ARGO_PLUGIN_VARIABLE;
use serde::Deserialize;
use serde_json::Value;

/// It can hold credentials, so it cannot be printed.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Brief {
    pub command: Option<Vec<String>>,
    /// Its entry in Argo's ConfigMap, if it has no command.
    pub listed: Option<Listed>,
    /// The controller's, which has the Secrets.
    pub namespace: String,
    /// Zero means never.
    pub repair_seconds: u64,
    pub may_download: bool,
    pub is_rehearsal: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    pub kind: Kind,
    pub location: String,
    pub sha256: Option<String>,
    args: Option<Vec<Value>>,
    headers_from: Option<Vec<Value>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    TrafficRouter,
    MetricProvider,
    Step,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::TrafficRouter, Self::MetricProvider, Self::Step];

    /// A plugin exits unless it finds its own kind's in the environment.
    pub fn cookie(self) -> &'static str {
        ["trafficrouter", "metricprovider", "step"][self as usize]
    }

    pub fn dispensed_as(self) -> &'static str {
        ["RpcTrafficRouterPlugin", "RpcMetricProviderPlugin", "RpcStepPlugin"][self as usize]
    }
}

impl Brief {
    pub fn from_environment() -> Result<Self> {
        let text = std::env::var(ARGO_PLUGIN_VARIABLE).context("configure the plugin with `protocol: argo`")?;
        serde_json::from_str(&text).ok().context("the controller and the bridge are of different releases")
    }
}

impl Listed {
    /// YAML makes a number of `- 5`.
    pub fn arguments(&self) -> Vec<String> {
        self.args.iter().flatten().map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned)).collect()
    }

    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.headers_from.iter().flatten().map(|source| source["secretRef"]["name"].as_str().unwrap_or_default())
    }
}
