//! The settings of the metric providers, once arguments have been filled in.
//!
//! They may hold a Secret's value, so none of them implements `Debug`.

use serde::Deserialize;
use serde_json::Value;

use crate::PodMetadata;

/// A PromQL query, instant unless `range_query` is set.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PrometheusMetric {
    pub address: String,
    pub query: String,
    pub range_query: Option<RangeQuery>,
    pub authentication: Authentication,
    pub headers: Vec<Header>,
    pub insecure: bool,
    /// In seconds.
    pub timeout: Option<i64>,
}

/// `start` and `end` are expressions that give a time; `step` is a duration.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct RangeQuery {
    pub start: String,
    pub end: String,
    pub step: String,
}

/// A Job whose outcome is the measurement.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct JobMetric {
    pub metadata: PodMetadata,
    pub spec: Value,
}

/// An HTTP request whose reply is the result.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct WebMetric {
    pub method: String,
    pub url: String,
    pub headers: Vec<Header>,
    pub body: String,
    pub json_body: Option<Value>,
    pub json_path: String,
    pub authentication: Authentication,
    pub insecure: bool,
    pub timeout_seconds: Option<i64>,
}

impl WebMetric {
    /// The field at fault and why, if the method and the body do not go together.
    pub fn body_problem(&self) -> Option<(&'static str, &'static str)> {
        match (!self.body.is_empty(), self.json_body.is_some()) {
            (true, true) => Some(("body", "use either body or jsonBody, not both")),
            (true, _) | (_, true) if self.method.is_empty() || self.method.eq_ignore_ascii_case("GET") => {
                Some(("method", "body and jsonBody can only be used with POST or PUT"))
            }
            _ => None,
        }
    }
}

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Header {
    pub key: String,
    pub value: String,
}

/// Argo stores an unused method as `{}`, so one that equals its default is not in use.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Authentication {
    pub basic_auth: BasicAuth,
    pub oauth2: OAuth2,
    pub sigv4: Sigv4,
}

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct BasicAuth {
    pub username: String,
    pub password: String,
}

/// The client-credentials flow.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OAuth2 {
    pub token_url: String,
    pub client_id: String,
    pub client_secret: String,
    pub scopes: Vec<String>,
}

/// AWS request signing. It is refused where Argo would sign, and ignored elsewhere as in Argo.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Sigv4 {
    pub region: String,
    pub profile: String,
    pub role_arn: String,
}

impl Sigv4 {
    /// Only a Prometheus whose address holds this has its requests signed.
    pub const ADDRESS_MARK: &str = "aps-workspaces";
}
