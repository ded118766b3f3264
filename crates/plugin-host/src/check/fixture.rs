//! The file in which an author tells the check what a Rollout that uses the plugin looks like.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use rollweir_protocol::v1::Service;
use serde::Deserialize;
use serde_json::Value;

const MAX_BYTES: u64 = 1 << 20;

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Fixture {
    /// One of these three has the name under which the plugin is configured, or one of several routers that it serves.
    #[serde(default)]
    router: String,
    #[serde(default)]
    metric: String,
    #[serde(default)]
    step: String,
    /// What a Rollout or a metric gives the plugin.
    pub config: Value,
    #[serde(default)]
    pub stable_service: String,
    #[serde(default)]
    pub canary_service: String,
    /// Created before the plugin starts.
    #[serde(default)]
    pub objects: Vec<Value>,
}

impl Fixture {
    fn names(&self) -> impl Iterator<Item = (Service, &str)> {
        let all = [(Service::Traffic, &*self.router), (Service::Metric, &self.metric), (Service::Step, &self.step)];
        all.into_iter().filter(|(_, name)| !name.is_empty())
    }

    pub fn service(&self) -> Service {
        self.names().next().map_or(Service::Traffic, |(service, _)| service)
    }

    pub fn name(&self) -> &str {
        self.names().next().map_or("", |(_, name)| name)
    }

    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let mut text = String::new();
            File::open(path)?.take(MAX_BYTES + 1).read_to_string(&mut text)?;
            ensure!(text.len() as u64 <= MAX_BYTES, "it is larger than the limit of 1 MiB");
            Self::parse(&text)
        };
        read().with_context(|| format!("cannot use the fixture {} (--fixture)", path.display()))
    }

    fn parse(text: &str) -> Result<Self> {
        let mut documents: Vec<Value> = serde_saphyr::from_multiple(text.trim_start_matches('\u{feff}'))?;
        documents.retain(|document| !document.is_null());
        let [document] = documents.as_slice() else { bail!("it must hold one document; list manifests under objects") };
        let fixture: Self = serde_path_to_error::deserialize(document)?;
        ensure!(fixture.names().count() == 1, "it must name one of router, metric and step");
        for (index, object) in fixture.objects.iter().enumerate() {
            let named = [&object["apiVersion"], &object["kind"], &object["metadata"]["name"]];
            ensure!(
                named.into_iter().all(Value::is_string),
                "objects[{index}] needs apiVersion, kind and metadata.name"
            );
        }
        Ok(fixture)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_as_people_save_it_reads_like_a_clean_one() {
        let saved = Fixture::parse("\u{feff}---\r\n# mine\r\nrouter: x\r\nconfig: {a: 1}\r\n---\r\n").unwrap();
        assert_eq!(saved, Fixture::parse(r#"{"router": "x", "config": {"a": 1}}"#).unwrap());
    }

    #[test]
    fn a_mistake_is_named() {
        for (text, part) in [
            ("{router: x, step: x, config: {}}", "one of router, metric and step"),
            ("router: x", "missing field `config`"),
            ("{router: x, config: {}, object: []}", "unknown field `object`"),
            ("{router: x, config: {}, objects: [{kind: Service}]}", "objects[0] needs"),
            ("router: x\n---\nkind: Service", "one document"),
        ] {
            let message = Fixture::parse(text).unwrap_err().to_string();
            assert!(message.contains(part), "{message}");
        }
    }
}
