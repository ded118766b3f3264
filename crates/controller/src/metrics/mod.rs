//! The controller's Prometheus metrics, under Argo's names where Argo has one.
//!
//! [`Metrics`] records what happens. What *is* (the objects in the caches, the budget) is read at each scrape, so it
//! costs no memory and goes when the object does.

mod activity;
mod budget;
mod driven;
mod exposition;
mod merge;
mod providers;
mod queue;
mod requests;
mod rollouts;
mod scrape;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use rollweir_api::DurationStatus;
use rollweir_budget::RequestObserver;
use rollweir_plugin_host::CallObserver;

use self::activity::Activity;
pub use self::driven::Driven;
pub use self::exposition::Rows;
use self::providers::ProviderMetrics;
pub use self::queue::{QueueLoad, QueueMetrics};
use self::requests::Requests;
use crate::key::Key;

/// A cheap handle to record into.
#[derive(Clone, Debug, Default)]
pub struct Metrics(Arc<Recorded>);

type Histograms<const LABELS: usize> = Family<[(&'static str, String); LABELS], Histogram, fn() -> Histogram>;

#[derive(Debug)]
struct Recorded {
    /// Collectors that read the caches.
    objects: Mutex<Registry>,
    process: Registry,
    activity: Arc<Mutex<Activity>>,
    requests: Arc<Requests>,
    queues: [QueueMetrics; 3],
    events_shed: Counter,
    lateness: Histogram,
    providers: ProviderMetrics,
    plugin_calls: Histograms<3>,
    update_total: Histograms<1>,
    update_progression: Histograms<1>,
    update_manual_pause: Histograms<1>,
    config_refusal: Mutex<Option<String>>,
}

const LATENCY_BUCKETS: [f64; 12] = [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1., 2.5, 10., 30.];
const TOTAL_BUCKETS: [f64; 11] = [30., 60., 120., 300., 600., 1200., 1800., 3600., 7200., 14400., 28800.];
const PROGRESSION_BUCKETS: [f64; 8] = [30., 60., 120., 300., 600., 900., 1800., 3600.];
const MANUAL_PAUSE_BUCKETS: [f64; 9] = [0., 60., 300., 600., 1800., 3600., 7200., 14400., 28800.];

impl Default for Recorded {
    fn default() -> Self {
        Self {
            objects: Mutex::default(),
            process: rollweir_process::metrics::registry(),
            activity: Arc::default(),
            requests: Arc::default(),
            queues: Default::default(),
            events_shed: Counter::default(),
            lateness: Histogram::new(LATENCY_BUCKETS),
            providers: ProviderMetrics::default(),
            plugin_calls: Family::new_with_constructor(|| Histogram::new(LATENCY_BUCKETS)),
            update_total: Family::new_with_constructor(|| Histogram::new(TOTAL_BUCKETS)),
            update_progression: Family::new_with_constructor(|| Histogram::new(PROGRESSION_BUCKETS)),
            update_manual_pause: Family::new_with_constructor(|| Histogram::new(MANUAL_PAUSE_BUCKETS)),
            config_refusal: Mutex::default(),
        }
    }
}

impl Metrics {
    /// One pass over an object has ended.
    pub fn pass(&self, kind: Driven, key: &Key, took: Duration) {
        self.0.activity.lock().of(kind, key).add_pass(took);
        self.queue(kind).worked(took);
    }

    /// A pass has failed, and will be tried again.
    pub fn pass_failed(&self, kind: Driven, key: &Key) {
        self.0.activity.lock().of(kind, key).add_error();
        self.queue(kind).retried();
    }

    /// Something happened to an object, whether or not a Kubernetes Event reports it. Only a Rollout's are counted,
    /// as in Argo: a run's failure is also its Rollout's event, and would count twice.
    pub fn event(&self, kind: Driven, key: &Key, warning: bool, reason: &str) {
        if kind == Driven::Rollout {
            self.0.activity.lock().add_event(key, warning, reason);
        }
    }

    /// A Kubernetes Event was dropped to save budget.
    pub fn event_shed(&self) {
        self.0.events_shed.inc();
    }

    /// Drops an object's series, once it is deleted or finished.
    pub fn forget(&self, kind: Driven, key: &Key) {
        self.0.activity.lock().forget(kind, key);
    }

    pub fn queue(&self, kind: Driven) -> &QueueMetrics {
        &self.0.queues[kind as usize]
    }

    /// Counts an update if a Rollout's `status.duration` shows that one has just ended.
    pub fn duration_changed(&self, old: Option<&DurationStatus>, new: &DurationStatus) {
        let finished = new.finished_at.filter(|time| Some(*time) != old.and_then(|old| old.finished_at));
        let (Some(started), Some(finished), Some(status)) = (new.rollout_started_at, finished, &new.completion_status)
        else {
            return;
        };
        let total = finished.duration_since(started).unsigned_abs();
        let manual_pause = Duration::from_secs(new.total_manual_pause_duration_seconds.unwrap_or(0).unsigned_abs());
        let labels = [("status", status.as_str().to_owned())];
        let observe =
            |family: &Histograms<1>, took: Duration| family.get_or_create(&labels).observe(took.as_secs_f64());
        observe(&self.0.update_total, total);
        observe(&self.0.update_progression, total.saturating_sub(manual_pause));
        observe(&self.0.update_manual_pause, manual_pause);
    }

    /// A measurement has started, `late` after it was due.
    pub fn measurement_started(&self, late: Duration) {
        self.0.lateness.observe(late.as_secs_f64());
    }

    pub fn providers(&self) -> &ProviderMetrics {
        &self.0.providers
    }

    /// Counts the controller's own API requests.
    pub fn request_observer(&self) -> RequestObserver {
        let requests = self.0.requests.clone();
        Arc::new(move |request| requests.add(request.resource, request.namespace, request.verb, request.status))
    }

    /// Times the calls to plugins.
    pub fn call_observer(&self) -> CallObserver {
        let calls = self.0.plugin_calls.clone();
        Arc::new(move |call| {
            let labels = [("plugin", call.router), ("call", call.method), ("outcome", call.outcome)];
            calls
                .get_or_create(&labels.map(|(key, value)| (key, value.to_owned())))
                .observe(call.elapsed.as_secs_f64());
        })
    }

    /// The config file has been read again, and refused if there is a reason.
    pub fn config_read(&self, refusal: Option<String>) {
        *self.0.config_refusal.lock() = refusal;
    }

    pub fn config_refusal(&self) -> Option<String> {
        self.0.config_refusal.lock().clone()
    }
}
