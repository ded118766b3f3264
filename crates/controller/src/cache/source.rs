//! Where a cache's objects come from: one list and watch, narrowed by namespace and labels.

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event, watcher};
use kube::{Api, Client};
use rollweir_budget::WatchBackoff;

use super::Resource;
use super::raw::RawObject;
use crate::key::Key;

/// A page is held whole while it is read, so its size sets the peak of memory at start.
const PAGE_SIZE: u32 = 250;

#[derive(Clone)]
pub struct Source {
    pub client: Client,
    pub resource: Resource,
    /// `None` for all namespaces.
    pub namespace: Option<String>,
    pub label_selector: Option<String>,
    pub field_selector: Option<String>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum WatchError {
    #[error("the cluster does not serve {0}.argoproj.io: install the CRDs with `rollweir crds | kubectl create -f -`")]
    MissingCrd(&'static str),
    #[error("cannot watch {plural}: {reason}")]
    Forbidden { plural: &'static str, reason: String },
    #[error("cannot watch {plural}, and will try again: {reason}")]
    Interrupted { plural: &'static str, reason: String },
}

impl WatchError {
    /// Whether it may mend itself.
    pub fn is_passing(&self) -> bool {
        matches!(self, Self::Interrupted { .. })
    }
}

impl Source {
    /// RBAC can grant such a watch by the name alone.
    pub fn named(client: &Client, resource: Resource, namespace: Option<String>, name: &str) -> Self {
        let field_selector = Some(format!("metadata.name={name}"));
        Self { client: client.clone(), resource, namespace, label_selector: None, field_selector }
    }

    /// Never ends: after an error it backs off, and carries on or lists again.
    pub fn events(&self) -> BoxStream<'static, Result<Event<RawObject>, WatchError>> {
        let (api, resource) = (self.api(self.namespace.as_deref()), self.resource);
        let (label_selector, field_selector) = (self.label_selector.clone(), self.field_selector.clone());
        let config = watcher::Config { label_selector, field_selector, ..Default::default() };
        let events = watcher(api, config.page_size(PAGE_SIZE)).backoff(WatchBackoff::default());
        events.map_err(move |error| explain(resource, &error)).boxed()
    }

    pub async fn get(&self, key: &Key) -> kube::Result<RawObject> {
        self.api(Some(key.namespace()).filter(|namespace| !namespace.is_empty())).get(key.name()).await
    }

    /// Whether the watch tells of this object. The label selector is one of `key`, `!key` and `key=value`.
    pub fn covers(&self, object: &RawObject) -> bool {
        let is_selected = |selector: &str| match (selector.split_once('='), selector.strip_prefix('!')) {
            (Some((key, value)), _) => object.labels().get(key) == Some(value),
            (None, Some(key)) => !object.labels().contains_key(key),
            (None, None) => object.labels().contains_key(selector),
        };
        self.namespace.as_ref().is_none_or(|namespace| namespace == object.key().namespace())
            && self.label_selector.as_deref().is_none_or(is_selected)
    }

    fn api(&self, namespace: Option<&str>) -> Api<RawObject> {
        let (client, resource) = (self.client.clone(), self.resource.api_resource());
        match namespace {
            Some(namespace) => Api::namespaced_with(client, namespace, &resource),
            None => Api::all_with(client, &resource),
        }
    }
}

fn explain(resource: Resource, error: &watcher::Error) -> WatchError {
    let plural = resource.plural;
    match error {
        watcher::Error::InitialListFailed(kube::Error::Api(status)) if status.code == 404 && resource.is_custom() => {
            WatchError::MissingCrd(plural)
        }
        watcher::Error::InitialListFailed(kube::Error::Api(status)) if status.is_forbidden() => {
            WatchError::Forbidden { plural, reason: status.message.clone() }
        }
        _ => WatchError::Interrupted { plural, reason: error.to_string() },
    }
}
