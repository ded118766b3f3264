//! What the metric providers' limits cost in time, and what sharing requests saves.

use std::time::Instant;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use rollweir_providers::Hindrance;

type Labels<const COUNT: usize> = [(&'static str, &'static str); COUNT];

const WAIT_BUCKETS: [f64; 8] = [0.1, 0.5, 1., 5., 15., 60., 300., 900.];

#[derive(Debug)]
pub struct ProviderMetrics {
    waiting: Family<Labels<2>, Gauge>,
    waited: Family<Labels<2>, Histogram, fn() -> Histogram>,
    shared: Family<Labels<1>, Counter>,
}

/// A request counts as waiting until this is dropped.
pub struct Waiting<'a>(&'a ProviderMetrics, Labels<2>, Instant);

impl Default for ProviderMetrics {
    fn default() -> Self {
        let histogram: fn() -> Histogram = || Histogram::new(WAIT_BUCKETS);
        Self { waiting: Family::default(), waited: Family::new_with_constructor(histogram), shared: Family::default() }
    }
}

impl ProviderMetrics {
    pub fn waiting(&self, provider: &'static str, hindrance: Hindrance) -> Waiting<'_> {
        let labels =
            [("provider", provider), ("cause", if hindrance == Hindrance::Limit { "limit" } else { "throttled" })];
        self.waiting.get_or_create(&labels).inc();
        Waiting(self, labels, Instant::now())
    }

    pub fn shared(&self, provider: &'static str) {
        self.shared.get_or_create(&[("provider", provider)]).inc();
    }

    pub(super) fn register(&self, registry: &mut Registry) {
        registry.register(
            "rollweir_provider_requests_waiting",
            "Requests held back from a metric provider",
            self.waiting.clone(),
        );
        registry.register("rollweir_provider_wait_seconds", "How long a request was held back", self.waited.clone());
        registry.register(
            "rollweir_provider_requests_shared",
            "Measurements served by another's request",
            self.shared.clone(),
        );
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        let Self(metrics, labels, since) = self;
        metrics.waiting.get_or_create(labels).dec();
        metrics.waited.get_or_create(labels).observe(since.elapsed().as_secs_f64());
    }
}
