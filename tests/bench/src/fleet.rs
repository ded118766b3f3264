//! Fleets of Rollouts, and the reference update.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt};
use jiff::Timestamp;
use rollweir_tests::{App, Value, is_promoted, json};

use crate::bench::{Bench, CONCURRENT_REQUESTS, seconds_between};

/// In one namespace, the controller manager would be the bottleneck.
const APPS_PER_NAMESPACE: usize = 20;
const PROGRESS_PERIOD: Duration = Duration::from_secs(5);
/// A fleet in which nothing more finishes for this long is stuck.
const STUCK: Duration = Duration::from_secs(900);

/// Five replicas and two timed steps. Even indexes use an HTTPRoute, and odd ones Istio subsets.
pub fn reference_app(index: usize) -> App {
    let name = format!("app-{index}");
    let app = if index.is_multiple_of(2) { App::gateway(&name).unserved() } else { App::istio_subset(&name) };
    with_reference_steps(app)
}

pub fn with_reference_steps(app: App) -> App {
    let pause = json!({"pause": {"duration": "2s"}});
    app.steps(json!([{"setWeight": 20}, pause, {"setWeight": 50}, pause]))
}

pub struct Fleet {
    /// Each app, after its namespace.
    pub members: Vec<(String, App)>,
}

/// One image change of a whole fleet.
pub struct Update {
    pub began: Timestamp,
    /// When each old ReplicaSet reached zero, in order.
    pub finished: Vec<Timestamp>,
}

impl Fleet {
    pub fn new(indexes: Range<usize>, app: impl Fn(usize) -> App) -> Self {
        Self { members: indexes.map(|index| (format!("fleet-{}", index / APPS_PER_NAMESPACE), app(index))).collect() }
    }

    /// Creates its objects, and waits for the running controller to make every Rollout healthy.
    pub async fn deploy(&self, bench: &Bench) -> Result<()> {
        bench.say(&format!("creating {} Rollouts", self.members.len()));
        let namespaces: BTreeSet<_> = self.members.iter().map(|(namespace, _)| namespace).collect();
        let namespaces = namespaces.iter().map(|name| json!({"kind": "Namespace", "metadata": {"name": name}}));
        bench.create_all(&namespaces.collect::<Vec<_>>()).await?;
        let objects = self.members.iter().flat_map(|(namespace, app)| app.objects(namespace));
        let (rollouts, companions): (Vec<_>, Vec<_>) = objects.partition(|object| object["kind"] == "Rollout");
        bench.create_all(&companions).await?;
        bench.create_all(&rollouts).await?;
        self.follow(bench, "Rollout", "deployed", is_promoted, |_| {}).await.map(drop)
    }

    /// Moves every app from `app:v<version - 1>` to `app:v<version>`. `on_progress` hears how many are done.
    pub async fn update(&self, bench: &Bench, version: u32, on_progress: impl FnMut(usize)) -> Result<Update> {
        let (old, new) = (format!("app:v{}", version - 1), format!("app:v{version}"));
        let patch = json!([{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": new}]);
        let set_images = futures::stream::iter(&self.members).map(|(namespace, app)| async {
            bench.cluster.within(namespace).patch(&format!("Rollout/{}", app.name), &patch).await.map(drop)
        });
        let set_images = async { Ok(set_images.buffer_unordered(CONCURRENT_REQUESTS).try_collect::<()>().await?) };
        let is_retired = |set: &Value| {
            let image = &set["spec"]["template"]["spec"]["containers"][0]["image"];
            *image == old && set["spec"]["replicas"] == 0 && set["status"]["replicas"] == 0
        };
        let began = Timestamp::now();
        let ((), finished) =
            tokio::try_join!(set_images, self.follow(bench, "ReplicaSet", "updated", is_retired, on_progress))?;
        Ok(Update { began, finished })
    }

    /// Waits until each app has an object of `kind` that passes `is_done`, and returns the times in order.
    async fn follow(
        &self,
        bench: &Bench,
        kind: &str,
        done: &str,
        is_done: impl Fn(&Value) -> bool,
        mut on_progress: impl FnMut(usize),
    ) -> Result<Vec<Timestamp>> {
        let mut pending: BTreeSet<&str> = self.members.iter().map(|(_, app)| app.name.as_str()).collect();
        let (first, last) = (self.members.first(), self.members.last());
        let only_namespace = first.zip(last).filter(|(first, last)| first.0 == last.0).map(|(first, _)| &first.0);
        let mut changes = only_namespace.map_or(bench.cluster.clone(), |it| bench.cluster.within(it)).watch(kind);
        let (mut times, mut reported) = (Vec::new(), Instant::now());
        while !pending.is_empty() {
            let change = tokio::time::timeout(STUCK, changes.recv()).await.ok().flatten();
            let change = change.with_context(|| format!("{:?} and others were never {done}", pending.first()))?;
            for object in change.into_present().iter().filter(|object| is_done(object)) {
                if object["spec"]["selector"]["matchLabels"]["app"].as_str().is_some_and(|app| pending.remove(app)) {
                    times.push(Timestamp::now());
                    on_progress(times.len());
                }
            }
            if reported.elapsed() > PROGRESS_PERIOD && self.members.len() > 1 {
                bench.say(&format!("{} of {} {done}", times.len(), self.members.len()));
                reported = Instant::now();
            }
        }
        Ok(times)
    }
}

impl Update {
    /// When this share of the fleet was done.
    pub fn time_of(&self, share: f64) -> Timestamp {
        let rank = (self.finished.len() as f64 * share).ceil() as usize;
        self.finished.get(rank.saturating_sub(1)).copied().unwrap_or(self.began)
    }

    pub fn seconds_to(&self, share: f64) -> f64 {
        seconds_between(self.began, self.time_of(share))
    }
}
