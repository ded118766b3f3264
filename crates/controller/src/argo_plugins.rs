//! Reads the plugins of Argo's ConfigMap. As in Argo, that is done once, when the controller begins to lead.

use std::collections::BTreeMap;
use std::time::Duration;

use rollweir_budget::Lane;
use rollweir_engine::plan::WriteError;
use rollweir_plugin_host::ArgoEntry;
use serde::Deserialize;

use crate::cache::Resource;
use crate::context::Context;
use crate::flags::controller_namespace;
use crate::key::Key;

const ARGO_CONFIG: &str = "argo-rollouts-config";
const RETRY: Duration = Duration::from_secs(1);

#[derive(Default, Deserialize)]
#[serde(default)]
struct ConfigMap {
    data: BTreeMap<String, String>,
}

/// Hands them to the host, and says what had to be left out. It waits out an unwell server, since a Rollout whose plugin
/// is not known would be called invalid.
pub async fn load(context: &Context) -> Vec<String> {
    let key = Key::new(&controller_namespace(), ARGO_CONFIG);
    let (entries, faults) = loop {
        match context.executor.writer.read::<ConfigMap>(Lane::Recovery.into(), Resource::CONFIG_MAP, &key).await {
            Ok(config) => break ArgoEntry::read_all(&config.data),
            Err(WriteError::NotFound) => return Vec::new(),
            Err(WriteError::Unavailable(_)) => tokio::time::sleep(RETRY).await,
            // The right to read it has always been optional.
            Err(error) => {
                tracing::info!("Argo's plugins are not run, as ConfigMap {ARGO_CONFIG} cannot be read: {error}");
                return Vec::new();
            }
        }
    };
    context.host.list(entries);
    faults.into_iter().map(|fault| format!("in ConfigMap {ARGO_CONFIG}, {fault}")).collect()
}
