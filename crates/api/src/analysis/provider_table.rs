//! The metric providers that Argo's resources can name.

/// A provider's names.
#[derive(Clone, Copy, Debug)]
pub struct Provider {
    /// Under a metric's `provider`.
    pub key: &'static str,
    /// The `type` label in Argo's metrics.
    pub label: &'static str,
}

impl Provider {
    /// In the order in which Argo looks for them.
    pub const ALL: &[Self] = &[
        Self { key: "prometheus", label: "Prometheus" },
        Self { key: "job", label: "Job" },
        Self { key: "kayenta", label: "Kayenta" },
        Self { key: "web", label: "Web" },
        Self { key: "datadog", label: "Datadog" },
        Self { key: "wavefront", label: "Wavefront" },
        Self { key: "newRelic", label: "NewRelic" },
        Self { key: "cloudWatch", label: "CloudWatch" },
        Self { key: "graphite", label: "Graphite" },
        Self { key: "influxdb", label: "Influxdb" },
        Self { key: "skywalking", label: "skywalking" },
        Self { key: "plugin", label: "RPCPlugin" },
    ];
}
