//! The fields that this API server knows in a pod template. It is asked only once a template has one that we lack.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use kube::Client;
use parking_lot::RwLock;
use rollweir_api::PodTemplate;
use rollweir_engine::rollout::StoredTemplate;
use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::WatchError;

/// Anyone who is signed in may read it.
const PATH: &str = "/openapi/v3/apis/apps/v1";
/// An upgrade of the cluster brings new fields.
const LIFETIME: Duration = Duration::from_secs(600);

pub struct PodSchema {
    client: Client,
    /// Locked while the schema is being read.
    read_at: Mutex<Option<Instant>>,
    /// `Struct.field`. None if the server does not say, and then every field counts.
    fields: RwLock<Option<BTreeSet<String>>>,
}

#[derive(Deserialize)]
struct Document {
    components: Components,
}

#[derive(Deserialize)]
struct Components {
    schemas: BTreeMap<String, Schema>,
}

#[derive(Deserialize)]
struct Schema {
    #[serde(default)]
    properties: BTreeMap<String, IgnoredAny>,
}

impl PodSchema {
    pub fn new(client: Client) -> Self {
        Self { client, read_at: Mutex::default(), fields: RwLock::default() }
    }

    pub async fn open(&self) -> Result<(), WatchError> {
        let mut read_at = self.read_at.lock().await;
        if read_at.is_some_and(|time| time.elapsed() < LIFETIME) {
            return Ok(());
        }
        let request = http::Request::get(PATH).body(Vec::new()).map_err(kube::Error::HttpError);
        match async { self.client.request::<Document>(request?).await }.await {
            Ok(document) => *self.fields.write() = Some(fields(&document)),
            Err(kube::Error::Api(status)) if matches!(status.code, 403 | 404) => {
                tracing::warn!("cannot read {PATH}, so every unknown field of a pod template counts as a change");
            }
            Err(error) if read_at.is_none() => {
                return Err(WatchError::Interrupted { plural: "the schema of pods", reason: error.to_string() });
            }
            Err(error) => tracing::warn!("cannot read {PATH} again: {error}"),
        }
        *read_at = Some(Instant::now());
        Ok(())
    }

    /// None if the server would store the template whole.
    pub fn as_stored(&self, template: &PodTemplate) -> Option<StoredTemplate> {
        let fields = self.fields.read();
        let fields = fields.as_ref().filter(|_| template.has_unknown_fields())?;
        let (template, dropped_fields) =
            template.without_dropped_fields(|parent, field| fields.contains(&format!("{parent}.{field}")));
        (!dropped_fields.is_empty()).then_some(StoredTemplate { template, dropped_fields })
    }
}

/// A schema is named after its Go struct, as in `io.k8s.api.core.v1.KeyToPath`.
fn fields(document: &Document) -> BTreeSet<String> {
    let named =
        document.components.schemas.iter().filter_map(|(name, schema)| Some((name.rsplit_once('.')?.1, schema)));
    named.flat_map(|(parent, schema)| schema.properties.keys().map(move |field| format!("{parent}.{field}"))).collect()
}
