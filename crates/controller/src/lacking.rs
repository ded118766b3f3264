//! Argo's features that are in use, that we lack, and that stop no Rollout. They are named once, never ignored.

use std::collections::BTreeMap;
use std::sync::Arc;

use rollweir_api::Rollout;
use rollweir_budget::Lane;
use serde::Deserialize;

use crate::cache::Resource;
use crate::context::Context;
use crate::flags::controller_namespace;
use crate::key::Key;

const ARGO_CONFIG: &str = "argo-rollouts-config";
const SUBSCRIPTION_PREFIXES: [&str; 2] = ["notifications.argoproj.io/subscri", "recipients.argocd-notifications."];
const MAX_NAMED: usize = 10;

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
    subscriptions(&context.caches.rollouts.all())
        .into_iter()
        .chain(config_entries(&config.unwrap_or_default()))
        .collect()
}

fn subscriptions(rollouts: &[Arc<Rollout>]) -> Option<String> {
    let is_subscription = |key: &str| SUBSCRIPTION_PREFIXES.iter().any(|prefix| key.starts_with(prefix));
    let subscribed = rollouts.iter().filter(|it| it.metadata.annotations.iter().any(|(key, _)| is_subscription(key)));
    let mut names: Vec<String> = subscribed.map(|rollout| Key::of(&rollout.metadata).to_string()).collect();
    if names.len() > MAX_NAMED {
        let more = names.drain(MAX_NAMED..).count();
        names.push(format!("and {more} more"));
    }
    (!names.is_empty())
        .then(|| format!("notifications are not sent; these Rollouts subscribe to some: {}", names.join(", ")))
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
    use serde_json::json;

    use super::*;

    fn rollout(name: &str, annotation: &str) -> Arc<Rollout> {
        let metadata = json!({"namespace": "shop", "name": name, "annotations": {annotation: "x"}});
        serde_json::from_value(json!({"metadata": metadata})).unwrap()
    }

    #[test]
    fn subscribers_are_named_and_others_are_not() {
        let subscriber = rollout("cart", "notifications.argoproj.io/subscribe.on-rollout-completed.slack");
        let other = rollout("pay", "team");
        assert!(subscriptions(&[subscriber, other.clone()]).unwrap().ends_with(": shop/cart"));
        assert_eq!(subscriptions(&[other]), None);
    }

    #[test]
    fn a_config_entry_is_named_without_its_location() {
        let list = "- name: acme/router\n  location: https://user:secret@example.com/router";
        let config = ConfigMap { data: [("trafficRouterPlugins".to_owned(), list.to_owned())].into() };
        let line = config_entries(&config).next().unwrap();
        assert!(line.contains("trafficRouterPlugins") && line.contains("acme/router") && !line.contains("secret"));
    }
}
