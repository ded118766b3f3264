//! Watches the notification ConfigMaps and Secrets, and loads them as they change.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::ByteString;
use kube::Client;
use rollweir_api::names;
use rollweir_notify::{CONFIG_MAP_NAME, Config, Owner, Problem, SECRET_NAME};
use serde::Deserialize;
use tokio::sync::Notify;

use super::Notifier;
use super::scene::WholeRun;
use crate::cache::{Cached, Indexed, Resource, Scope, Source, Store, WatchError};
use crate::flags::controller_namespace;
use crate::key::Key;

/// Releases do not wait longer for the first load.
const START_PATIENCE: Duration = Duration::from_secs(5);
const RETRY: Duration = Duration::from_secs(5);
/// A ConfigMap and its Secret tend to change together.
const STEADY: Duration = Duration::from_millis(100);

#[derive(Deserialize)]
struct Holder<T> {
    #[serde(default = "BTreeMap::new")]
    data: BTreeMap<String, T>,
}

impl<T> Indexed for Holder<T> {
    const LIMITED: &[&str] = &[];
}

/// The two objects, in one namespace or in all.
struct Pair {
    config_maps: Arc<Store<Holder<String>>>,
    secrets: Arc<Store<Holder<ByteString>>>,
}

pub struct ConfigSources {
    central_namespace: String,
    central: Pair,
    tenants: Option<Pair>,
    /// Opened only for a config that reads them.
    pub(super) runs: Arc<Store<WholeRun>>,
    changed: Arc<Notify>,
}

#[derive(Default)]
pub struct Configs {
    by_namespace: HashMap<String, Loaded>,
    /// Why one may be missing or out of date.
    unreadable: Vec<String>,
    /// Whether the absence of a config means that there is none.
    pub is_complete: bool,
}

#[derive(Clone)]
struct Loaded {
    config: Arc<Config>,
    config_map: Arc<Holder<String>>,
    secret: Option<Arc<Holder<ByteString>>>,
    owner: Owner,
}

impl ConfigSources {
    pub fn new(client: &Client, scope: &Scope, has_self_service: bool) -> Self {
        let (central_namespace, changed) = (controller_namespace(), Arc::new(Notify::new()));
        let pair = |namespace: Option<String>| Pair {
            config_maps: followed(
                Source::named(client, Resource::CONFIG_MAP, namespace.clone(), CONFIG_MAP_NAME),
                &changed,
            ),
            secrets: followed(Source::named(client, Resource::SECRET, namespace, SECRET_NAME), &changed),
        };
        let runs = Source {
            client: client.clone(),
            resource: Resource::ANALYSIS_RUN,
            namespace: scope.namespace.clone(),
            label_selector: Some(names::HASH_LABEL.to_owned()),
            field_selector: None,
        };
        Self {
            central: pair(Some(central_namespace.clone())),
            tenants: has_self_service.then(|| pair(scope.namespace.clone())),
            runs: Store::new(runs),
            central_namespace,
            changed,
        }
    }
}

fn followed<T: Cached>(source: Source, changed: &Arc<Notify>) -> Arc<Store<T>> {
    let (store, changed) = (Store::new(source), changed.clone());
    store.subscribe(move |_| changed.notify_one());
    store
}

impl Pair {
    /// Without its Secret a config would send `$token` as the token, so it waits for both.
    async fn open(&self) -> Result<(), WatchError> {
        self.config_maps.open().await?;
        if self.config_maps.keys().is_empty() { Ok(()) } else { self.secrets.open().await }
    }
}

impl Configs {
    pub fn get(&self, namespace: &str) -> Option<Arc<Config>> {
        self.by_namespace.get(namespace).map(|loaded| loaded.config.clone())
    }

    pub fn all(&self) -> impl Iterator<Item = &Arc<Config>> {
        self.by_namespace.values().map(|loaded| &loaded.config)
    }
}

impl Notifier {
    pub async fn start(self: &Arc<Self>) {
        if tokio::time::timeout(START_PATIENCE, self.reload()).await.is_err() {
            tracing::warn!("the notification config is slow to load, and releases go on without it until it has");
        }
    }

    pub async fn follow_configs(self: &Arc<Self>) {
        let mut settings = self.settings.clone();
        loop {
            let was_complete = self.configs.read().is_complete;
            let has_new_settings = tokio::select! {
                () = self.sources.changed.notified() => false,
                Ok(()) = settings.changed() => true,
                () = tokio::time::sleep(RETRY), if !was_complete => false,
            };
            tokio::time::sleep(STEADY).await;
            let loaded = self.reload().await;
            let concerns_all = has_new_settings
                || loaded.contains(&self.sources.central_namespace)
                || self.configs.read().is_complete != was_complete;
            self.review_where(|namespace| concerns_all || loaded.contains(namespace));
        }
    }

    /// For a dry run: what would not be sent.
    pub async fn faults(self: &Arc<Self>) -> Vec<String> {
        self.reload().await;
        let configs = self.configs.read();
        let disabled = configs
            .all()
            .flat_map(|config| config.problems.iter().filter(|it| it.disables).map(|it| describe(config, it)));
        configs.unreadable.iter().cloned().chain(disabled).collect()
    }

    /// The central config, and the namespace's own.
    pub(super) fn configs_for(&self, namespace: &str) -> Vec<Arc<Config>> {
        let (configs, central) = (self.configs.read(), self.sources.central_namespace.as_str());
        configs.get(central).into_iter().chain(configs.get(namespace).filter(|_| namespace != central)).collect()
    }

    /// Returns the namespaces whose config is new.
    async fn reload(&self) -> HashSet<String> {
        let ConfigSources { central_namespace, central, tenants, runs, .. } = &self.sources;
        let tenant = Owner::Tenant { hosts: self.settings.borrow().notifications.tenant_hosts.clone() };
        let mut next = Configs::default();
        for (pair, owner) in [(central, Owner::Operator)].into_iter().chain(tenants.as_ref().map(|pair| (pair, tenant)))
        {
            if let Err(error) = pair.open().await {
                next.unreadable.push(format!("notifications are not sent: {error}"));
                continue;
            }
            let is_owners = |key: &Key| (key.namespace() == central_namespace) == (owner == Owner::Operator);
            for key in pair.config_maps.keys().into_iter().filter(is_owners) {
                next.by_namespace
                    .extend(self.load(pair, &key, &owner).await.map(|it| (key.namespace().to_owned(), it)));
            }
        }
        if next.all().any(|config| config.reads_runs) {
            next.unreadable
                .extend(runs.open().await.err().map(|error| format!("notifications lack analysisRuns: {error}")));
        }
        next.is_complete = next.unreadable.is_empty();
        let mut configs = self.configs.write();
        next.unreadable.iter().filter(|it| !configs.unreadable.contains(it)).for_each(|it| tracing::warn!("{it}"));
        let is_new = |config: &&Arc<Config>| configs.get(&config.namespace).is_none_or(|it| !Arc::ptr_eq(&it, config));
        let loaded = next.all().filter(is_new).map(|config| config.namespace.clone()).collect();
        *configs = next;
        loaded
    }

    async fn load(&self, pair: &Pair, key: &Key, owner: &Owner) -> Option<Loaded> {
        let (config_map, secret) = (pair.config_maps.get(key)?, pair.secrets.get(&key.sibling(SECRET_NAME)));
        let earlier = self.configs.read().by_namespace.get(key.namespace()).cloned();
        let is_same = |it: &Loaded| {
            let secrets = [&it.secret, &secret].map(|holder| holder.as_ref().map(|holder| &holder.data));
            it.config_map.data == config_map.data && secrets[0] == secrets[1] && it.owner == *owner
        };
        if let Some(earlier) = earlier.filter(is_same) {
            return Some(earlier);
        }
        let values = secret
            .iter()
            .flat_map(|it| &it.data)
            .map(|(key, value)| (key.clone(), String::from_utf8_lossy(&value.0).into()));
        let (namespace, owned_by, holder, values) =
            (key.namespace().to_owned(), owner.clone(), config_map.clone(), values.collect());
        let config =
            tokio::task::spawn_blocking(move || Config::load(&namespace, owned_by, &holder.data, values)).await.ok()?;
        tracing::info!("the notification config in {} is loaded", key.namespace());
        config.problems.iter().for_each(|problem| tracing::warn!("{}", describe(&config, problem)));
        let is_served = |desk: &&Arc<super::Desk>| *owner == Owner::Operator || desk.key.namespace() == key.namespace();
        self.all_desks().iter().filter(is_served).for_each(|desk| desk.state.lock().ledger.forget_failures());
        Some(Loaded { config: Arc::new(config), config_map, secret, owner: owner.clone() })
    }
}

fn describe(config: &Config, Problem { entry, text, disables }: &Problem) -> String {
    let effect = if *disables { " is disabled" } else { "" };
    format!("{entry} of the notification config in {}{effect}: {text}", config.namespace)
}
