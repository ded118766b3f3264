//! Reads the Secrets that measurements need, and keeps them for a while. A watch would need the right to list them all.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, Shared, WeakShared};
use jiff::Timestamp;
use k8s_openapi::ByteString;
use parking_lot::Mutex;
use rollweir_api::analysis::SecretKeyRef;
use rollweir_api::names::is_subdomain;
use rollweir_engine::analysis::Secrets;
use rollweir_engine::plan::{Lane, WriteError};
use serde::Deserialize;

use super::backoff::until_answered;
use crate::cache::Resource;
use crate::executor::{Writer, priority};
use crate::key::Key;

const KEPT_FOR: Duration = Duration::from_secs(300);
const MAX_KEPT: usize = 1024;
const MAX_KEPT_BYTES: usize = 16 << 10;

#[derive(Debug, thiserror::Error)]
pub enum SecretError {
    #[error("secret '{0}' not found")]
    NotFound(String),
    #[error("key '{}' does not exist in secret '{}'", .0.key, .0.name)]
    NoSuchKey(SecretKeyRef),
    #[error("cannot read secret '{name}': {cause}")]
    Unreadable { name: String, cause: WriteError },
}

#[derive(Deserialize)]
struct Secret {
    #[serde(default)]
    data: BTreeMap<String, ByteString>,
    #[serde(skip, default = "Timestamp::now")]
    read_at: Timestamp,
}

type Fetch = BoxFuture<'static, Result<Arc<Secret>, WriteError>>;

pub struct SecretReader {
    writer: Writer,
    kept: Arc<Mutex<HashMap<Key, Arc<Secret>>>>,
    under_way: Mutex<HashMap<Key, WeakShared<Fetch>>>,
}

/// The Secrets that one measurement took from memory or read.
#[derive(Default)]
pub struct Used {
    keys: Vec<Key>,
    pub may_be_outdated: bool,
}

impl SecretReader {
    pub fn new(writer: &Writer) -> Self {
        Self { writer: writer.clone(), kept: Arc::default(), under_way: Mutex::default() }
    }

    /// An argument may be more than a credential, so no run gets one that was read before `run_started_at`.
    pub async fn arguments(
        &self,
        namespace: &str,
        references: &BTreeSet<SecretKeyRef>,
        run_started_at: Timestamp,
        used: &mut Used,
    ) -> Result<Secrets, SecretError> {
        let keys = references.iter().map(|reference| Key::new(namespace, &reference.name));
        let reads: Vec<_> = keys.map(|key| self.read(key, run_started_at, used)).collect();
        let mut secrets = Secrets::default();
        for (reference, secret) in references.iter().zip(futures::future::join_all(reads).await) {
            let value = secret?.data.get(&reference.key).map(text);
            secrets.insert(reference.clone(), value.ok_or_else(|| SecretError::NoSuchKey(reference.clone()))?);
        }
        Ok(secrets)
    }

    /// All of a provider's own Secret.
    pub async fn credentials(&self, key: Key, used: &mut Used) -> Result<BTreeMap<String, String>, SecretError> {
        let secret = self.read(key, Timestamp::MIN, used).await?;
        Ok(secret.data.iter().map(|(key, value)| (key.clone(), text(value))).collect())
    }

    pub fn forget(&self, used: &Used) {
        used.keys.iter().for_each(|key| drop(self.kept.lock().remove(key)));
    }

    fn read(
        &self,
        key: Key,
        since: Timestamp,
        used: &mut Used,
    ) -> BoxFuture<'static, Result<Arc<Secret>, SecretError>> {
        used.keys.push(key.clone());
        if let Some(kept) = self.kept.lock().get(&key).filter(|kept| kept.read_at >= since) {
            used.may_be_outdated = true;
            return std::future::ready(Ok(kept.clone())).boxed();
        }
        let name = key.name().to_owned();
        // It becomes part of a request's path. The client refuses an empty one in words of its own.
        if !name.is_empty() && !is_subdomain(&name) {
            return std::future::ready(Err(SecretError::NotFound(name))).boxed();
        }
        let explain = |cause| match cause {
            WriteError::NotFound => SecretError::NotFound(name),
            cause => SecretError::Unreadable { name, cause },
        };
        self.fetch(key).map(|fetched| fetched.map_err(explain)).boxed()
    }

    fn fetch(&self, key: Key) -> Shared<Fetch> {
        let mut under_way = self.under_way.lock();
        if let Some(joined) = under_way.get(&key).and_then(WeakShared::upgrade) {
            return joined;
        }
        let (writer, kept, wanted) = (self.writer.clone(), self.kept.clone(), key.clone());
        let request = async move {
            let secret: Arc<Secret> =
                until_answered(|| writer.read(priority(Lane::Measurement, 0), Resource::SECRET, &wanted)).await?;
            keep(kept, wanted, &secret);
            Ok(secret)
        };
        let fetch = request.boxed().shared();
        under_way.retain(|_, fetch| fetch.upgrade().is_some());
        under_way.extend(fetch.downgrade().map(|weak| (key, weak)));
        fetch
    }
}

fn keep(kept: Arc<Mutex<HashMap<Key, Arc<Secret>>>>, key: Key, secret: &Arc<Secret>) {
    let bytes: usize = secret.data.iter().map(|(key, value)| key.len() + value.0.len()).sum();
    let was_kept = kept.lock().remove(&key).is_some();
    if bytes > MAX_KEPT_BYTES || !was_kept && kept.lock().len() >= MAX_KEPT {
        return;
    }
    kept.lock().insert(key.clone(), secret.clone());
    let read_at = secret.read_at;
    tokio::spawn(async move {
        tokio::time::sleep(KEPT_FOR).await;
        let mut kept = kept.lock();
        if kept.get(&key).is_some_and(|secret| secret.read_at == read_at) {
            kept.remove(&key);
        }
    });
}

fn text(value: &ByteString) -> String {
    String::from_utf8_lossy(&value.0).into_owned()
}
