//! The objects that some queries select: read once, or followed as they change.

use anyhow::Result;
use futures::future::try_join_all;
use futures::stream::{BoxStream, SelectAll};
use futures::{FutureExt, StreamExt};
use kube::api::DynamicObject;
use kube::runtime::watcher::{self, Event};
use kube::runtime::{WatchStreamExt, watcher as watch};
use rollweir_access::{Cluster, Query, plain};
use rollweir_views::{Objects, decode};
use serde::de::DeserializeOwned;
use serde_json::Value;

pub async fn read(cluster: &Cluster, queries: &[Query]) -> Result<Objects> {
    Ok(try_join_all(queries.iter().map(|query| cluster.list(query))).await?.into_iter().flatten().collect())
}

/// Leaves out an object that cannot be read, so that it does not hide the others.
pub fn decoded<T: DeserializeOwned>(objects: &Objects, kind: &str) -> impl Iterator<Item = T> {
    objects.of_kind(kind).filter_map(|object| decode(object).inspect_err(|error| eprintln!("warning: {error:#}")).ok())
}

type Change = (usize, watcher::Result<Event<DynamicObject>>);

/// Watches queries of different kinds. Once it has started, it outlasts a lost connection.
pub struct Live {
    pub objects: Objects,
    cluster: Cluster,
    feeds: Vec<Feed>,
    changes: SelectAll<BoxStream<'static, Change>>,
}

struct Feed {
    query: Query,
    /// A list that is still arriving.
    incoming: Vec<Value>,
    is_listed: bool,
}

impl Live {
    /// Returns when every query has been listed.
    pub async fn start(cluster: &Cluster, queries: Vec<Query>) -> Result<Self> {
        let watches = queries.iter().enumerate().map(|(index, Query { kind, selector, .. })| {
            let (label_selector, field_selector) = (selector.label_selector.clone(), selector.field_selector.clone());
            let config = watcher::Config { label_selector, field_selector, ..watcher::Config::default() };
            watch(cluster.api(kind), config).default_backoff().map(move |event| (index, event)).boxed()
        });
        let changes = watches.collect();
        let feeds = queries.into_iter().map(|query| Feed { query, incoming: Vec::new(), is_listed: false }).collect();
        let mut live = Self { objects: Objects::default(), cluster: cluster.clone(), feeds, changes };
        while !live.feeds.iter().all(|feed| feed.is_listed) {
            live.changed().await?;
        }
        Ok(live)
    }

    /// Waits for a change, and takes in all that came with it. Nothing is lost if it is cancelled.
    pub async fn changed(&mut self) -> Result<()> {
        let mut next = self.changes.next().await;
        while let Some((index, event)) = next {
            match event {
                Ok(event) => self.apply(index, event),
                Err(error) => self.fail(index, error)?,
            }
            next = self.changes.next().now_or_never().flatten();
        }
        Ok(())
    }

    fn apply(&mut self, index: usize, event: Event<DynamicObject>) {
        let (feed, objects) = (&mut self.feeds[index], &mut self.objects);
        let kind = feed.query.kind;
        match event {
            Event::Init => feed.incoming.clear(),
            Event::InitApply(object) => feed.incoming.push(plain(kind, object)),
            Event::InitDone => {
                objects.remove_kind(kind);
                objects.extend(feed.incoming.drain(..));
                feed.is_listed = true;
            }
            Event::Apply(object) => objects.extend([plain(kind, object)]),
            Event::Delete(object) => objects.remove(&plain(kind, object)),
        }
    }

    fn fail(&mut self, index: usize, error: watcher::Error) -> Result<()> {
        let feed = &mut self.feeds[index];
        // An error inside a watch is routine: the watcher starts another.
        let (watcher::Error::InitialListFailed(cause) | watcher::Error::WatchStartFailed(cause)) = error else {
            return Ok(());
        };
        if feed.query.tolerates(&cause) {
            feed.is_listed = true;
            return Ok(());
        }
        let is_refusal = matches!(&cause, kube::Error::Api(status) if matches!(status.code, 401 | 403));
        let error = self.cluster.describe(cause);
        if is_refusal || !feed.is_listed {
            return Err(error);
        }
        eprintln!("warning: {error}; trying again");
        Ok(())
    }
}
