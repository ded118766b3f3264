//! The `plugins` list of the config file, and what makes it valid.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use rollweir_budget::{CONTROLLER, ConfigError, Mode, PluginBudget, Rate};
use rollweir_process::priority::Priority;
use serde::{Deserialize, Serialize};

use crate::ArgoEntry;

const CALL_TIMEOUT: Duration = Duration::from_secs(60);
/// The bridge takes a plugin for hung once a call has gone unanswered for longer.
const LONGEST_CALL_TIMEOUT: Duration = Duration::from_secs(300);

/// The longest path that a Unix socket can have on every system.
const LONGEST_SOCKET_PATH: usize = 103;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct PluginConfig {
    /// Unless `routers` is given, the name by which Rollouts and metrics use it, such as `istio`.
    pub name: String,
    /// The routers of a plugin that serves several. A plugin that has one of these as its name comes first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub routers: Vec<String>,
    /// Whether it is left alone until a Rollout needs it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub on_demand: bool,
    /// The program to spawn, and its arguments. It is looked for beside the controller, then on `PATH`.
    pub command: Option<Vec<String>>,
    /// Where a sidecar listens.
    pub socket: Option<PathBuf>,
    pub budget: PluginBudget,
    pub process: ProcessConfig,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub protocol: Option<Protocol>,
    /// For a metered plugin's metric and step calls.
    #[serde(skip_serializing_if = "Option::is_none", with = "optional_duration")]
    pub call_timeout: Option<Duration>,
    /// How often one of Argo's traffic plugins is told again what it has been told.
    #[serde(skip_serializing_if = "Option::is_none", with = "optional_duration")]
    pub repair_every: Option<Duration>,
    /// Where the program comes from, for one of Argo's that has no `command`.
    #[serde(skip)]
    pub listed: Option<ArgoEntry>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    Rollweir,
    Argo,
}

mod optional_duration {
    use serde::{Deserializer, Serializer};

    use super::Duration;

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
        rollweir_duration::text::deserialize(deserializer).map(Some)
    }

    pub fn serialize<S: Serializer>(duration: &Option<Duration>, serializer: S) -> Result<S::Ok, S::Error> {
        rollweir_duration::text::serialize(&duration.unwrap_or_default(), serializer)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProcessConfig {
    pub priority: Priority,
}

impl PluginConfig {
    /// The plugins that run when the config names none.
    pub fn bundled() -> Vec<Self> {
        let spawned = |name: &str, program: &str| Self {
            name: name.into(),
            command: Some(vec![program.into()]),
            ..Self::default()
        };
        let routers = ["nginx", "alb", "traefik", "apisix", "ambassador", "smi"].map(String::from).into();
        vec![
            spawned("argoproj-labs/gatewayAPI", "rollweir-plugin-gateway-api"),
            spawned("istio", "rollweir-plugin-istio"),
            Self { routers, on_demand: true, ..spawned("ingress", "rollweir-plugin-ingress") },
        ]
    }

    pub fn served(&self) -> &[String] {
        if self.routers.is_empty() { std::slice::from_ref(&self.name) } else { &self.routers }
    }

    /// Whether both mean the same process, for the same routers.
    pub(crate) fn launches_like(&self, other: &Self) -> bool {
        let launch = |it: &Self| (it.protocol, it.is_metered(), it.repair_every);
        (&self.command, &self.socket, &self.routers, &self.listed)
            == (&other.command, &other.socket, &other.routers, &other.listed)
            && launch(self) == launch(other)
    }

    pub(crate) fn is_argo(&self) -> bool {
        self.protocol == Some(Protocol::Argo)
    }

    pub(crate) fn is_metered(&self) -> bool {
        self.is_argo() || self.budget.mode == Some(Mode::Metered)
    }

    /// None unless it is metered: only a proxy can stop the writes of a call that outlasts the Lease.
    pub(crate) fn long_call(&self) -> Option<Duration> {
        self.is_metered().then(|| self.call_timeout.unwrap_or(CALL_TIMEOUT))
    }

    pub(crate) fn limits(&self) -> PluginBudget {
        PluginBudget { mode: self.is_metered().then_some(Mode::Metered).or(self.budget.mode), ..self.budget }
    }

    /// The key at fault, the problem and the fix.
    fn metering_fault(&self) -> Option<(&'static str, &'static str, &'static str)> {
        let is_allowed = |timeout: Duration| !timeout.is_zero() && timeout <= LONGEST_CALL_TIMEOUT;
        Some(if self.is_argo() && self.budget.mode.is_some_and(|mode| mode != Mode::Metered) {
            ("budget.mode", "Argo's plugins are always metered", "remove it")
        } else if self.is_metered() && self.socket.is_some() {
            ("socket", "only a plugin that the controller spawns can be metered", "give a command in its place")
        } else if self.is_argo() && !self.routers.is_empty() {
            ("routers", "one of Argo's plugins serves its own name only", "remove it")
        } else if self.call_timeout.is_some() && !self.is_metered() {
            ("callTimeout", "only a metered plugin's calls can outlast the Lease", "set budget.mode to metered")
        } else if !self.call_timeout.is_none_or(is_allowed) {
            ("callTimeout", "it is out of range", "give a time above zero and up to 5m")
        } else if self.repair_every.is_some() && !self.is_argo() {
            ("repairEvery", "it is for Argo's plugins only", "remove it")
        } else if self.repair_every.is_some_and(|time| !time.is_zero() && time < Duration::from_secs(1)) {
            ("repairEvery", "it is below 1s", "give a time such as 15m, or 0 for never")
        } else {
            return None;
        })
    }

    fn check(&self, key: impl Fn(&str) -> String, earlier: &[Self]) -> Result<(), ConfigError> {
        let refuse = |field, problem: &str, fix| Err(ConfigError::new(key(field), problem, fix));
        if self.name.is_empty() {
            return refuse("name", "the plugin has no name", "name the router that it serves, such as istio");
        }
        if self.name.contains(|c: char| c.is_whitespace() || c.is_control()) {
            return refuse("name", &format!("{:?} holds a space or a control character", self.name), "remove it");
        }
        if self.name == CONTROLLER {
            return refuse("name", "that is the controller's own name in reports", "choose another");
        }
        if earlier.iter().any(|other| other.name == self.name) {
            return refuse("name", &format!("{} is a duplicate", self.name), "keep one entry for each plugin");
        }
        for (index, router) in self.routers.iter().enumerate() {
            if self.routers[..index]
                .iter()
                .chain(earlier.iter().flat_map(|other| &other.routers))
                .any(|it| it == router)
            {
                return refuse("routers", &format!("{router:?} is listed twice"), "have one plugin serve each router");
            }
        }
        if let Some((field, problem, fix)) = self.metering_fault() {
            return refuse(field, problem, fix);
        }
        match (&self.command, &self.socket) {
            (None, None) if self.is_argo() => Ok(()),
            (None, None) => refuse("command", "missing", "give a command to spawn the plugin, or a sidecar's socket"),
            (Some(_), Some(_)) => refuse("socket", "given together with command", "keep one of the two"),
            (Some(command), _) if command.first().is_none_or(String::is_empty) => {
                refuse("command", "it names no program", "list the program first, then its arguments")
            }
            (_, Some(socket)) if !(1..=LONGEST_SOCKET_PATH).contains(&socket.as_os_str().len()) => {
                refuse("socket", "no Unix socket can have this path", "give a path of 1 to 103 bytes")
            }
            (_, Some(_)) if earlier.iter().any(|other| other.socket == self.socket) => {
                refuse("socket", "another plugin has the same socket", "give each sidecar its own")
            }
            _ => Ok(()),
        }
    }
}

/// Checks the plugins, and the whole budget with them.
pub fn validate(total: Rate, plugins: &[PluginConfig]) -> Result<(), ConfigError> {
    for (index, plugin) in plugins.iter().enumerate() {
        plugin.check(|field| format!("plugins[{index}].{field}"), &plugins[..index])?;
    }
    rollweir_budget::validate(total, &budgets(plugins))
}

/// Each router's plugin, by name.
pub(crate) fn servers(plugins: &[PluginConfig]) -> HashMap<String, String> {
    let (alone, bundles): (Vec<_>, Vec<_>) = plugins.iter().partition(|plugin| plugin.routers.is_empty());
    let pairs =
        |plugin: &PluginConfig| Vec::from_iter(plugin.served().iter().map(|it| (it.clone(), plugin.name.clone())));
    // Of two entries with one key, the later stays.
    bundles.into_iter().chain(alone).flat_map(pairs).collect()
}

pub(crate) fn budgets(plugins: &[PluginConfig]) -> Vec<PluginBudget> {
    plugins.iter().map(PluginConfig::limits).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_names_the_key_at_fault() {
        let sidecar = PluginConfig { name: "a".into(), socket: Some("/run/a".into()), ..Default::default() };
        let second = |change: fn(&mut PluginConfig)| {
            let mut second = PluginConfig { name: "b".into(), socket: Some("/run/b".into()), ..Default::default() };
            change(&mut second);
            validate(Rate::default(), &[sidecar.clone(), second]).err().map(|error| error.key).unwrap_or_default()
        };
        assert_eq!(second(|_| ()), "");
        assert_eq!(second(|plugin| plugin.name = "a".into()), "plugins[1].name");
        assert_eq!(second(|plugin| plugin.name.push('\0')), "plugins[1].name");
        assert_eq!(second(|plugin| plugin.name.clear()), "plugins[1].name");
        assert_eq!(second(|plugin| plugin.socket = None), "plugins[1].command");
        assert_eq!(second(|plugin| plugin.socket = Some("/run/a".into())), "plugins[1].socket");
        assert_eq!(second(|plugin| plugin.command = Some(vec!["b".into()])), "plugins[1].socket");
        assert_eq!(second(|plugin| (plugin.command, plugin.socket) = (Some(vec![]), None)), "plugins[1].command");
        assert_eq!(second(|plugin| plugin.budget.min_qps = Some(40.0)), "plugins[1].budget.minQps");
        assert_eq!(second(|plugin| plugin.routers = vec!["c".into(), "c".into()]), "plugins[1].routers");
        assert_eq!(second(|plugin| plugin.budget.mode = Some(Mode::Metered)), "plugins[1].socket");
        assert_eq!(second(|plugin| plugin.call_timeout = Some(CALL_TIMEOUT)), "plugins[1].callTimeout");
        assert_eq!(second(|plugin| plugin.repair_every = Some(CALL_TIMEOUT)), "plugins[1].repairEvery");
        assert_eq!(second(|plugin| (plugin.protocol, plugin.socket) = (Some(Protocol::Argo), None)), "");
    }

    #[test]
    fn a_plugin_with_a_routers_name_comes_before_one_that_lists_it() {
        let mut plugins = PluginConfig::bundled();
        plugins.insert(0, PluginConfig { name: "nginx".into(), socket: Some("/run/a".into()), ..Default::default() });
        assert_eq!(validate(Rate::default(), &plugins), Ok(()));
        let servers = servers(&plugins);
        assert_eq!([&servers["nginx"], &servers["alb"], &servers["istio"]], ["nginx", "ingress", "istio"]);
        assert!(!servers.contains_key("ingress"));
    }
}
