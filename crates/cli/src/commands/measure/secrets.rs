//! The Secrets of a measurement: from the files if they are there, and else from the cluster.

use std::collections::BTreeMap;

use anyhow::{Context as _, Result, anyhow};
use k8s_openapi::ByteString;
use rollweir_engine::analysis::{Probe, Secrets};
use rollweir_queries::SecretName;
use serde::Deserialize;
use serde_json::Value;

use crate::context::Context;
use crate::manifest::Document;
use crate::subject::parse_name;
use rollweir_access::lease_namespace;
use rollweir_api::admin::LEASE_NAME;

pub struct SecretSource<'a> {
    pub documents: &'a [Document],
    pub context: &'a Context,
    pub controller_namespace: Option<&'a str>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Secret {
    data: BTreeMap<String, ByteString>,
    string_data: BTreeMap<String, String>,
}

impl SecretSource<'_> {
    pub async fn arguments(&self, probe: &Probe) -> Result<Secrets> {
        let mut secrets = Secrets::default();
        for reference in &probe.secrets {
            let mut data = self.data(&SecretName { name: reference.name.clone(), is_beside_run: true }).await?;
            let lacking = || format!("key '{}' does not exist in secret '{}'", reference.key, reference.name);
            secrets.insert(reference.clone(), data.remove(&reference.key).with_context(lacking)?);
        }
        Ok(secrets)
    }

    pub async fn data(&self, secret: &SecretName) -> Result<BTreeMap<String, String>> {
        let name = &secret.name;
        let object = match self.documents.iter().find(|it| it.object["kind"] == "Secret" && it.name() == name) {
            Some(document) => document.object.clone(),
            None => self.read(secret).await.with_context(|| format!("secret '{name}' is in none of the files"))?,
        };
        // The parser's own words could quote a value.
        let unreadable = |_| anyhow!("secret '{name}' needs base64 in data, and quoted text in stringData");
        let Secret { data, string_data } = serde_json::from_value(object).map_err(unreadable)?;
        let decoded = data.into_iter().map(|(key, value)| (key, String::from_utf8_lossy(&value.0).into_owned()));
        Ok(decoded.chain(string_data).collect())
    }

    async fn read(&self, SecretName { name, is_beside_run }: &SecretName) -> Result<Value> {
        parse_name(name)?;
        let cluster = self.context.connect().await?;
        let cluster = match self.controller_namespace {
            _ if *is_beside_run => cluster,
            Some(namespace) => cluster.within(Some(namespace)),
            None => cluster
                .within(Some(&lease_namespace(&cluster, LEASE_NAME).await.context("pass --controller-namespace")?)),
        };
        cluster
            .find("Secret", name)
            .await?
            .with_context(|| format!("the namespace {} lacks it too", cluster.namespace()))
    }
}
