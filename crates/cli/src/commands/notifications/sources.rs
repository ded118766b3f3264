//! Reads the config and the Rollout, each from a file or from the cluster.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, bail};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use clap::Args;
use jiff::Timestamp;
use rollweir_api::admin::LEASE_NAME;
use rollweir_api::{Rollout, Workload, names};
use rollweir_notify::{CONFIG_MAP_NAME, Config, Owner, SECRET_NAME, Scene};
use serde_json::Value;

use crate::context::Context;
use crate::manifest::read_file;
use crate::subject::parse_name;
use rollweir_access::lease_namespace;
use rollweir_access::{Cluster, Query};
use rollweir_views::decode;

const NO_SECRET: &str = ":empty";

#[derive(Args)]
#[command(next_help_heading = "The config")]
pub struct Sources {
    /// A file with the ConfigMap [default: that of the namespace, or else the controller's]
    #[arg(long, global = true, value_name = "FILE")]
    config_map: Option<PathBuf>,
    /// A file with the Secret, or :empty [default: the one beside the ConfigMap]
    #[arg(long, global = true, value_name = "FILE")]
    secret: Option<PathBuf>,
    /// Where the controller runs [default: wherever its Lease is found]
    #[arg(long, global = true, value_name = "NAME", value_parser = parse_name)]
    controller_namespace: Option<String>,
}

impl Sources {
    /// The nearest config.
    pub async fn config(&self, context: &Context) -> Result<Config> {
        let own = self.load(None, Owner::Operator, context).await?;
        match own {
            Some(config) => Ok(config),
            None => self.configs(context).await?.pop().context("there is no config"),
        }
    }

    /// The central config and then the namespace's own, of which at least one is there.
    pub async fn configs(&self, context: &Context) -> Result<Vec<Config>> {
        if self.config_map.is_some() {
            return Ok(self.load(None, Owner::Operator, context).await?.into_iter().collect());
        }
        let cluster = context.connect().await?;
        let central = match &self.controller_namespace {
            Some(namespace) => Some(namespace.clone()),
            None => lease_namespace(&cluster, LEASE_NAME).await.ok(),
        };
        let mut configs = Vec::from_iter(self.load(central.as_deref(), Owner::Operator, context).await?);
        if central.as_ref().is_some_and(|central| central != cluster.namespace()) {
            configs.extend(self.load(None, Owner::Tenant { hosts: None }, context).await?);
        }
        if configs.is_empty() {
            let elsewhere = central
                .map_or("; pass --controller-namespace".to_owned(), |it| format!(", nor in the controller's, {it}"));
            bail!("there is no ConfigMap {CONFIG_MAP_NAME} in the namespace {}{elsewhere}", cluster.namespace());
        }
        Ok(configs)
    }

    /// Without a namespace, in the current one.
    async fn load(&self, namespace: Option<&str>, owner: Owner, context: &Context) -> Result<Option<Config>> {
        let connect = async || context.connect().await.map(|it| it.within(namespace.or(Some(it.namespace()))));
        let config_map = match &self.config_map {
            Some(file) => Some(object_in(file, "ConfigMap", CONFIG_MAP_NAME)?),
            None => connect().await?.find::<Value>("ConfigMap", CONFIG_MAP_NAME).await?,
        };
        let Some(config_map) = config_map else { return Ok(None) };
        let secret = match &self.secret {
            Some(file) if file == NO_SECRET => Value::Null,
            Some(file) => object_in(file, "Secret", SECRET_NAME)?,
            None => {
                let found = async { connect().await?.find("Secret", SECRET_NAME).await };
                found
                    .await
                    .context("cannot read the Secret; to go on without it, pass --secret :empty")?
                    .unwrap_or_default()
            }
        };
        let name = self.config_map.as_ref().map(|file| file.display().to_string());
        let name = name.as_deref().or(config_map["metadata"]["namespace"].as_str()).unwrap_or_default();
        Ok(Some(Config::load(name, owner, &texts(&config_map, "data")?, secret_values(&secret)?)))
    }
}

/// `rollout` is a file, or else a name. Only a Rollout of the cluster has runs, and the template of its workload.
pub async fn scene(rollout: &str, context: &Context) -> Result<Scene> {
    let path = Path::new(rollout);
    if path.is_file() || path.extension().is_some_and(|it| it == "yaml" || it == "yml" || it == "json") {
        let object = object_in(path, "Rollout", "")?;
        decode::<Rollout>(&object)?;
        return Ok(Scene::of(object, None, Vec::new(), Timestamp::now()));
    }
    let cluster = context.connect().await?;
    let object: Value = cluster.get("Rollout", &parse_name(rollout)?).await?;
    let typed: Rollout = decode(&object)?;
    let of_revision = format!("{}={}", names::HASH_LABEL, typed.status.current_pod_hash);
    let runs = cluster.list(&Query::labelled("AnalysisRun", &of_revision).optional()).await?;
    Ok(Scene::of(object, workload(&typed, &cluster).await?.as_ref(), runs, Timestamp::now()))
}

async fn workload(rollout: &Rollout, cluster: &Cluster) -> Result<Option<Workload>> {
    match rollout.spec.workload_ref.as_ref().filter(|it| it.workload_kind().is_some()) {
        Some(reference) => cluster.find(&reference.kind, &reference.name).await,
        None => Ok(None),
    }
}

/// The file's object of this kind, or of several the one with this name.
fn object_in(file: &Path, kind: &str, name: &str) -> Result<Value> {
    let mut found = read_file(file)?;
    found.retain(|document| document.kind() == kind);
    if found.len() > 1 && !name.is_empty() {
        found.retain(|document| document.name() == name);
    }
    match (found.pop(), found.len()) {
        (Some(only), 0) => Ok(only.object),
        (Some(_), _) => bail!("{} has more than one {kind}", file.display()),
        (None, _) => bail!("{} has no {kind} {name}", file.display()),
    }
}

fn texts(object: &Value, field: &str) -> Result<BTreeMap<String, String>> {
    let text = |(key, value): (&String, &Value)| match value {
        Value::String(text) => Ok((key.clone(), text.clone())),
        Value::Null => Ok((key.clone(), String::new())),
        _ => Err(anyhow!("{field}.{key} must be text: put its value in quotes, or a | after the key")),
    };
    object[field].as_object().into_iter().flatten().map(text).collect()
}

fn secret_values(secret: &Value) -> Result<BTreeMap<String, String>> {
    let decoded = |(key, text): (String, String)| {
        let bytes = STANDARD
            .decode(text.replace(['\r', '\n'], ""))
            .map_err(|_| anyhow!("the Secret's data.{key} is not base64"))?;
        Ok((key, String::from_utf8_lossy(&bytes).into_owned()))
    };
    texts(secret, "data")?.into_iter().map(decoded).chain(texts(secret, "stringData")?.into_iter().map(Ok)).collect()
}
