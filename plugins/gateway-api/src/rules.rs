//! A route's rules by owner, and putting the managed ones in place among the rest.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::hash::Hasher;

use fnv::FnvHasher;
use rollweir_plugin_sdk::routes::{Draft, RuleNames, Wanted, json};
use serde_json::{Value, json};

use crate::backends;

/// A header or mirror rule that a Rollout wants.
pub struct Managed {
    pub name: String,
    /// Without its name.
    pub rule: Value,
    /// The position of a rule that it must precede to win a tie.
    pub precedes: Option<usize>,
}

impl Managed {
    /// Its entries in the mark. The fingerprint finds it where the CRD drops rule names, as the standard channel's did
    /// before Gateway API 1.4.
    pub fn records(&self) -> [String; 2] {
        [self.name.clone(), format!("{}#{}", self.name, fingerprint(&self.rule))]
    }
}

enum Owner {
    User,
    /// With the name that the rule has or was given.
    This(String),
    OtherRollout,
}

pub struct Rules(Vec<(Owner, Value)>);

impl Rules {
    /// Without `wanted`, only what the marks list counts as managed.
    pub fn read(draft: &Draft, wanted: Option<&Wanted>) -> Self {
        let rules = json::items(&draft.object.spec["rules"]);
        let owner = |rule: &Value| {
            if let Some(name) = recorded_name(rule, &draft.own.rules, rules) {
                Owner::This(name.into())
            } else if recorded_name(rule, &draft.others.rules, rules).is_some() {
                Owner::OtherRollout
            } else if wanted.is_some_and(|wanted| bears_managed_name(rule, wanted)) {
                Owner::This(json::text(&rule["name"]).into())
            } else {
                Owner::User
            }
        };
        Self(rules.iter().map(|rule| (owner(rule), rule.clone())).collect())
    }

    /// Each with its position.
    pub fn users(&self) -> impl Iterator<Item = (usize, &Value)> {
        let users = self.0.iter().enumerate().filter(|(_, (owner, _))| matches!(owner, Owner::User));
        users.map(|(position, (_, rule))| (position, rule))
    }

    pub fn users_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.0.iter_mut().filter(|(owner, _)| matches!(owner, Owner::User)).map(|(_, rule)| rule)
    }

    /// Those that stay whatever the Rollout wants.
    pub fn foreign(&self) -> impl Iterator<Item = &Value> {
        self.0.iter().filter(|(owner, _)| owner.own_name().is_none()).map(|(_, rule)| rule)
    }

    pub fn own_names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|(owner, _)| owner.own_name())
    }

    pub fn foreign_names(&self) -> impl Iterator<Item = String> {
        self.foreign().filter_map(|rule| rule["name"].as_str().map(str::to_owned))
    }

    /// Argo's plugin left its rules unnamed before v0.13. One that is the very rule wanted is taken over, not doubled.
    pub fn adopt_unnamed(&mut self, header_rules: &[Managed]) {
        let services = |rule: &Value| Vec::from_iter(backends::of(rule).iter().map(|backend| backend["name"].clone()));
        for wanted in header_rules {
            let is_twin = |(owner, rule): &(Owner, Value)| {
                matches!(owner, Owner::User)
                    && rule["name"].is_null()
                    && rule["matches"] == wanted.rule["matches"]
                    && services(rule) == services(&wanted.rule)
            };
            if self.position_of(&wanted.name).is_none()
                && let Some((owner, _)) = self.0.iter_mut().find(|slot| is_twin(slot))
            {
                *owner = Owner::This(wanted.name.clone());
            }
        }
    }

    /// The rules with the Rollout's own replaced by these. One that is there already keeps its place if it can.
    pub fn with_managed(self, managed: Vec<Managed>) -> Vec<Value> {
        let mut placed: Vec<(usize, Value)> = Vec::new();
        for Managed { name, mut rule, precedes } in managed {
            let limit = precedes.unwrap_or(self.0.len());
            let present = self.position_of(&name);
            if present.is_none_or(|position| !self.0[position].1["name"].is_null()) {
                rule["name"] = json!(name);
            }
            placed.push((present.map_or(limit, |position| position.min(limit)), rule));
        }
        let foreign = self.0.into_iter().enumerate().filter(|(_, (owner, _))| owner.own_name().is_none());
        placed.extend(foreign.map(|(position, (_, rule))| (position, rule)));
        // The sort is stable, so a managed rule comes before the foreign one whose position it names.
        placed.sort_by_key(|(position, _)| *position);
        placed.into_iter().map(|(_, rule)| rule).collect()
    }

    fn position_of(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|(owner, _)| owner.own_name() == Some(name))
    }
}

impl Owner {
    fn own_name(&self) -> Option<&str> {
        match self {
            Self::This(name) => Some(name),
            Self::User | Self::OtherRollout => None,
        }
    }
}

/// The name under which the records list the rule.
fn recorded_name<'a>(rule: &Value, records: &'a BTreeSet<String>, all_rules: &[Value]) -> Option<&'a str> {
    if let Some(name) = rule["name"].as_str() {
        return records.get(name).map(String::as_str);
    }
    let mut fingerprints = records.iter().filter_map(|record| record.split_once('#'));
    let own = LazyCell::new(|| fingerprint(rule));
    let lost_its_name = |name: &str| all_rules.iter().all(|other| other["name"] != name);
    fingerprints.find(|(name, recorded)| *recorded == *own && lost_its_name(name)).map(|(name, _)| name)
}

/// A `managedRoutes` name is a record in itself. A numbered one might be the user's, as `release-2024` might.
fn bears_managed_name(rule: &Value, wanted: &Wanted) -> bool {
    let name = json::text(&rule["name"]);
    let is_canary = |backend: &Value| backend["name"] == wanted.canary.service;
    let sends_to_canary = matches!(backends::of(rule), [only] if is_canary(only));
    let mirrors_to_canary =
        json::items(&rule["filters"]).iter().any(|filter| is_canary(&filter["requestMirror"]["backendRef"]));
    RuleNames::entry_of(&wanted.managed_routes, name)
        .is_some_and(|entry| entry == name || sends_to_canary || mirrors_to_canary)
}

/// Stored on routes: it must not change between releases.
fn fingerprint(rule: &Value) -> String {
    let mut hasher = FnvHasher::default();
    hasher.write(json!([rule["matches"], json::items(&rule["filters"]).len()]).to_string().as_bytes());
    format!("{:016x}", hasher.finish())
}
