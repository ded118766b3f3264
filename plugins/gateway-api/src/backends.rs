//! The `backendRefs` of a rule: which are the Rollout's, and their weights.

use std::collections::BTreeSet;

use rollweir_plugin_sdk::routes::{Key, Problem, Seen, Wanted, json};
use rollweir_plugin_sdk::v1::Backend;
use serde_json::{Value, json};

use crate::limits::MAX_BACKENDS;
use crate::rules::Rules;
use crate::scale::Scale;

pub const DEFAULT_WEIGHT: u32 = 1;

/// The Rollout's two Services, as one route refers to them.
pub struct Services<'a> {
    stable: Reference<'a>,
    canary: Reference<'a>,
    wanted: &'a Wanted,
    scale: Scale,
}

/// Backends match by name. Where some of that name are in the Rollout's namespace, only those match.
struct Reference<'a> {
    name: &'a str,
    namespace: Option<&'a str>,
    route_namespace: Box<str>,
}

impl<'a> Reference<'a> {
    fn find(name: &'a str, rules: &Rules, route: &Key, wanted: &'a Wanted) -> Self {
        let exact = Self { name, namespace: Some(&wanted.rollout.namespace), route_namespace: route.namespace.clone() };
        if rules.users().any(|(_, rule)| exact.within(rule).is_some()) {
            exact
        } else {
            Self { namespace: None, ..exact }
        }
    }

    fn is(&self, backend: &Value) -> bool {
        let namespace = backend["namespace"].as_str().unwrap_or(&self.route_namespace);
        backend["name"] == self.name && self.namespace.is_none_or(|wanted| wanted == namespace)
    }

    fn within<'r>(&self, rule: &'r Value) -> Option<&'r Value> {
        of(rule).iter().find(|backend| self.is(backend))
    }
}

impl<'a> Services<'a> {
    /// Fails unless some rule of the user's holds both.
    pub fn find(rules: &Rules, route: &Key, wanted: &'a Wanted) -> Result<Self, Problem> {
        let find = |backend: &'a Backend| Reference::find(&backend.service, rules, route, wanted);
        let services =
            Self { stable: find(&wanted.stable), canary: find(&wanted.canary), wanted, scale: Scale::of(wanted) };
        for (role, service) in [("stable", &services.stable), ("canary", &services.canary)] {
            if rules.users().all(|(_, rule)| service.within(rule).is_none()) {
                return Err(Problem::Blocked(format!(
                    "{route} has no backendRef to the {role} Service {}",
                    service.name
                )));
            }
        }
        if services.splitting(rules).next().is_none() {
            let (stable, canary) = (services.stable.name, services.canary.name);
            return Err(Problem::Blocked(format!(
                "{route} has no rule with backendRefs to both {stable} and {canary}"
            )));
        }
        Ok(services)
    }

    /// The user's rules that hold both Services, each with its position and its canary backend.
    pub fn splitting<'r>(&self, rules: &'r Rules) -> impl Iterator<Item = (usize, &'r Value, &'r Value)> {
        let with_stable = rules.users().filter(|(_, rule)| self.stable.within(rule).is_some());
        with_stable.filter_map(|(position, rule)| Some((position, rule, self.canary.within(rule)?)))
    }

    pub fn read_weights(&self, rules: &Rules) -> Seen {
        let mut seen = Seen::default();
        for (_, rule, canary) in self.splitting(rules) {
            seen.add_weights(self.stable.within(rule).map_or(0, weight), weight(canary));
        }
        self.scale.up(&mut seen, self.wanted);
        seen
    }

    /// The backends whose weights the Rollout sets.
    pub fn stakes(&self, rules: &Rules) -> BTreeSet<String> {
        let backends = rules.users().flat_map(|(_, rule)| of(rule));
        let stake = |backend: &Value| {
            let namespace = backend["namespace"].as_str().unwrap_or(&self.stable.route_namespace);
            format!("the backend {namespace}/{}", json::text(&backend["name"]))
        };
        backends.filter(|backend| self.stable.is(backend) || self.canary.is(backend)).map(stake).collect()
    }

    /// Whether every rule that splits traffic can hold the additional backends.
    pub fn have_room(&self, rules: &Rules, retired: &BTreeSet<String>) -> bool {
        let added = self.wanted.additional.iter().filter(|backend| backend.weight > 0).count();
        let stays = |backend: &&Value| {
            let name = json::text(&backend["name"]);
            self.wanted.additional_backend(name).map_or(!retired.contains(name), |backend| backend.weight == 0)
        };
        added == 0
            || self.splitting(rules).all(|(_, rule, _)| of(rule).iter().filter(stays).count() + added <= MAX_BACKENDS)
    }

    /// Returns the additional backends that the route now has.
    pub fn set_weights(
        &self,
        rules: &mut Rules,
        mut retired: BTreeSet<String>,
        takes_additional: bool,
    ) -> BTreeSet<String> {
        let (additional, left_out) = match &self.wanted.additional[..] {
            all if takes_additional => (all, &[][..]),
            all => (&[][..], all),
        };
        let stable_weight =
            left_out.iter().fold(self.wanted.stable.weight, |sum, left| sum.saturating_add(left.weight));
        let is_wanted = |name: &str| additional.iter().any(|backend| backend.service == name);
        retired.retain(|name| !is_wanted(name) && name != self.stable.name && name != self.canary.name);
        let mut added = BTreeSet::new();
        for rule in rules.users_mut() {
            if self.stable.within(rule).is_some() && self.canary.within(rule).is_some() {
                remove(rule, &retired);
                added.extend(additional.iter().filter_map(|backend| self.set_additional(rule, backend)));
            }
            self.set_pair(rule, stable_weight);
        }
        added
    }

    fn set_pair(&self, rule: &mut Value, stable_weight: u32) {
        // A rule with one backend splits nothing, and answers 500 if that one's weight is zero.
        let is_alone = of(rule).len() == 1;
        if !is_alone && self.canary.within(rule).is_none() {
            // The user splits between the stable Service and others, and the canary has no part in that.
            return;
        }
        for backend in json::items_mut(rule, "backendRefs") {
            if self.stable.is(backend) {
                set_weight(backend, self.scale.down(stable_weight).max(u32::from(is_alone)));
            } else if self.canary.is(backend) && !is_alone {
                set_weight(backend, self.scale.down(self.wanted.canary.weight));
            }
        }
    }

    /// Returns the Service's name if the rule now has it.
    fn set_additional(&self, rule: &mut Value, wanted: &Backend) -> Option<String> {
        let backends = json::list_mut(rule, "backendRefs")?;
        match backends.iter_mut().find(|backend| backend["name"] == wanted.service) {
            Some(backend) => set_weight(backend, self.scale.down(wanted.weight)),
            None if wanted.weight == 0 => return None,
            None => backends.push(json!({
                "group": "",
                "kind": "Service",
                "name": wanted.service,
                "namespace": self.wanted.rollout.namespace,
                "port": wanted.port,
                "weight": self.scale.down(wanted.weight),
            })),
        }
        Some(wanted.service.clone())
    }
}

pub fn of(rule: &Value) -> &[Value] {
    json::items(&rule["backendRefs"])
}

pub fn weight(backend: &Value) -> u32 {
    json::whole_number(&backend["weight"]).unwrap_or(DEFAULT_WEIGHT)
}

fn set_weight(backend: &mut Value, wanted: u32) {
    if weight(backend) != wanted {
        backend["weight"] = json!(wanted);
    }
}

/// Takes additional backends out of a rule that splits traffic.
pub fn remove(rule: &mut Value, names: &BTreeSet<String>) {
    if let Some(backends) = json::list_mut(rule, "backendRefs").filter(|backends| backends.len() > 2) {
        backends.retain(|backend| !names.contains(json::text(&backend["name"])));
    }
}

/// What the backend points at, with the defaults that the API server would fill in.
pub fn object_reference(backend: &Value) -> Value {
    let mut reference = json!({"group": "", "kind": "Service"});
    for field in ["group", "kind", "name", "namespace", "port"] {
        if let Some(value) = backend.get(field) {
            reference[field] = value.clone();
        }
    }
    reference
}
