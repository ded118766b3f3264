//! One watch for each kind, shared by all viewers.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::StreamExt;
use futures::future::join_all;
use kube::api::ListParams;
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event, watcher};
use parking_lot::Mutex;
use rollweir_access::{Cluster, Query, plain};
use rollweir_api::names;
use rollweir_budget::WatchBackoff;
use tokio::sync::{Notify, watch};

use crate::app::App;
use crate::viewers::{Right, SEE_PODS, SEE_ROLLOUTS};

/// A page is held whole while it is read.
const PAGE_SIZE: u32 = 250;
const RECHECK: Duration = Duration::from_secs(2);

/// Each kind, and the right that a viewer needs to see it.
pub const KINDS: [(&str, Right); 6] = [
    ("Rollout", SEE_ROLLOUTS),
    ("ReplicaSet", ("list", "apps", "replicasets")),
    ("Pod", SEE_PODS),
    ("AnalysisRun", ("list", names::GROUP, "analysisruns")),
    ("Experiment", ("list", names::GROUP, "experiments")),
    ("Event", ("list", "", "events")),
];

#[derive(Default)]
pub struct Feeds {
    /// How often each kind has been listed in full.
    lists: Mutex<BTreeMap<&'static str, u64>>,
    outage: Mutex<Option<String>>,
    has_failed: Notify,
    pub changes: watch::Sender<()>,
}

impl Feeds {
    pub fn has_rollouts(&self) -> bool {
        self.lists.lock().contains_key("Rollout")
    }

    /// Rises whenever a watch may have missed something.
    pub fn epoch(&self) -> u64 {
        self.lists.lock().values().map(|count| count - 1).sum()
    }

    /// Why what is shown may be out of date.
    pub fn outage(&self) -> Option<String> {
        self.outage.lock().clone()
    }
}

/// Never returns.
pub async fn follow(app: &App, cluster: &Cluster) {
    tokio::join!(join_all(KINDS.map(|(kind, _)| follow_kind(app, cluster, kind))), look_into_failures(app));
}

async fn follow_kind(app: &App, cluster: &Cluster, kind: &'static str) {
    let config = watcher::Config::default().page_size(PAGE_SIZE);
    let config = match kind {
        "ReplicaSet" | "Pod" => config.labels(names::HASH_LABEL),
        "Event" => config.fields("involvedObject.kind=Rollout"),
        _ => config,
    };
    let mut events = watcher(cluster.api(kind), config).backoff(WatchBackoff::default()).boxed();
    while let Some(event) = events.next().await {
        let (object, exists) = match event {
            Ok(Event::Apply(object) | Event::InitApply(object)) => (plain(kind, object), true),
            Ok(Event::Delete(object)) => (plain(kind, object), false),
            Ok(Event::Init) => {
                app.fleet.lock().begin_list(kind);
                continue;
            }
            Ok(Event::InitDone) => {
                app.fleet.lock().end_list(kind);
                *app.feeds.lists.lock().entry(kind).or_default() += 1;
                app.feeds.changes.send_replace(());
                continue;
            }
            Err(_) => {
                // We may lack the right to any other kind, and each page says so for itself.
                if kind == "Rollout" {
                    app.feeds.has_failed.notify_one();
                }
                continue;
            }
        };
        app.pages.take_in(kind, &object, exists);
        if app.fleet.lock().take_in(kind, object, exists) {
            app.feeds.changes.send_replace(());
        }
        // A long list must not keep the viewers waiting.
        tokio::task::consume_budget().await;
    }
}

/// A watch that breaks is routine, and one that is back gives no sign. So a request of our own tells both.
async fn look_into_failures(app: &App) {
    let probe = Query { selector: ListParams::default().limit(1), ..Query::all("Rollout") };
    loop {
        app.feeds.has_failed.notified().await;
        let outage = app.cluster.list(&probe).await.err().map(|error| format!("{error:#}"));
        if outage.is_some() {
            app.feeds.has_failed.notify_one();
        }
        *app.feeds.outage.lock() = outage;
        app.feeds.changes.send_replace(());
        tokio::time::sleep(RECHECK).await;
    }
}
