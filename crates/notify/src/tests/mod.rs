mod config;
mod courier;
mod ledger;
mod listener;
mod services;
mod subscriptions;
mod wire;

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::fields::parse_yaml;
use crate::*;

const TOKEN: &str = "tttttttttttttttttttttttttttttt";

/// `data` is the YAML of a ConfigMap's data, whose values need not be text.
fn load_for(owner: Owner, data: &str, secrets: &[(&str, &str)]) -> Config {
    let data = crate::fields::Fields(&parse_yaml(data).unwrap()).texts_by_name();
    let secrets = secrets.iter().chain(&[("token", TOKEN)]).map(|(key, value)| (key.to_string(), value.to_string()));
    Config::load(if owner == Owner::Operator { "central" } else { "shop" }, owner, &data, secrets.collect())
}

fn load(data: &str) -> Arc<Config> {
    Arc::new(load_for(Owner::Operator, data, &[]))
}

fn scene(rollout: Value) -> Scene {
    Scene::of(rollout, None, Vec::new(), Timestamp::UNIX_EPOCH)
}

fn compose(config: &Config, templates: &[&str], destination: &str) -> Result<Letter, String> {
    let templates: Vec<String> = templates.iter().map(|name| name.to_string()).collect();
    let data = scene(json!({"metadata": {"name": "cart"}})).data(config);
    config.compose(&templates, &Destination::parse(destination), &data, Timestamp::UNIX_EPOCH)
}
