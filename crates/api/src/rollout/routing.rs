//! Which routers carry a canary's traffic. Their configuration is opaque here: each plugin reads its own.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::RawJson;
use crate::wire::is_default;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct TrafficRouting {
    /// The header and mirror routes that steps may create, in order of precedence.
    #[serde(skip_serializing_if = "is_default")]
    pub managed_routes: Vec<ManagedRoute>,
    /// Configuration by plugin name, such as `argoproj-labs/gatewayAPI`.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(with = "RawJson", extend("type" = "object"))]
    pub plugins: BTreeMap<String, RawJson>,
    /// The weight that stands for all traffic. Defaults to 100.
    #[serde(skip_serializing_if = "is_default")]
    pub max_traffic_weight: Option<i32>,
    /// `istio`, `nginx` and every other key.
    #[serde(flatten)]
    #[schemars(skip)]
    pub built_in: BTreeMap<String, RawJson>,
}

/// One configured router.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Router<'a> {
    /// The name of the plugin that serves it: `istio`, `nginx`, `argoproj-labs/gatewayAPI`.
    pub name: &'a str,
    pub config: &'a RawJson,
    /// Whether it stands under `plugins`.
    pub is_plugin: bool,
}

impl TrafficRouting {
    /// The routers that Argo has built in.
    pub const BUILT_IN: [&str; 8] = ["alb", "ambassador", "apisix", "appMesh", "istio", "nginx", "smi", "traefik"];

    pub const MAX_ROUTERS: usize = 16;

    /// Each router once, and no more than [`Self::MAX_ROUTERS`]: an abort calls them even while the spec is invalid.
    pub fn routers(&self) -> impl Iterator<Item = Router<'_>> {
        let built_in = self.built_in.iter().map(|(name, config)| Router { name, config, is_plugin: false });
        let plugins = self.plugins.iter().filter(|(name, _)| !self.built_in.contains_key(*name));
        built_in.chain(plugins.map(|(name, config)| Router { name, config, is_plugin: true })).take(Self::MAX_ROUTERS)
    }

    pub fn istio(&self) -> Option<&RawJson> {
        self.built_in.get("istio")
    }

    /// Whether Istio routes by the subsets of a DestinationRule, which needs no Services.
    pub fn uses_istio_subsets(&self) -> bool {
        self.istio().is_some_and(|istio| istio.to_value()["destinationRule"].is_object())
    }
}

impl Router<'_> {
    /// The path of its configuration, for messages.
    pub fn field_path(&self) -> String {
        let plugins = if self.is_plugin { ".plugins" } else { "" };
        format!("spec.strategy.canary.trafficRouting{plugins}.{}", self.name)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["name"]))]
pub struct ManagedRoute {
    pub name: String,
}
