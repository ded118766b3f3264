//! The steps of a canary.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ExperimentStep, RolloutAnalysis};
use crate::wire::is_default;
use crate::{DurationError, IntOrString, RawJson, parse_duration};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CanaryStep {
    /// The canary's share of traffic, or of pods when there is no traffic routing.
    #[serde(skip_serializing_if = "is_default")]
    pub set_weight: Option<i32>,
    #[serde(skip_serializing_if = "is_default")]
    pub pause: Option<Pause>,
    #[serde(skip_serializing_if = "is_default")]
    pub experiment: Option<Box<ExperimentStep>>,
    #[serde(skip_serializing_if = "is_default")]
    pub analysis: Option<Box<RolloutAnalysis>>,
    #[serde(skip_serializing_if = "is_default")]
    pub set_canary_scale: Option<SetCanaryScale>,
    #[serde(skip_serializing_if = "is_default")]
    pub set_header_route: Option<Box<SetHeaderRoute>>,
    #[serde(skip_serializing_if = "is_default")]
    pub set_mirror_route: Option<Box<SetMirrorRoute>>,
    /// Has a plugin carry out the step.
    #[serde(skip_serializing_if = "is_default")]
    pub plugin: Option<Box<PluginStep>>,
}

impl CanaryStep {
    /// The step in a few words.
    pub fn describe(&self) -> String {
        let scale = |scale: &SetCanaryScale| match (scale.match_traffic_weight, scale.replicas, scale.weight) {
            (false, Some(replicas), _) => format!("setCanaryScale{{replicas: {replicas}}}"),
            (false, None, Some(weight)) => format!("setCanaryScale{{weight: {weight}}}"),
            _ => "setCanaryScale{matchTrafficWeight: true}".to_owned(),
        };
        let pause = |pause: &Pause| pause.duration.as_ref().map_or("pause".into(), |length| format!("pause: {length}"));
        let parts = [
            self.set_weight.map(|weight| format!("setWeight: {weight}")),
            self.pause.as_ref().map(pause),
            self.experiment.as_ref().map(|_| "experiment".to_owned()),
            self.analysis.as_ref().map(|_| "analysis".to_owned()),
            self.set_canary_scale.as_ref().map(scale),
            self.set_header_route.as_ref().map(|route| format!("setHeaderRoute: {}", route.name)),
            self.set_mirror_route.as_ref().map(|route| format!("setMirrorRoute: {}", route.name)),
            self.plugin.as_ref().map(|plugin| format!("plugin: {}", plugin.name)),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

/// Waits for a time, or without one until a user promotes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Pause {
    /// Seconds, or a duration such as `5m`.
    #[serde(skip_serializing_if = "is_default")]
    pub duration: Option<IntOrString>,
}

impl Pause {
    /// Whole seconds, as in Argo; none for a pause that only a user ends.
    pub fn length(&self) -> Result<Option<SignedDuration>, DurationError> {
        let Some(duration) = &self.duration else { return Ok(None) };
        let seconds = match duration.as_int() {
            Some(seconds) => seconds.into(),
            None => parse_duration(&duration.to_string())?.as_secs(),
        };
        Ok(Some(SignedDuration::from_secs(seconds)))
    }
}

/// Sizes the canary apart from its traffic.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct SetCanaryScale {
    #[serde(skip_serializing_if = "is_default")]
    pub weight: Option<i32>,
    #[serde(skip_serializing_if = "is_default")]
    pub replicas: Option<i32>,
    /// Goes back to sizing the canary by its traffic.
    #[serde(skip_serializing_if = "is_default")]
    pub match_traffic_weight: bool,
}

/// Sends requests with these headers to the canary. Without `match`, removes the route.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct SetHeaderRoute {
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(rename = "match", skip_serializing_if = "is_default")]
    pub matches: Vec<HeaderMatch>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["headerName", "headerValue"]))]
pub struct HeaderMatch {
    pub header_name: String,
    pub header_value: Option<StringMatch>,
}

/// Copies matching requests to the canary. Without `match`, removes the route.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["name"]))]
pub struct SetMirrorRoute {
    pub name: String,
    #[serde(rename = "match", skip_serializing_if = "is_default")]
    pub matches: Vec<RouteMatch>,
    /// Defaults to 100.
    #[serde(skip_serializing_if = "is_default")]
    pub percentage: Option<i32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct RouteMatch {
    #[serde(skip_serializing_if = "is_default")]
    pub method: Option<StringMatch>,
    #[serde(skip_serializing_if = "is_default")]
    pub path: Option<StringMatch>,
    #[serde(skip_serializing_if = "is_default")]
    pub headers: BTreeMap<String, StringMatch>,
}

/// Exactly one of `exact`, `prefix` and `regex`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct StringMatch {
    #[serde(skip_serializing_if = "is_default")]
    pub exact: String,
    #[serde(skip_serializing_if = "is_default")]
    pub prefix: String,
    #[serde(skip_serializing_if = "is_default")]
    pub regex: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["name"]))]
pub struct PluginStep {
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(extend("type" = "object"))]
    pub config: Option<RawJson>,
}
