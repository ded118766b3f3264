//! Counts of the requests that the kube-proxy stand-in has answered.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

/// How many requests one Service answered in one way.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answered {
    pub service: String,
    /// The answering pod's image tag; empty if there was no pod.
    pub version: String,
    pub code: u16,
    pub count: u64,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Series {
    pub namespace: String,
    pub service: String,
    pub version: String,
    pub hash: String,
    pub code: u16,
}

#[derive(Clone, Default)]
pub struct Traffic(Arc<Mutex<BTreeMap<Series, u64>>>);

impl Traffic {
    pub(super) fn count(&self, series: Series) {
        *self.0.lock().entry(series).or_default() += 1;
    }

    pub fn answered_in(&self, namespace: &str) -> Vec<Answered> {
        let answered = |(series, &count): (&Series, &u64)| Answered {
            service: series.service.clone(),
            version: series.version.clone(),
            code: series.code,
            count,
        };
        self.0.lock().iter().filter(|(series, _)| series.namespace == namespace).map(answered).collect()
    }

    /// The counts in Prometheus' text format.
    pub fn metrics(&self) -> String {
        let line = |(Series { namespace, service, version, hash, code }, count): (&Series, &u64)| {
            let labels = format!("namespace={namespace:?},service={service:?},version={version:?},hash={hash:?}");
            format!("http_requests_total{{{labels},code=\"{code}\"}} {count}\n")
        };
        format!("# TYPE http_requests_total counter\n{}", self.0.lock().iter().map(line).collect::<String>())
    }
}
