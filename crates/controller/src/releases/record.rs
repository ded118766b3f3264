//! The ConfigMap that holds the freezes and the state of the brakes.

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{Patch, PatchParams};
use kube::{Api, Client};
use parking_lot::Mutex;
use rollweir_releases::orders::{self, Brake, Orders};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::Notify;

use crate::cache::{Indexed, Resource, Source, Store, WatchError};
use crate::flags::controller_namespace;
use crate::key::Key;

#[derive(Deserialize)]
struct Contents {
    #[serde(default)]
    data: BTreeMap<String, String>,
}

impl Indexed for Contents {
    const LIMITED: &[&str] = &[];
}

pub struct Record {
    key: Key,
    api: Api<ConfigMap>,
    store: Arc<Store<Contents>>,
    changed: Arc<Notify>,
    /// Why it cannot be read, and why not written.
    problems: Mutex<[Option<String>; 2]>,
}

impl Record {
    pub fn new(client: &Client, instance_id: &str) -> Self {
        let key = Key::new(&controller_namespace(), &orders::config_map_name(instance_id));
        let store =
            Store::new(Source::named(client, Resource::CONFIG_MAP, Some(key.namespace().to_owned()), key.name()));
        let (api, changed) = (Api::namespaced(client.clone(), key.namespace()), Arc::new(Notify::new()));
        let notify = changed.clone();
        store.subscribe(move |_| notify.notify_one());
        Self { key, api, store, changed, problems: Mutex::default() }
    }

    pub(super) async fn open(&self) -> Result<(), WatchError> {
        let opened = self.store.open().await;
        self.note(0, opened.as_ref().err().map(|error| format!("freezes and resumes go unseen: {error}")));
        opened
    }

    pub(super) fn orders(&self) -> Orders {
        self.store.get(&self.key).map(|contents| Orders::read(&contents.data)).unwrap_or_default()
    }

    pub(super) async fn changed(&self) {
        self.changed.notified().await;
    }

    pub(super) async fn store(&self, limit: &str, brake: &Brake) {
        let (name, key) = (self.key.name(), orders::brake_key(limit));
        let data = json!({&key: json!(brake).to_string()});
        let entry = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data});
        // An apply can create the ConfigMap with a right to this one name. Each key has its own manager, or it would
        // remove the others.
        let options = PatchParams::apply(&format!("rollweir-{key}")).force();
        let stored = self.api.patch(name, &options, &Patch::Apply(entry)).await;
        self.note(1, stored.err().map(|error| format!("the brake of {limit} would not outlast this leader: {error}")));
    }

    pub(super) fn problem(&self) -> Option<String> {
        self.problems.lock().iter().flatten().next().cloned()
    }

    fn note(&self, index: usize, problem: Option<String>) {
        let earlier = std::mem::replace(&mut self.problems.lock()[index], problem.clone());
        if let Some(problem) = problem.filter(|problem| Some(problem) != earlier.as_ref()) {
            tracing::error!(config_map = %self.key, "{problem}");
        }
    }
}
