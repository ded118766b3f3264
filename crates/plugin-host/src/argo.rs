//! Argo's plugins: the entries of `argo-rollouts-config`, and what the bridge that runs one is told.

use std::collections::BTreeMap;
use std::time::Duration;

use rollweir_budget::CONTROLLER;
use rollweir_protocol::v1::Service;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{PluginConfig, Protocol};

pub(crate) const BRIDGE: &str = "rollweir-plugin-argo";
/// As often as Argo passes over a Rollout at rest.
const REPAIR_EVERY: Duration = Duration::from_secs(15 * 60);
const MAX_ENTRIES: usize = 64;

/// The ConfigMap's keys, each with the magic cookie of its plugins.
const LISTS: [(&str, &str); 3] =
    [("trafficRouterPlugins", "trafficrouter"), ("metricProviderPlugins", "metricprovider"), ("stepPlugins", "step")];

#[derive(Clone, Debug, Default)]
pub struct ArgoSettings {
    pub may_download: bool,
    /// In a dry run nothing is downloaded or run, since these plugins cannot rehearse.
    pub is_rehearsal: bool,
}

/// Its location and arguments can hold credentials, so only the name is ever shown.
#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ArgoEntry {
    name: String,
    location: String,
    sha256: Option<String>,
    args: Option<Vec<Value>>,
    headers_from: Option<Vec<Value>>,
    disabled: bool,
    #[serde(skip_deserializing)]
    kind: &'static str,
}

impl std::fmt::Debug for ArgoEntry {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.name)
    }
}

impl ArgoEntry {
    /// The entries of the ConfigMap's data, and what is wrong with those that are left out.
    pub fn read_all(data: &BTreeMap<String, String>) -> (Vec<Self>, Vec<String>) {
        let (mut entries, mut faults) = (Vec::<Self>::new(), Vec::new());
        for (key, text) in data {
            let Some((_, kind)) = LISTS.into_iter().find(|(list, _)| list == key) else {
                faults.push(format!("{key} is not one of Argo's keys"));
                continue;
            };
            // The parser's own message would quote the text.
            let Ok(list) = serde_saphyr::from_str::<Option<Vec<Value>>>(text.trim_start_matches('\u{feff}')) else {
                faults.push(format!("{key} is not a YAML list"));
                continue;
            };
            for (index, written) in list.into_iter().flatten().enumerate().take(MAX_ENTRIES + 1) {
                match Self::read(written, kind, &entries).and_then(|it| within_limit(index).map(|()| it)) {
                    Ok(entry) => entries.push(entry),
                    Err(fault) => faults.push(format!("{key}[{index}] is left out: {fault}")),
                }
            }
        }
        // In the order of `LISTS`, so that a router keeps its plain name.
        entries.sort_by_key(|entry| LISTS.iter().position(|(_, kind)| *kind == entry.kind));
        (entries, faults)
    }

    fn read(written: Value, kind: &'static str, earlier: &[Self]) -> Result<Self, String> {
        let entry: Self = serde_path_to_error::deserialize(written)
            .map_err(|error| format!("{} has the wrong type", error.path()))?;
        let is_odd = |character: char| character.is_whitespace() || character.is_control();
        if entry.name.is_empty() || entry.name == CONTROLLER || entry.name.contains(is_odd) {
            return Err("it needs a name such as example/plugin".to_owned());
        }
        if earlier.iter().any(|other| (other.kind, &other.name) == (kind, &entry.name)) {
            return Err(format!("{} is listed twice", entry.name));
        }
        Ok(Self { kind, disabled: entry.disabled && kind == "step", ..entry })
    }
}

fn within_limit(index: usize) -> Result<(), String> {
    if index < MAX_ENTRIES { Ok(()) } else { Err(format!("so are all after it, as a list may have {MAX_ENTRIES}")) }
}

/// What a metric or step plugin is called, if a plugin of another kind has its name.
pub(crate) fn qualified(service: Service, name: &str) -> String {
    format!("{}:{name}", if service == Service::Metric { LISTS[1].1 } else { LISTS[2].1 })
}

/// The configured plugins, and after them the listed ones whose names those leave free.
pub(crate) fn with_listed(configured: &[PluginConfig], listed: &[ArgoEntry], on_demand: bool) -> Vec<PluginConfig> {
    let mut all = configured.to_vec();
    for entry in listed {
        let is_named = |plugin: &PluginConfig| plugin.name == entry.name || plugin.served().contains(&entry.name);
        let name = match all.iter_mut().find(|plugin| is_named(plugin)) {
            None => entry.name.clone(),
            Some(other) if other.listed.is_some() => format!("{}:{}", entry.kind, entry.name),
            Some(own) if own.is_argo() && own.command.is_none() => {
                (own.listed, own.on_demand) = (Some(entry.clone()), own.on_demand || entry.disabled);
                continue;
            }
            Some(_) => continue,
        };
        let (protocol, on_demand) = (Some(Protocol::Argo), on_demand || entry.disabled);
        all.push(PluginConfig { name, protocol, on_demand, listed: Some(entry.clone()), ..PluginConfig::default() });
    }
    all
}

impl PluginConfig {
    pub(crate) fn is_disabled(&self) -> bool {
        self.listed.as_ref().is_some_and(|entry| entry.disabled)
    }

    /// The name that Rollouts and metrics use for one of Argo's.
    pub(crate) fn listed_name(&self) -> Option<&String> {
        self.listed.as_ref().map(|entry| &entry.name)
    }

    pub(crate) fn brief_for_bridge(&self, settings: &ArgoSettings, namespace: &str) -> String {
        let brief = json!({
            "command": self.command, "listed": self.listed, "namespace": namespace,
            "repairSeconds": self.repair_every.unwrap_or(REPAIR_EVERY).as_secs(),
            "mayDownload": settings.may_download, "isRehearsal": settings.is_rehearsal,
        });
        brief.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(lists: [&str; 3]) -> (Vec<ArgoEntry>, Vec<String>) {
        ArgoEntry::read_all(&LISTS.iter().zip(lists).map(|((key, _), text)| ((*key).into(), text.into())).collect())
    }

    #[test]
    fn the_config_wins_over_the_config_map_and_may_borrow_its_program() {
        let routers = "\u{feff}# ours\r\n- name: argoproj-labs/gatewayAPI\r\n- name: a/b\r\n- name: a/c\r\n";
        let (listed, faults) = read([routers, "", "[{name: a/b, disabled: true}]"]);
        let mut configured = PluginConfig::bundled();
        configured.push(PluginConfig { name: "a/c".into(), protocol: Some(Protocol::Argo), ..Default::default() });
        let all = with_listed(&configured, &listed, false);
        let from_list: Vec<_> =
            all.iter().filter(|it| it.listed.is_some()).map(|it| (&*it.name, it.is_disabled())).collect();
        assert_eq!((from_list, faults), (vec![("a/c", false), ("a/b", false), ("step:a/b", true)], vec![]));
        assert_eq!(qualified(Service::Step, "a/b"), "step:a/b");
    }

    #[test]
    fn a_bad_entry_is_left_out_alone_and_its_text_is_never_shown() {
        let (listed, faults) = read(["[{name: a/b, args: hunter2}, {name: a/c}, {name: a/c}]", "hunter2: [", ""]);
        assert_eq!(format!("{listed:?}"), "[a/c]");
        assert!(faults.len() == 3 && !faults.concat().contains("hunter2"), "{faults:?}");
    }

    #[test]
    fn any_text_gives_plugins_that_are_valid() {
        let words =
            ["- ", "name: ", "a/b", "controller", "\n", "  ", "args: ", "[", "]", "{", "}", "&x ", "*x", ", ", "1"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let lists =
                [(); 3].map(|()| String::from_iter((0..random.usize(..9)).filter_map(|_| random.choice(words))));
            let all = with_listed(&[], &read(lists.each_ref().map(String::as_str)).0, false);
            assert_eq!(crate::validate(Default::default(), &all), Ok(()), "{lists:?}");
        }
    }
}
