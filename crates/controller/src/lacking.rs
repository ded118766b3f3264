//! Argo's features that are in use, that we lack, and that stop no Rollout. They are named once, never ignored.

use std::collections::BTreeMap;

use rollweir_budget::Lane;
use serde::Deserialize;

use crate::cache::Resource;
use crate::context::Context;
use crate::flags::controller_namespace;
use crate::key::Key;

const ARGO_CONFIG: &str = "argo-rollouts-config";

#[derive(Default, Deserialize)]
#[serde(default)]
struct ConfigMap {
    data: BTreeMap<String, String>,
}

/// Only the name: an entry's location and arguments can hold credentials.
#[derive(Deserialize)]
struct PluginEntry {
    name: String,
}

pub async fn features_in_use(context: &Context) -> Vec<String> {
    let key = Key::new(&controller_namespace(), ARGO_CONFIG);
    let config = context.executor.writer.read(Lane::Housekeeping.into(), Resource::CONFIG_MAP, &key).await;
    config_entries(&config.unwrap_or_default()).collect()
}

fn config_entries(config: &ConfigMap) -> impl Iterator<Item = String> {
    config.data.iter().map(|(key, list)| {
        let entries: Vec<PluginEntry> = serde_saphyr::from_str(list).unwrap_or_default();
        let names: Vec<String> = entries.into_iter().map(|entry| entry.name).collect();
        format!("{key} in ConfigMap {ARGO_CONFIG} is not read ({}); plugins come from --config", names.join(", "))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_config_entry_is_named_without_its_location() {
        let list = "- name: acme/router\n  location: https://user:secret@example.com/router";
        let config = ConfigMap { data: [("trafficRouterPlugins".to_owned(), list.to_owned())].into() };
        let line = config_entries(&config).next().unwrap();
        assert!(line.contains("trafficRouterPlugins") && line.contains("acme/router") && !line.contains("secret"));
    }
}
