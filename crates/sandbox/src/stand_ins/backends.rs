//! Which pod answers for a Service.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;

use super::pod;
use crate::{Change, name_of};

/// The pods that can answer, by namespace and name.
#[derive(Clone, Default)]
pub struct Backends(Arc<Mutex<HashMap<String, BTreeMap<String, Backend>>>>);

#[derive(Clone)]
pub struct Backend {
    pub pod: String,
    pub version: String,
    pub labels: Value,
    is_ending: bool,
}

impl Backends {
    pub fn note_pods(&self, change: &Change) {
        let mut namespaces = self.0.lock();
        let (pods, exists) = match change {
            Change::Listed(pods) => {
                namespaces.clear();
                (pods.as_slice(), true)
            }
            Change::Put(pod) => (std::slice::from_ref(pod), true),
            Change::Deleted(pod) => (std::slice::from_ref(pod), false),
        };
        for pod in pods {
            let backends = namespaces.entry(namespace_of(pod).to_owned()).or_default();
            if exists && pod::is_ready(pod) {
                backends.insert(name_of(pod).to_owned(), Backend::of(pod));
            } else {
                backends.remove(name_of(pod));
            }
        }
    }

    /// A ready pod that `selector` selects, or else one that is still ending, as kube-proxy chooses.
    pub fn pick(&self, namespace: &str, selector: &Value) -> Option<Backend> {
        let namespaces = self.0.lock();
        let selector = selector.as_object()?;
        let is_selected = |backend: &&Backend| selector.iter().all(|(key, value)| backend.labels[key] == *value);
        let selected = namespaces.get(namespace)?.values().filter(is_selected);
        let (ending, ready): (Vec<_>, Vec<_>) = selected.partition(|backend| backend.is_ending);
        fastrand::choice(ready).or_else(|| fastrand::choice(ending)).cloned()
    }
}

impl Backend {
    fn of(pod: &Value) -> Self {
        Self {
            pod: name_of(pod).to_owned(),
            version: pod::version(pod).to_owned(),
            labels: pod["metadata"]["labels"].clone(),
            is_ending: pod::is_ending(pod),
        }
    }
}

pub fn namespace_of(object: &Value) -> &str {
    object["metadata"]["namespace"].as_str().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pod(name: &str, app: &str, ready: &str, deleted: Option<&str>) -> Value {
        json!({
            "metadata": {"namespace": "shop", "name": name, "labels": {"app": app}, "deletionTimestamp": deleted},
            "status": {"conditions": [{"type": "Ready", "status": ready}]},
        })
    }

    #[test]
    fn a_ready_pod_answers_then_an_ending_one_then_none() {
        let (ready, ending) = (pod("ready", "web", "True", None), pod("ending", "web", "True", Some("now")));
        let others = [pod("starting", "web", "False", None), pod("foreign", "db", "True", None)];
        let backends = Backends::default();
        backends.note_pods(&Change::Listed([&[ready.clone(), ending.clone()], &others[..]].concat()));
        let picked = || backends.pick("shop", &json!({"app": "web"})).map(|backend| backend.pod);

        assert!((0..20).all(|_| picked().as_deref() == Some("ready")));
        backends.note_pods(&Change::Deleted(ready));
        assert_eq!(picked().as_deref(), Some("ending"));
        backends.note_pods(&Change::Deleted(ending));
        assert_eq!(picked(), None);
    }
}
