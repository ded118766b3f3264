//! Prometheus metrics: a registry that starts with the process's own figures, and its text form.

use std::sync::LazyLock;
use std::time::SystemTime;

pub use prometheus_client;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric, prometheus_text};
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
pub use prometheus_client::registry::Registry;

/// The media type of what [`render`] returns.
pub const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

/// When the first registry was made, which a program does as it starts.
static STARTED: LazyLock<SystemTime> = LazyLock::new(SystemTime::now);

/// A registry that reports `process_start_time_seconds` and, where the system tells them, `process_cpu_seconds_total`
/// and `process_resident_memory_bytes`.
pub fn registry() -> Registry {
    LazyLock::force(&STARTED);
    let mut registry = Registry::default();
    registry.register_collector(Box::new(Usage));
    registry
}

/// The registry in Prometheus' classic text format.
pub fn render(registry: &Registry) -> String {
    let mut text = String::new();
    render_into(&mut text, registry);
    text
}

pub fn render_into(text: &mut String, registry: &Registry) {
    if prometheus_text::encode(text, registry).is_err() {
        tracing::warn!("a metric could not be encoded");
    }
}

#[derive(Debug)]
struct Usage;

impl Collector for Usage {
    fn encode(&self, mut encoder: DescriptorEncoder) -> std::fmt::Result {
        let mut write = |name, help, metric: &dyn EncodeMetric| {
            metric.encode(encoder.encode_descriptor(name, help, None, metric.metric_type())?)
        };
        let started = STARTED.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs_f64();
        write("process_start_time_seconds", "When the process started, in Unix time.", &ConstGauge::new(started))?;
        if let Some(seconds) = cpu_seconds() {
            write("process_cpu_seconds", "User and system CPU time.", &ConstCounter::new(seconds))?;
        }
        if let Some(bytes) = memory_bytes("VmRSS:") {
            write("process_resident_memory_bytes", "Resident memory.", &ConstGauge::new(bytes))?;
        }
        Ok(())
    }
}

#[cfg(unix)]
fn cpu_seconds() -> Option<f64> {
    use nix::sys::resource::{UsageWho, getrusage};
    use nix::sys::time::TimeValLike;

    let usage = getrusage(UsageWho::RUSAGE_SELF).ok()?;
    Some((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}

#[cfg(not(unix))]
fn cpu_seconds() -> Option<f64> {
    None
}

/// The resident memory that no file backs, which is the heap and the stacks.
pub fn heap_bytes() -> Option<i64> {
    memory_bytes("RssAnon:")
}

fn memory_bytes(field: &str) -> Option<i64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let size = status.lines().find_map(|line| line.strip_prefix(field))?;
    Some(size.trim().strip_suffix(" kB")?.parse::<i64>().ok()? * 1024)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    #[test]
    fn the_start_time_stays_as_it_is() {
        let started = || {
            let text = super::render(&super::registry());
            text.lines().find_map(|line| line.strip_prefix("process_start_time_seconds ")?.parse::<f64>().ok()).unwrap()
        };
        assert!(started() > 1e9);
        assert_eq!(started(), started());
    }

    #[test]
    fn a_new_registry_reports_the_process() {
        let text = super::render(&super::registry());
        assert!(text.contains("\nprocess_cpu_seconds_total "), "{text}");
        assert!(text.contains("\nprocess_resident_memory_bytes "), "{text}");
    }
}
