//! Argo's count of the controller's API requests.
//!
//! A series for each object would outlive the object, so `name` is always `N/A`, and a series that has not moved for
//! an hour is dropped, as its namespace may be gone.

use std::collections::HashMap;
use std::fmt;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::DescriptorEncoder;

use super::exposition::Rows;

const IDLE_LIMIT: Duration = Duration::from_secs(3600);

#[derive(Debug, Default)]
pub struct Requests(Mutex<HashMap<Labels, Count>>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Labels {
    kind: String,
    namespace: String,
    verb: String,
    /// Zero when no answer came.
    status: u16,
}

#[derive(Clone, Copy, Debug)]
struct Count {
    requests: f64,
    latest: Instant,
}

impl Requests {
    pub fn add(&self, resource: &str, namespace: &str, verb: &str, status: Option<u16>) {
        let mut verb = verb.to_owned();
        if let Some(initial) = verb.get_mut(..1) {
            initial.make_ascii_uppercase();
        }
        let labels = Labels { kind: resource.into(), namespace: namespace.into(), verb, status: status.unwrap_or(0) };
        let (mut counts, latest) = (self.0.lock(), Instant::now());
        if counts.len() == counts.capacity() {
            drop_idle(&mut counts);
        }
        let count = counts.entry(labels).or_insert(Count { requests: 0., latest });
        *count = Count { requests: count.requests + 1., latest };
    }
}

fn drop_idle(counts: &mut HashMap<Labels, Count>) {
    counts.retain(|_, count| count.latest.elapsed() < IDLE_LIMIT);
}

impl Collector for Requests {
    fn encode(&self, mut to: DescriptorEncoder) -> fmt::Result {
        drop_idle(&mut self.0.lock());
        let counts = self.0.lock().clone();
        let name = "controller_clientset_k8s_request_total";
        let mut rows = Rows::counter(&mut to, name, "The controller's own API requests.")?;
        counts.iter().try_for_each(|(Labels { kind, namespace, verb, status }, count)| {
            let status = status.to_string();
            let labels = [
                ("kind", &**kind),
                ("name", "N/A"),
                ("namespace", namespace),
                ("status_code", &status),
                ("verb", verb),
            ];
            rows.add(&labels, count.requests)
        })
    }
}
