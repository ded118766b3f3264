//! Follows a namespace, and tells its state.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::{BoxStream, SelectAll, poll_fn};
use rollweir_tests::{Change, HASH_LABEL, Value, World, is_observed};
use tokio::time::{Instant, timeout_at};

use super::summary::{State, summarise};

const KINDS: [&str; 11] = [
    "AnalysisRun",
    "Deployment",
    "DestinationRule",
    "Experiment",
    "GRPCRoute",
    "HTTPRoute",
    "ReplicaSet",
    "Rollout",
    "Service",
    "TCPRoute",
    "VirtualService",
];

pub struct Observer {
    changes: SelectAll<BoxStream<'static, (&'static str, Change)>>,
    objects: BTreeMap<&'static str, BTreeMap<String, Value>>,
    /// What a story writes for each pod template hash, and for the namespace.
    aliases: BTreeMap<String, String>,
}

impl Observer {
    pub async fn new(world: &World, story: &str) -> Self {
        let follow = |kind: &'static str| {
            let mut changes = world.cluster.watch(kind);
            poll_fn(move |context| changes.poll_recv(context)).map(move |change| (kind, change)).boxed()
        };
        let aliases = BTreeMap::from([(world.namespace.clone(), story.to_owned())]);
        let mut observer = Self { changes: KINDS.into_iter().map(follow).collect(), objects: BTreeMap::new(), aliases };
        let deadline = Instant::now() + world.patience;
        while observer.objects.len() < KINDS.len() {
            assert!(observer.take_change(deadline).await, "not every kind could be listed");
        }
        observer
    }

    pub fn state(&self) -> State {
        let objects = self.objects.iter().flat_map(|(kind, objects)| objects.values().map(move |it| (kind, it)));
        let state: State = objects.flat_map(|(kind, object)| summarise(kind, object)).collect();
        let text = serde_json::to_string(&state).unwrap();
        serde_json::from_str(&self.aliases.iter().fold(text, |text, (real, alias)| text.replace(real, alias))).unwrap()
    }

    /// Whether the controller has seen each Rollout's current spec.
    pub fn is_observed(&self) -> bool {
        self.objects["Rollout"].values().all(is_observed)
    }

    /// Returns true as soon as the state changes, or false if it has not for `limit`.
    pub async fn changes_within(&mut self, limit: Duration) -> bool {
        let before = (self.state(), self.is_observed());
        let deadline = Instant::now() + limit;
        while self.take_change(deadline).await {
            if (self.state(), self.is_observed()) != before {
                return true;
            }
        }
        false
    }

    async fn take_change(&mut self, deadline: Instant) -> bool {
        let Ok(Some((kind, change))) = timeout_at(deadline, self.changes.next()).await else { return false };
        let objects = self.objects.entry(kind).or_default();
        change.apply_to(objects);
        if kind == "ReplicaSet" {
            self.aliases.extend(objects.values().filter_map(hash_alias));
        }
        true
    }
}

fn hash_alias(replica_set: &Value) -> Option<(String, String)> {
    let metadata = &replica_set["metadata"];
    let tag = replica_set["spec"]["template"]["spec"]["containers"][0]["image"].as_str()?.rsplit(':').next();
    let alias = metadata["annotations"]["experiment.argoproj.io/template-name"].as_str().or(tag)?;
    Some((metadata["labels"][HASH_LABEL].as_str()?.to_owned(), format!("<{alias}>")))
}
