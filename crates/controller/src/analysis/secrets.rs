//! Reads Secrets when a measurement needs them. None is kept, but measurements that start together share one request.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use futures::FutureExt;
use futures::future::{BoxFuture, Shared, WeakShared};
use k8s_openapi::ByteString;
use parking_lot::Mutex;
use rollweir_api::analysis::SecretKeyRef;
use rollweir_engine::analysis::Secrets;
use rollweir_engine::plan::{Lane, WriteError};
use serde::Deserialize;

use super::backoff::until_answered;
use crate::cache::Resource;
use crate::executor::{Writer, priority};
use crate::key::Key;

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
}

type Fetch = BoxFuture<'static, Result<Arc<Secret>, WriteError>>;

pub struct SecretReader {
    writer: Writer,
    under_way: Mutex<HashMap<Key, WeakShared<Fetch>>>,
}

impl SecretReader {
    pub fn new(writer: &Writer) -> Self {
        Self { writer: writer.clone(), under_way: Mutex::default() }
    }

    pub async fn read(&self, namespace: &str, references: &BTreeSet<SecretKeyRef>) -> Result<Secrets, SecretError> {
        let fetches: Vec<_> = references.iter().map(|it| self.fetch(Key::new(namespace, &it.name))).collect();
        let mut secrets = Secrets::default();
        for (reference, fetched) in references.iter().zip(futures::future::join_all(fetches).await) {
            let secret = fetched.map_err(|cause| match cause {
                WriteError::NotFound => SecretError::NotFound(reference.name.clone()),
                cause => SecretError::Unreadable { name: reference.name.clone(), cause },
            })?;
            let value = secret.data.get(&reference.key).ok_or_else(|| SecretError::NoSuchKey(reference.clone()))?;
            secrets.insert(reference.clone(), String::from_utf8_lossy(&value.0).into_owned());
        }
        Ok(secrets)
    }

    fn fetch(&self, key: Key) -> Shared<Fetch> {
        let mut under_way = self.under_way.lock();
        if let Some(joined) = under_way.get(&key).and_then(WeakShared::upgrade) {
            return joined;
        }
        let (writer, wanted) = (self.writer.clone(), key.clone());
        let request = async move {
            until_answered(|| writer.read(priority(Lane::Measurement, 0), Resource::SECRET, &wanted)).await
        };
        let fetch = request.boxed().shared();
        under_way.retain(|_, fetch| fetch.upgrade().is_some());
        under_way.extend(fetch.downgrade().map(|weak| (key, weak)));
        fetch
    }
}
