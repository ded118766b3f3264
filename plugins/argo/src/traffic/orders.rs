//! Turns a wanted state into the fewest of Argo's calls that bring it about. Argo itself makes them all at every pass.

use std::collections::BTreeMap;

use rollweir_plugin_sdk::v1::string_match::Kind;
use rollweir_plugin_sdk::v1::{Backend, HeaderRule, MirrorRule, StringMatch, Traffic};
use serde_json::{Value, json};

/// What a plugin is known to have been told of one Rollout. Each part is None while that is in doubt.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Told {
    pub config: String,
    pub hashes: Option<[String; 2]>,
    pub weight: Option<Weight>,
    pub rules: Option<BTreeMap<String, Rule>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Weight {
    pub canary: u32,
    total: u32,
    services: [String; 2],
    pub additional: Value,
    /// At weight zero, which revision has been completed and whether it is aborted. Some plugins go by that.
    ending: Option<(Value, bool)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    pub is_mirror: bool,
    /// Argo's `setHeaderRoute` or `setMirrorRoute`.
    pub step: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Order {
    RemoveManagedRoutes,
    UpdateHash,
    SetWeight,
    /// A rule that has only its name is removed.
    SetRule(Rule),
}

impl Told {
    pub fn wanted(config: &str, traffic: &Traffic, rollout: &Value) -> Self {
        let [canary, stable] = [&traffic.canary, &traffic.stable].map(|backend| backend.clone().unwrap_or_default());
        let ending = (rollout["status"]["stableRS"].clone(), rollout["status"]["abort"] == true);
        let weight = Weight {
            canary: canary.weight,
            total: traffic.total_weight,
            services: [canary.service, stable.service],
            additional: traffic.additional.iter().map(destination).collect(),
            ending: Some(ending).filter(|_| canary.weight == 0),
        };
        let rules = traffic.header_rules.iter().map(header_rule).chain(traffic.mirror_rules.iter().map(mirror_rule));
        Self {
            config: config.to_owned(),
            hashes: Some([canary.pod_template_hash, stable.pod_template_hash]),
            weight: Some(weight),
            rules: Some(rules.collect()),
        }
    }

    /// Rules go first and come last, so that none leads to a canary which the other calls are still to put in place.
    pub fn orders(&self, wanted: &Self, has_managed_routes: bool) -> Vec<Order> {
        let (unknown, none) = (Self::default(), BTreeMap::new());
        let told = if self.config == wanted.config { self } else { &unknown };
        let (had, rules) = (told.rules.as_ref(), wanted.rules.as_ref().unwrap_or(&none));
        let is_gone = |name: &String, old: &Rule| rules.get(name).is_none_or(|new| new.is_mirror != old.is_mirror);
        let mut orders = Vec::new();
        if had.map_or(has_managed_routes, |had| rules.is_empty() && !had.is_empty()) {
            orders.push(Order::RemoveManagedRoutes);
        } else {
            let gone = had.into_iter().flatten().filter(|(name, old)| is_gone(name, old));
            orders.extend(gone.map(|(name, old)| Order::SetRule(Rule { step: json!({"name": name}), ..*old })));
        }
        if told.weight != wanted.weight {
            orders.extend([Order::UpdateHash, Order::SetWeight]);
        } else if told.hashes != wanted.hashes {
            orders.push(Order::UpdateHash);
        }
        let new = rules.iter().filter(|(name, rule)| had.and_then(|had| had.get(*name)) != Some(rule));
        orders.extend(new.map(|(_, rule)| Order::SetRule(rule.clone())));
        orders
    }
}

fn destination(backend: &Backend) -> Value {
    json!({"weight": backend.weight, "serviceName": backend.service, "podTemplateHash": backend.pod_template_hash})
}

fn header_rule(rule: &HeaderRule) -> (String, Rule) {
    let matches = rule.matches.iter().map(|it| json!({"headerName": it.name, "headerValue": string_match(&it.value)}));
    (rule.name.clone(), Rule { is_mirror: false, step: json!({"name": rule.name, "match": Value::from_iter(matches)}) })
}

fn mirror_rule(rule: &MirrorRule) -> (String, Rule) {
    let matches = rule.matches.iter().map(|it| {
        let headers = Value::from_iter(it.headers.iter().map(|header| (&header.name, string_match(&header.value))));
        json!({"method": string_match(&it.method), "path": string_match(&it.path), "headers": headers})
    });
    // In gob a zero arrives as nothing, which a plugin reads as 100. To mirror none is to have no rule.
    let matches = Value::from_iter(matches.filter(|_| rule.percentage > 0));
    let step = json!({"name": rule.name, "match": matches, "percentage": rule.percentage});
    (rule.name.clone(), Rule { is_mirror: true, step })
}

fn string_match(wanted: &Option<StringMatch>) -> Value {
    match wanted.as_ref().and_then(|it| it.kind.as_ref()) {
        Some(Kind::Exact(text)) => json!({"exact": text}),
        Some(Kind::Prefix(text)) => json!({"prefix": text}),
        Some(Kind::Regex(text)) => json!({"regex": text}),
        None => Value::Null,
    }
}

#[cfg(test)]
mod tests {
    use super::Order::*;
    use super::*;

    fn state(weight: u32, canary_hash: &str, stable: &str, rules: &[&str]) -> Told {
        let traffic = Traffic {
            canary: Some(Backend { weight, pod_template_hash: canary_hash.into(), ..Backend::default() }),
            header_rules: rules.iter().map(|name| HeaderRule { name: (*name).into(), matches: vec![] }).collect(),
            ..Traffic::default()
        };
        Told::wanted("{}", &traffic, &json!({"status": {"stableRS": stable}}))
    }

    #[test]
    fn only_what_has_changed_is_said() {
        let rest = state(0, "a", "a", &[]);
        assert_eq!(Told::default().orders(&rest, true), [RemoveManagedRoutes, UpdateHash, SetWeight]);
        assert_eq!(rest.orders(&rest, true), []);
        assert_eq!(rest.orders(&state(0, "b", "a", &[]), true), [UpdateHash]);
        assert_eq!(state(100, "b", "a", &[]).orders(&state(100, "b", "b", &[]), true), []);
        assert_eq!(state(0, "b", "a", &[]).orders(&state(0, "b", "b", &[]), true), [UpdateHash, SetWeight]);
        assert_eq!(Told { config: "[]".into(), ..rest.clone() }.orders(&rest, false), [UpdateHash, SetWeight]);
    }

    #[test]
    fn one_rule_goes_without_disturbing_the_others() {
        let both = state(20, "b", "a", &["x", "y"]);
        let removal = SetRule(Rule { is_mirror: false, step: json!({"name": "x"}) });
        assert_eq!(both.orders(&state(20, "b", "a", &["y"]), true), [removal]);
        assert_eq!(both.orders(&state(0, "b", "a", &[]), true), [RemoveManagedRoutes, UpdateHash, SetWeight]);
    }
}
