//! The `plugins` list of the config file, and what makes it valid.

use std::collections::HashMap;
use std::path::PathBuf;

use rollweir_budget::{CONTROLLER, ConfigError, PluginBudget, Rate};
use rollweir_process::priority::Priority;
use serde::{Deserialize, Serialize};

/// The longest path that a Unix socket can have on every system.
const LONGEST_SOCKET_PATH: usize = 103;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct PluginConfig {
    /// Unless `routers` is given, the router that it serves: `istio`, or a key under `trafficRouting.plugins`.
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
        self.command == other.command && self.socket == other.socket && self.routers == other.routers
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
        match (&self.command, &self.socket) {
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
    plugins.iter().map(|plugin| plugin.budget).collect()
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
