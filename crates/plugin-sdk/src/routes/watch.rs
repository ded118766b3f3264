//! Keeps the cache of one kind filled, at the best version that the cluster serves.
//!
//! Listing is its own discovery: a version that is not served answers 404. While none is, the plugin watches the
//! kind's CustomResourceDefinition and sends nothing else.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::stream::{BoxStream, StreamExt};
use kube::core::{DynamicObject, PartialObjectMeta};
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event};
use kube::{Api, Client};
use rollweir_budget::WatchBackoff;
use tokio::time::sleep;

use super::access::SessionAccess;
use super::editor::RouteEditor;
use super::kind::Kind;
use super::listed::Listed;
use super::reconciler::RouteReconciler;
use super::store::Availability;

/// A page is in memory twice over while it is read, and the allocator keeps that room.
const PAGE_SIZE: u32 = 125;
/// The pause before a new list, which also gives a new definition time to be served.
const RELIST_PAUSE: Duration = Duration::from_secs(1);
/// How often a kind that we may not read or wait for is tried, and only while a Rollout needs it.
const RETRY_PERIOD: Duration = Duration::from_secs(5);

const DEFINITIONS: Kind = Kind {
    name: "CustomResourceDefinition",
    plural: "customresourcedefinitions",
    group: "apiextensions.k8s.io",
    versions: &["v1"],
};

type DefinitionEvents = BoxStream<'static, watcher::Result<Event<PartialObjectMeta<DynamicObject>>>>;

/// Why a watch has ended.
enum End {
    NotServed,
    Forbidden(String),
    /// It was served, and must be listed anew.
    Interrupted,
}

pub(super) struct Follower<E: RouteEditor> {
    pub reconciler: Arc<RouteReconciler<E, SessionAccess>>,
    pub kind: &'static Kind,
}

impl<E: RouteEditor> Follower<E> {
    pub async fn run(self) {
        if self.is_consulted() {
            self.reconciler.until(|state| state.is_consulting).await;
        }
        let versions = match E::versions(self.kind, self.reconciler.access.session.flags()) {
            Ok(versions) => versions,
            Err(reason) => return self.note_absence(reason),
        };
        let name = self.kind.definition(versions.first().unwrap_or(&""));
        let mut definition = self.watch_definition(&name);
        loop {
            match self.follow_best_version(&versions).await {
                End::Interrupted => definition = self.watch_definition(&name),
                End::Forbidden(reason) => {
                    tracing::warn!(kind = self.kind.name, "{reason}");
                    self.reconciler.with(|state| state.set_availability(self.kind, Availability::Unavailable(reason)));
                    self.until_wanted().await;
                }
                End::NotServed => {
                    self.note_absence(format!(
                        "the cluster has no CRD {name} that serves one of {}",
                        versions.join(", ")
                    ));
                    if !until_changed(&mut definition).await {
                        self.until_wanted().await;
                    }
                }
            }
            sleep(RELIST_PAUSE).await;
        }
    }

    async fn follow_best_version(&self, versions: &[&'static str]) -> End {
        for version in versions {
            match self.follow(version).await {
                End::NotServed => {}
                end => return end,
            }
        }
        End::NotServed
    }

    async fn follow(&self, version: &'static str) -> End {
        let resource = self.kind.resource(version);
        let api: Api<Listed> = match self.reconciler.access.session.namespace().filter(|_| !self.is_consulted()) {
            Some(namespace) => Api::namespaced_with(self.client(), namespace, &resource),
            None => Api::all_with(self.client(), &resource),
        };
        let mut events = pin!(
            watcher::watcher(api, watcher::Config::default().page_size(PAGE_SIZE)).backoff(WatchBackoff::default())
        );
        let mut is_listed = false;
        while let Some(event) = events.next().await {
            match event {
                Ok(event) => {
                    is_listed |= matches!(event, Event::InitDone);
                    self.take_in(event, version);
                }
                Err(error) => match (&error, api_status(&error)) {
                    (_, Some(status)) if status.code == 403 => return End::Forbidden(status.message.clone()),
                    (_, Some(status)) if status.code == 404 && !is_listed => return End::NotServed,
                    (_, Some(status)) if status.code == 404 => break,
                    // The watcher would resume from a resource version that the server has just rejected.
                    (watcher::Error::WatchError(status), _) if status.code != 410 => break,
                    _ => self.note_error(&error),
                },
            }
        }
        End::Interrupted
    }

    fn take_in(&self, event: Event<Listed>, version: &'static str) {
        let kind = self.kind;
        self.reconciler.with(|state| match event {
            Event::Init => state.store.begin_listing(kind),
            Event::InitApply(listed) | Event::Apply(listed) => state.put(&listed.key(kind), listed.packed),
            Event::Delete(listed) => state.remove(&listed.key(kind), listed.packed.header.resource_version),
            Event::InitDone => {
                tracing::debug!(kind = kind.name, version, "watching");
                state.end_listing(kind, Availability::Served(version));
            }
        });
    }

    /// A cache that has been filled goes on serving: a write from an outdated state fails its guard.
    fn note_error(&self, error: &watcher::Error) {
        tracing::warn!(kind = self.kind.name, "{error}");
        self.reconciler.with(|state| {
            if !matches!(state.store.availability(self.kind), Some(Availability::Served(_))) {
                state.set_availability(self.kind, Availability::Unavailable(error.to_string()));
            }
        });
    }

    fn note_absence(&self, reason: String) {
        tracing::debug!(kind = self.kind.name, "{reason}");
        self.reconciler.with(|state| state.end_listing(self.kind, Availability::Unavailable(reason)));
    }

    /// It sends nothing until it is polled.
    fn watch_definition(&self, name: &str) -> DefinitionEvents {
        let api = Api::all_with(self.client(), &DEFINITIONS.resource(DEFINITIONS.versions[0]));
        let by_name = watcher::Config::default().fields(&format!("metadata.name={name}"));
        watcher::watcher(api, by_name).backoff(WatchBackoff::default()).boxed()
    }

    async fn until_wanted(&self) {
        loop {
            sleep(RETRY_PERIOD).await;
            if self.reconciler.with(|state| state.claims.wanting(self.kind).next().is_some()) {
                return;
            }
        }
    }

    fn is_consulted(&self) -> bool {
        E::CONSULTED_KINDS.contains(&self.kind)
    }

    fn client(&self) -> Client {
        self.reconciler.access.session.client()
    }
}

/// Returns false if we may not watch definitions, as under a namespaced Role.
async fn until_changed(definition: &mut DefinitionEvents) -> bool {
    while let Some(event) = definition.next().await {
        match event {
            Ok(Event::InitApply(_) | Event::Apply(_)) => return true,
            Err(error) if api_status(&error).is_some_and(|status| matches!(status.code, 403 | 404)) => break,
            Ok(_) | Err(_) => {}
        }
    }
    false
}

fn api_status(error: &watcher::Error) -> Option<&kube::core::Status> {
    match error {
        watcher::Error::InitialListFailed(kube::Error::Api(status))
        | watcher::Error::WatchStartFailed(kube::Error::Api(status))
        | watcher::Error::WatchError(status) => Some(status),
        _ => None,
    }
}
