//! Every metric provider, and all that the engine and the controller need to know of each.
//!
//! To support another, fill in its row, add its settings to [`MetricProvider`] and [`HttpMetric`], and write its
//! request in the `providers` crate.

use serde::Deserialize;

use super::{JobMetric, PrometheusMetric, WebMetric};

/// A provider's names, and the fields of its settings in which an argument must be escaped.
#[derive(Clone, Copy, Debug)]
pub struct Provider {
    /// Under a metric's `provider`.
    pub key: &'static str,
    /// The `type` label in Argo's metrics.
    pub label: &'static str,
    pub is_supported: bool,
    pub url: Option<&'static str>,
    pub query: Option<&'static str>,
    pub body: Option<&'static str>,
}

impl Provider {
    /// In the order in which Argo looks for them.
    pub const ALL: &[Self] = &[
        Self { url: Some("address"), query: Some("query"), ..Self::supported("prometheus", "Prometheus") },
        Self::supported("job", "Job"),
        Self::lacking("kayenta", "Kayenta"),
        Self { url: Some("url"), body: Some("body"), ..Self::supported("web", "Web") },
        Self::lacking("datadog", "Datadog"),
        Self::lacking("wavefront", "Wavefront"),
        Self::lacking("newRelic", "NewRelic"),
        Self::lacking("cloudWatch", "CloudWatch"),
        Self::lacking("graphite", "Graphite"),
        Self::lacking("influxdb", "Influxdb"),
        Self::lacking("skywalking", "skywalking"),
        Self::lacking("plugin", "RPCPlugin"),
    ];

    pub fn named(key: &str) -> Option<&'static Self> {
        Self::ALL.iter().find(|provider| provider.key == key)
    }

    const fn supported(key: &'static str, label: &'static str) -> Self {
        Self { is_supported: true, ..Self::lacking(key, label) }
    }

    const fn lacking(key: &'static str, label: &'static str) -> Self {
        Self { key, label, is_supported: false, url: None, query: None, body: None }
    }
}

/// Exactly one provider must be set.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct MetricProvider {
    pub prometheus: Option<PrometheusMetric>,
    pub web: Option<WebMetric>,
    pub job: Option<JobMetric>,
}

/// The settings of a provider that measures with an HTTP request.
pub enum HttpMetric {
    Prometheus(PrometheusMetric),
    Web(WebMetric),
}

impl MetricProvider {
    /// How many providers are set.
    pub fn count(&self) -> usize {
        let Self { prometheus, web, job } = self;
        usize::from(prometheus.is_some()) + usize::from(web.is_some()) + usize::from(job.is_some())
    }

    pub fn query(&self) -> Option<&str> {
        self.prometheus.as_ref().map(|prometheus| prometheus.query.as_str())
    }

    pub fn into_http(self) -> Option<HttpMetric> {
        self.prometheus.map(HttpMetric::Prometheus).or(self.web.map(HttpMetric::Web))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_table_and_the_settings_agree() {
        for row in Provider::ALL {
            let read: MetricProvider =
                serde_json::from_value(json!({row.key: {row.query.unwrap_or("query"): "up"}})).unwrap();
            assert_eq!(read.count(), usize::from(row.is_supported), "{}", row.key);
            assert_eq!(read.query(), row.query.map(|_| "up"), "{}", row.key);
            assert_eq!(read.into_http().is_some(), row.url.is_some(), "{}", row.key);
        }
    }
}
