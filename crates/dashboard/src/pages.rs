//! The whole objects of the Rollouts that someone has open. They are listed once, and then follow the shared watches.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Weak};

use anyhow::Result;
use futures::future::join_all;
use kube::api::ListParams;
use parking_lot::Mutex;
use rollweir_access::{Cluster, Query};
use rollweir_api::{Rollout, names};
use rollweir_views::decode;
use serde_json::Value;
use tokio::sync::watch;

use crate::fleet::Key;

/// Of the runs of a Rollout's Experiments, each of which costs a request.
const MAX_RUNS_BY_NAME: usize = 10;
/// So that a selector fits a URL.
const MAX_HASHES: usize = 200;

#[derive(Default)]
pub struct Pages(Mutex<BTreeMap<Key, Weak<Page>>>);

#[derive(Default)]
pub struct Page {
    key: Key,
    pub contents: Mutex<Contents>,
    /// The epoch of the watches in which it was listed.
    listed_in: tokio::sync::Mutex<Option<u64>>,
    pub changes: watch::Sender<()>,
}

#[derive(Default)]
pub struct Contents {
    pub objects: BTreeMap<(&'static str, String), Value>,
    /// While a list is on its way: what the watches have told of since it began.
    touched: Option<BTreeSet<(&'static str, String)>>,
    /// The kinds that could not be listed, and why.
    pub unread: BTreeMap<&'static str, String>,
}

impl Pages {
    pub fn open(&self, key: &Key) -> Arc<Page> {
        let mut open = self.0.lock();
        open.retain(|_, page| page.strong_count() > 0);
        let page = open
            .get(key)
            .and_then(Weak::upgrade)
            .unwrap_or_else(|| Arc::new(Page { key: key.clone(), ..Page::default() }));
        open.insert(key.clone(), Arc::downgrade(&page));
        page
    }

    pub fn take_in(&self, kind: &'static str, object: &Value, exists: bool) {
        let open = self.0.lock();
        let nearby = open.iter().filter(|((namespace, _), _)| object["metadata"]["namespace"] == **namespace);
        for page in nearby.filter_map(|(_, page)| page.upgrade()).filter(|page| page.may_concern(kind, object)) {
            let (mut contents, place) = (page.contents.lock(), (kind, name_of(object)));
            contents.touched.iter_mut().for_each(|touched| _ = touched.insert(place.clone()));
            _ = if exists { contents.objects.insert(place, object.clone()) } else { contents.objects.remove(&place) };
            page.changes.send_replace(());
        }
    }
}

impl Page {
    /// By name, as a pod may come before its ReplicaSet. The view goes by UIDs, and leaves out what is not the Rollout's.
    fn may_concern(&self, kind: &str, object: &Value) -> bool {
        let name = &self.key.1;
        let is_kin = |owner: &str| {
            owner.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
                || self.contents.lock().objects.contains_key(&("ReplicaSet", owner.to_owned()))
        };
        let owners = object["metadata"]["ownerReferences"].as_array().into_iter().flatten();
        match kind {
            "Rollout" => object["metadata"]["name"] == **name,
            "Event" => object["involvedObject"]["name"] == **name,
            _ => owners.filter_map(|owner| owner["name"].as_str()).any(is_kin),
        }
    }

    /// Lists its objects, unless that was done in this epoch.
    pub async fn load(&self, cluster: &Cluster, epoch: u64) -> Result<()> {
        let mut listed_in = self.listed_in.lock().await;
        if *listed_in == Some(epoch) {
            return Ok(());
        }
        self.contents.lock().touched = Some(BTreeSet::new());
        let listed = self.list(&cluster.within(Some(&self.key.0))).await;
        let touched = self.contents.lock().touched.take().unwrap_or_default();
        let Contents { mut objects, unread, .. } = listed?;
        let mut contents = self.contents.lock();
        objects.retain(|place, _| !touched.contains(place));
        contents.objects.retain(|place, _| touched.contains(place));
        contents.objects.append(&mut objects);
        (contents.unread, *listed_in) = (unread, Some(epoch));
        Ok(())
    }

    async fn list(&self, cluster: &Cluster) -> Result<Contents> {
        let mut found = Contents::default();
        let Some(object) = cluster.find::<Value>("Rollout", &self.key.1).await? else { return Ok(found) };
        let rollout: Rollout = decode(&object).unwrap_or_default();
        found.objects.insert(("Rollout", self.key.1.clone()), object);

        let own =
            rollout.spec.selector.as_ref().filter(|it| !it.is_empty()).map(|it| format!(",{it}")).unwrap_or_default();
        let events = ListParams::default().fields(&format!("involvedObject.uid={}", rollout.metadata.uid));
        let first = [
            Query::labelled("ReplicaSet", &format!("{}{own}", names::HASH_LABEL)),
            Query { selector: events, ..Query::all("Event") },
        ];
        self.add(cluster, &first, &mut found).await;

        let sets = found.objects.iter().filter(|((kind, _), _)| *kind == "ReplicaSet");
        let hashes = sets.filter_map(|(_, set)| set["metadata"]["labels"][names::HASH_LABEL].as_str()).take(MAX_HASHES);
        let of_revisions = format!("{} in ({})", names::HASH_LABEL, Vec::from_iter(hashes).join(","));
        self.add(
            cluster,
            &["Pod", "AnalysisRun", "Experiment"].map(|kind| Query::labelled(kind, &of_revisions)),
            &mut found,
        )
        .await;

        let experiments = found.objects.iter().filter(|((kind, _), _)| *kind == "Experiment");
        let runs = experiments.filter_map(|(_, it)| it["status"]["analysisRuns"].as_array()).flatten();
        let runs = runs.filter_map(|run| run["analysisRun"].as_str()).filter(|name| names::is_subdomain(name));
        let runs: Vec<_> = runs.rev().take(MAX_RUNS_BY_NAME).map(|name| Query::named("AnalysisRun", name)).collect();
        self.add(cluster, &runs, &mut found).await;
        Ok(found)
    }

    async fn add(&self, cluster: &Cluster, queries: &[Query], found: &mut Contents) {
        for (Query { kind, .. }, listed) in
            queries.iter().zip(join_all(queries.iter().map(|query| cluster.list(query))).await)
        {
            match listed {
                Ok(objects) => {
                    found.objects.extend(objects.into_iter().map(|object| ((*kind, name_of(&object)), object)))
                }
                Err(error) => _ = found.unread.insert(kind, format!("{error:#}")),
            }
        }
    }
}

fn name_of(object: &Value) -> String {
    object["metadata"]["name"].as_str().unwrap_or_default().to_owned()
}
