//! Where a cache's objects come from: one list and watch, narrowed by namespace and labels.

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event, watcher};
use kube::{Api, Client};
use rollweir_budget::WatchBackoff;

use super::Resource;
use super::raw::RawObject;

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
    #[error(
        "the cluster does not serve {0}.argoproj.io: install the CRDs with `rollweir crds | kubectl apply --server-side -f -`"
    )]
    MissingCrd(&'static str),
    #[error("cannot watch {plural}: {reason}")]
    Forbidden { plural: &'static str, reason: String },
    #[error("cannot watch {plural}, and will try again: {reason}")]
    Interrupted { plural: &'static str, reason: String },
}

impl Source {
    /// Never ends: after an error it backs off, and carries on or lists again.
    pub fn events(&self) -> BoxStream<'static, Result<Event<RawObject>, WatchError>> {
        let (client, resource) = (self.client.clone(), self.resource);
        let api = match &self.namespace {
            Some(namespace) => Api::namespaced_with(client, namespace, &resource.api_resource()),
            None => Api::all_with(client, &resource.api_resource()),
        };
        let (label_selector, field_selector) = (self.label_selector.clone(), self.field_selector.clone());
        let config = watcher::Config { label_selector, field_selector, ..Default::default() };
        let events = watcher(api, config.page_size(PAGE_SIZE)).backoff(WatchBackoff::default());
        events.map_err(move |error| explain(resource, &error)).boxed()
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
