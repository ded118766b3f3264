//! Following a kind of object, across broken connections and API server restarts.

use std::collections::BTreeMap;
use std::time::Duration;

use reqwest::Method;
use serde_json::Value;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::{Cluster, checked, name_of, take_items};
use crate::Result;

const RETRY_PAUSE: Duration = Duration::from_millis(300);

#[derive(Debug)]
pub enum Change {
    /// All that exists: sent first, and again after each gap in the watch.
    Listed(Vec<Value>),
    Put(Value),
    Deleted(Value),
}

impl Change {
    /// Keeps a map of one namespace's objects, by name, up to date.
    pub fn apply_to(self, objects: &mut BTreeMap<String, Value>) {
        match &self {
            Self::Listed(_) => objects.clear(),
            Self::Deleted(object) => drop(objects.remove(name_of(object))),
            Self::Put(_) => {}
        }
        objects.extend(self.into_present().into_iter().map(|object| (name_of(&object).to_owned(), object)));
    }

    /// The objects that this shows to exist.
    pub fn into_present(self) -> Vec<Value> {
        match self {
            Self::Listed(objects) => objects,
            Self::Put(object) => vec![object],
            Self::Deleted(_) => Vec::new(),
        }
    }
}

impl Cluster {
    /// Reports the objects of a kind and each change to them, until the receiver is dropped.
    pub fn watch(&self, kind: &str) -> UnboundedReceiver<Change> {
        let (sender, receiver) = unbounded_channel();
        let (cluster, kind) = (self.clone(), kind.to_owned());
        tokio::spawn(async move {
            loop {
                tokio::select! {
                    _ = cluster.list_and_watch(&kind, &sender) => tokio::time::sleep(RETRY_PAUSE).await,
                    () = sender.closed() => break,
                }
            }
        });
        receiver
    }

    async fn list_and_watch(&self, kind: &str, sender: &UnboundedSender<Change>) -> Result<()> {
        let mut list = self.get(kind).await?;
        let _ = sender.send(Change::Listed(take_items(&mut list)));
        let version = list["metadata"]["resourceVersion"].as_str().unwrap_or_default();
        let request = self.request(Method::GET, kind).query(&[("watch", "true"), ("resourceVersion", version)]);
        let mut response = checked(request).await?;
        let mut unread = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            unread.extend_from_slice(&chunk);
            let whole_lines = unread.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
            for event in serde_json::Deserializer::from_slice(&unread[..whole_lines]).into_iter::<Value>() {
                let mut event = event?;
                let object = event["object"].take();
                let _ = match event["type"].as_str() {
                    Some("ADDED" | "MODIFIED") => sender.send(Change::Put(object)),
                    Some("DELETED") => sender.send(Change::Deleted(object)),
                    _ => return Ok(()),
                };
            }
            unread.drain(..whole_lines);
        }
        Ok(())
    }
}
