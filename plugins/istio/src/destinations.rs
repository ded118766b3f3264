//! The weighted destinations of one route: which are the Rollout's, and their weights.

use std::collections::BTreeSet;

use rollweir_plugin_sdk::routes::{Split, Wanted, json};
use rollweir_plugin_sdk::v1::Backend;
use serde_json::{Value, json};

use crate::config::Subsets;
use crate::experiments;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Stable,
    Canary,
    Experiment,
    Retired,
    /// The user's own, additional subsets included. It keeps its weight, at stable's expense.
    Foreign,
}

/// How one VirtualService refers to the Rollout's pods.
pub struct Splitter<'a> {
    pub wanted: &'a Wanted,
    pub subsets: Option<&'a Subsets>,
    /// The VirtualService's, against which Istio resolves a short host.
    pub namespace: &'a str,
    /// The additional destinations on record.
    pub recorded: &'a BTreeSet<String>,
}

impl Splitter<'_> {
    /// What the route lacks to carry the split.
    pub fn lack(&self, route: &Value) -> Option<String> {
        let roles = self.roles(route);
        let (what, stable, canary) = match self.subsets {
            Some(subsets) => ("subset", &subsets.stable, &subsets.canary),
            None => ("Service", &self.wanted.stable.service, &self.wanted.canary.service),
        };
        let sides = [(Role::Stable, "stable", stable), (Role::Canary, "canary", canary)];
        sides.into_iter().find_map(|(role, side, name)| {
            let mut with_role = of(route).iter().zip(&roles).filter(|(_, other)| **other == role);
            let is_present = with_role.any(|(entry, _)| self.subsets.is_none() || subset(entry) == name);
            (!is_present).then(|| format!("the {side} {what} {name}"))
        })
    }

    /// Sets the weights and returns the earlier ones, stable's with what foreign destinations take from it.
    pub fn set_weights(&self, route: &mut Value, with_port: bool) -> Split<u32> {
        let roles = self.roles(route);
        let weights_of = |role| {
            of(route).iter().zip(&roles).filter(move |(_, other)| **other == role).map(|(entry, _)| weight(entry))
        };
        let foreign = weights_of(Role::Foreign).fold(0, u32::saturating_add);
        let stable = weights_of(Role::Stable)
            .max()
            .filter(|weight| *weight > 0)
            .map_or(0, |weight| weight.saturating_add(foreign));
        let before = Split { stable, canary: weights_of(Role::Canary).max().unwrap_or_default() };

        let mut entries = Vec::new();
        for (entry, role) in of(route).iter().zip(roles) {
            let wanted = match role {
                Role::Stable => self.wanted.stable.weight.saturating_sub(foreign),
                Role::Canary => self.wanted.canary.weight,
                Role::Experiment => self.wanted.additional_backend(service(entry)).map_or(0, |backend| backend.weight),
                Role::Foreign => weight(entry),
                Role::Retired => continue,
            };
            entries.push(with_weight(entry.clone(), wanted));
        }
        let is_new =
            |backend: &&Backend| backend.weight > 0 && entries.iter().all(|entry| service(entry) != backend.service);
        let mut new = Vec::from_iter(self.wanted.additional.iter().filter(is_new));
        new.sort_by_key(|backend| &backend.service);
        let suffix = self.host_suffix(route);
        for backend in new {
            let mut destination = json!({"host": format!("{}{suffix}", backend.service)});
            if with_port && backend.port > 0 {
                destination["port"] = json!({"number": backend.port});
            }
            entries.push(json!({"destination": destination, "weight": backend.weight}));
        }
        route["route"] = Value::Array(entries);
        before
    }

    /// The route's stable and canary destinations, each as its host or `host/subset`.
    pub fn steered(&self, route: &Value) -> impl Iterator<Item = String> {
        self.pair(route).map(|entry| match subset(entry) {
            "" => host(entry).to_owned(),
            subset => format!("{}/{subset}", host(entry)),
        })
    }

    fn pair<'r>(&self, route: &'r Value) -> impl Iterator<Item = &'r Value> + use<'r> {
        let with_roles = of(route).iter().zip(self.roles(route));
        with_roles.filter(|(_, role)| matches!(role, Role::Stable | Role::Canary)).map(|(entry, _)| entry)
    }

    /// The experiments' Services that the route has.
    pub fn additional_in(&self, route: &Value) -> impl Iterator<Item = String> {
        let backends = of(route).iter().filter_map(|entry| self.wanted.additional_backend(service(entry)));
        backends.map(|backend| backend.service.clone())
    }

    /// Where a header or mirror route that is derived from this route sends its requests.
    pub fn canary_destination(&self, route: &Value) -> Value {
        let mut with_roles = of(route).iter().zip(self.roles(route));
        let is_canary = |(entry, role): &(&Value, Role)| {
            *role == Role::Canary && self.subsets.is_none_or(|names| subset(entry) == names.canary)
        };
        let canary = with_roles.find(is_canary).map_or(&Value::Null, |(entry, _)| &entry["destination"]);
        let mut destination = match self.subsets {
            Some(subsets) => json!({"host": canary["host"], "subset": subsets.canary}),
            None if self.is_beside_rollout() => json!({"host": self.wanted.canary.service}),
            None => json!({"host": canary["host"]}),
        };
        if let Some(port) = canary.get("port").or_else(|| route["route"][0]["destination"].get("port")) {
            destination["port"] = port.clone();
        }
        destination
    }

    /// A host matches up to its first dot. Where some matches are in the Rollout's namespace, only those count.
    fn roles(&self, route: &Value) -> Vec<Role> {
        let entries = of(route);
        let by_name = Vec::from_iter(entries.iter().map(|entry| self.role_by_name(entry)));
        let is_local =
            |entry: &Value| host(entry).split('.').nth(1).unwrap_or(self.namespace) == self.wanted.rollout.namespace;
        let has_local =
            |role: Role| entries.iter().zip(&by_name).any(|(entry, other)| *other == role && is_local(entry));
        let (has_local_stable, has_local_canary) = (has_local(Role::Stable), has_local(Role::Canary));
        let role = |(entry, role): (&Value, &Role)| match role {
            Role::Stable if has_local_stable && !is_local(entry) => Role::Foreign,
            Role::Canary if has_local_canary && !is_local(entry) => Role::Foreign,
            _ => *role,
        };
        entries.iter().zip(&by_name).map(role).collect()
    }

    fn role_by_name(&self, entry: &Value) -> Role {
        match (self.subsets, subset(entry), service(entry)) {
            (Some(names), subset, _) if subset == names.canary => Role::Canary,
            (Some(names), subset, _) if subset == names.stable => Role::Stable,
            (Some(names), subset, _) if names.additional.contains(subset) => Role::Foreign,
            (_, _, "") => Role::Foreign,
            (_, _, service) if service == self.wanted.canary.service => Role::Canary,
            (_, _, service) if service == self.wanted.stable.service => Role::Stable,
            (_, _, service) if self.wanted.additional_backend(service).is_some() => Role::Experiment,
            (_, _, service) if experiments::is_retired(service, self.recorded, self.wanted) => Role::Retired,
            _ => Role::Foreign,
        }
    }

    /// What follows a Service's name in its host. Istio completes only a host without dots, and the cluster's domain
    /// is configurable, so it is copied from the stable or canary host.
    fn host_suffix(&self, route: &Value) -> String {
        if self.is_beside_rollout() {
            return String::new();
        }
        let namespace = format!(".{}.", self.wanted.rollout.namespace);
        let mut suffixes = self.pair(route).map(|entry| &host(entry)[service(entry).len()..]);
        let copied = suffixes.find(|suffix| suffix.starts_with(&namespace));
        copied.map_or_else(|| format!("{namespace}svc.cluster.local"), str::to_owned)
    }

    fn is_beside_rollout(&self) -> bool {
        self.namespace == self.wanted.rollout.namespace
    }
}

pub fn of(route: &Value) -> &[Value] {
    json::items(&route["route"])
}

pub fn weight(entry: &Value) -> u32 {
    json::whole_number(&entry["weight"]).unwrap_or_default()
}

fn with_weight(mut entry: Value, wanted: u32) -> Value {
    if weight(&entry) != wanted {
        entry["weight"] = json!(wanted);
    }
    entry
}

fn host(entry: &Value) -> &str {
    json::text(&entry["destination"]["host"])
}

pub fn service(entry: &Value) -> &str {
    short_host(host(entry))
}

pub fn short_host(host: &str) -> &str {
    host.split_once('.').map_or(host, |(service, _)| service)
}

pub fn subset(entry: &Value) -> &str {
    json::text(&entry["destination"]["subset"])
}
