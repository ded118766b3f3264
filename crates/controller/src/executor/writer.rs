//! Sends a write, and makes the caches show its outcome before anyone plans again.

use std::sync::Arc;
use std::time::Duration;

use http::Request;
use kube::api::GetParams;
use rollweir_budget::{Cluster, Lane, Permit, Priority};
use rollweir_engine::plan::{Verb, Write, WriteError};
use serde::de::DeserializeOwned;

use super::request;
use crate::cache::{Caches, Resource, WriteThrough};
use crate::key::Key;

/// How long to wait for a watch to bring the object that beat our write.
const CACHE_LAG_LIMIT: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Writer {
    cluster: Cluster,
    /// Where Jobs go. Both take permits from one pool.
    job_cluster: Cluster,
    caches: Arc<Caches>,
}

impl Writer {
    pub fn new(cluster: Cluster, job_cluster: Cluster, caches: Arc<Caches>) -> Self {
        Self { cluster, job_cluster, caches }
    }

    pub async fn reserve(&self, priority: Priority) -> Permit {
        self.cluster.reserve(priority).await
    }

    /// Waits for budget, then writes. It logs nothing: a refusal can quote the object, Secrets and all.
    pub async fn write(&self, priority: Priority, write: &Write) -> Result<(), WriteError> {
        self.send(self.reserve(priority).await, write).await
    }

    /// Sends a write that was planned after `permit` was granted.
    pub async fn send(&self, permit: Permit, write: &Write) -> Result<(), WriteError> {
        let (cache, key) = (self.caches.of_kind(write.kind), Key::new(&write.namespace, &write.name));
        let planned_from = cache.version(&key);
        let outcome = exchange(self.cluster_of(write.kind.into()), permit, request::encode(write)?).await;
        match (&outcome, &write.verb, planned_from) {
            (Ok(_), Verb::Delete { .. } | Verb::Evict { .. }, Some(version)) => cache.erased(&key, version),
            (Ok(reply), Verb::Create(_) | Verb::Patch(_) | Verb::PatchStatus(_), _) => cache.written(&decode(reply)?),
            (Err(WriteError::AlreadyExists), _, _) => {
                // It may be our own, made by a request whose reply was lost. Only the object can tell.
                let existing = Box::pin(self.read(Lane::Recovery.into(), write.kind.into(), &key)).await;
                cache.written(&existing.map_err(|error| WriteError::Unavailable(error.to_string()))?);
            }
            (Err(WriteError::Conflict | WriteError::NotFound), _, Some(_)) => {
                let _ = tokio::time::timeout(CACHE_LAG_LIMIT, changed(cache, &key, planned_from)).await;
            }
            _ => {}
        }
        outcome.map(drop)
    }

    /// Reads an object that no cache holds.
    pub async fn read<T: DeserializeOwned>(
        &self,
        priority: Priority,
        resource: Resource,
        key: &Key,
    ) -> Result<T, WriteError> {
        let request = resource.requests(key.namespace()).get(key.name(), &GetParams::default());
        let request = request.map_err(|error| WriteError::Invalid(error.to_string()))?;
        decode(&exchange(self.cluster_of(resource), self.reserve(priority).await, request).await?)
    }

    pub(super) async fn exchange(&self, permit: Permit, request: Request<Vec<u8>>) -> Result<bytes::Bytes, WriteError> {
        exchange(&self.cluster, permit, request).await
    }

    fn cluster_of(&self, resource: Resource) -> &Cluster {
        if resource.kind == Resource::JOB.kind { &self.job_cluster } else { &self.cluster }
    }
}

async fn exchange(cluster: &Cluster, permit: Permit, request: Request<Vec<u8>>) -> Result<bytes::Bytes, WriteError> {
    let reply = cluster.send(permit, request).await;
    let (head, body) = reply.map_err(|error| WriteError::Unavailable(error.to_string()))?.into_parts();
    if head.status.is_success() { Ok(body) } else { Err(request::refusal(head.status, &body)) }
}

/// The parser's words are left out: they can quote the reply, and the reply can be a Secret.
fn decode<T: DeserializeOwned>(reply: &[u8]) -> Result<T, WriteError> {
    serde_json::from_slice(reply)
        .map_err(|_| WriteError::Unavailable("the API server's reply is unreadable".to_owned()))
}

async fn changed(cache: &dyn WriteThrough, key: &Key, from: Option<u64>) {
    loop {
        let any_change = cache.changes().notified();
        if cache.version(key) != from {
            return;
        }
        any_change.await;
    }
}
