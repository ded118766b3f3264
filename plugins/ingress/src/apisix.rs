//! APISIX: the weights in an ApisixRoute's rules, and a copy of the route for each header route.

use std::collections::BTreeSet;
use std::sync::Arc;

use rollweir_plugin_sdk::routes::{
    Draft, Key, Kind, MARKS_ANNOTATION, Ownership, Problem, RouteEditor, Seen, Target, Wanted, json, parse_config,
};
use rollweir_plugin_sdk::v1::string_match::Kind as Match;
use rollweir_plugin_sdk::v1::{Capability, HeaderMatch, HeaderRule};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::common;

pub const APISIX_ROUTE: Kind =
    Kind { name: "ApisixRoute", plural: "apisixroutes", group: "apisix.apache.org", versions: &["v2"] };
const DEFAULT_WEIGHT: u32 = 100;
/// They describe the route itself, and would be untrue of a copy.
const UNCOPIED: [&str; 2] = [MARKS_ANNOTATION, "kubectl.kubernetes.io/last-applied-configuration"];

pub struct Apisix;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    route: Route,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Route {
    name: String,
    rules: Vec<String>,
}

pub enum Settings {
    Weighted(Arc<Route>),
    /// It has the name of an entry in `managedRoutes`.
    HeaderCopy(Arc<Route>),
}

impl RouteEditor for Apisix {
    const NAME: &'static str = common::NAME;
    const VERSION: &'static str = common::VERSION;
    const FIELD_MANAGER: &'static str = common::FIELD_MANAGER;
    const CAPABILITIES: &'static [Capability] = &[Capability::HeaderRules];
    const KINDS: &'static [&'static Kind] = &[&APISIX_ROUTE];
    const CREATES_OBJECTS: bool = true;

    type Settings = Settings;

    fn targets(config_json: &str, wanted: &Wanted) -> Result<Vec<Target<Settings>>, Problem> {
        let Config { mut route } = parse_config(config_json)?;
        common::check_name("route.name", &route.name)?;
        if route.rules.is_empty() {
            route.rules.push(route.name.clone());
        }
        let is_usable = |name: &str| name != route.name && common::check_name("", name).is_ok();
        if let Some(HeaderRule { name, .. }) = wanted.header_rules.iter().find(|rule| !is_usable(&rule.name)) {
            return Err(Problem::invalid(
                "",
                format!("setHeaderRoute {name:?}: no new ApisixRoute can have this name"),
            ));
        }
        let copies = Vec::from_iter(wanted.managed_routes.iter().filter(|name| is_usable(name)));
        let route = Arc::new(route);
        let copies = copies.into_iter().map(|name| (name, Settings::HeaderCopy(route.clone())));
        let all = [(&route.name, Settings::Weighted(route.clone()))].into_iter().chain(copies);
        Ok(all.map(|(name, settings)| common::target(&APISIX_ROUTE, name, wanted, settings)).collect())
    }

    fn ownership(settings: &Settings) -> Option<Ownership> {
        let Settings::HeaderCopy(route) = settings else { return None };
        Some(Ownership { source: Some(route.name.clone()), adopts: false })
    }

    fn stakes(_: &Draft, settings: &Settings, wanted: &Wanted) -> BTreeSet<String> {
        let (Settings::Weighted(route) | Settings::HeaderCopy(route)) = settings;
        let of_rule =
            |rule| [&wanted.stable, &wanted.canary].map(|it| format!("the backend {} in the rule {rule}", it.service));
        route.rules.iter().flat_map(of_rule).collect()
    }

    fn edit(draft: &mut Draft, settings: &Settings, wanted: &Wanted) -> Result<Seen, Problem> {
        match settings {
            Settings::Weighted(route) => set_weights(draft, route, wanted),
            Settings::HeaderCopy(route) => keep_copy(draft, route, wanted),
        }
    }

    fn release(_: &mut Draft) {}
}

/// A rule that is at fault does not keep an abort from the others.
fn set_weights(draft: &mut Draft, route: &Route, wanted: &Wanted) -> Result<Seen, Problem> {
    let mut seen = Seen::default();
    for name in &route.rules {
        match weighted_rule(&mut draft.object.spec, &draft.key, name, wanted) {
            Ok((_, (stable, canary))) => seen.add_weights(stable, canary),
            Err(problem) => draft.shortfall = Some(problem),
        }
    }
    Ok(seen)
}

/// Gives a rule its weights. Returns it, with what stable and canary had.
fn weighted_rule<'a>(
    spec: &'a mut Value,
    key: &Key,
    name: &str,
    wanted: &Wanted,
) -> Result<(&'a mut Value, (u32, u32)), Problem> {
    let rule = json::items_mut(spec, "http").iter_mut().find(|rule| rule["name"] == name);
    let rule = rule.ok_or_else(|| Problem::Blocked(format!("{key} has no rule {name}")))?;
    let before = common::set_weights(json::items_mut(rule, "backends"), "serviceName", DEFAULT_WEIGHT, wanted)
        .map_err(|absent| Problem::Blocked(format!("the rule {name} of {key} has no backend {absent}")))?;
    Ok((rule, before))
}

fn keep_copy(draft: &mut Draft, route: &Route, wanted: &Wanted) -> Result<Seen, Problem> {
    let seen =
        Seen { rules: draft.exists.then(|| draft.key.name.to_string()).into_iter().collect(), ..Seen::default() };
    let Some(header_rule) = wanted.header_rules.iter().find(|rule| *rule.name == *draft.key.name) else {
        draft.exists = false;
        return Ok(seen);
    };
    let (key, source) = common::source(draft, &route.name);
    let mut copy = source.ok_or_else(|| Problem::Blocked(format!("{key} does not exist")))?.clone();
    for name in BTreeSet::from_iter(&route.rules) {
        let (rule, _) = weighted_rule(&mut copy.spec, &key, name, wanted)?;
        send_to_canary(rule, header_rule, wanted);
    }
    draft.object.spec = copy.spec;
    if !std::mem::replace(&mut draft.exists, true) {
        copy.metadata.annotations.retain(|key, _| !UNCOPIED.contains(&key.as_str()));
        draft.object.metadata.labels = copy.metadata.labels;
        draft.object.metadata.annotations = copy.metadata.annotations;
    }
    Ok(seen)
}

fn send_to_canary(rule: &mut Value, header_rule: &HeaderRule, wanted: &Wanted) {
    let mut backends = json::items(&rule["backends"]).to_vec();
    backends.retain(|backend| backend["serviceName"] != wanted.stable.service);
    if let Some(canary) = backends.iter_mut().find(|backend| backend["serviceName"] == wanted.canary.service) {
        canary["weight"] = json!(100);
    }
    rule["backends"] = Value::Array(backends);
    rule["priority"] = json!(rule["priority"].as_i64().unwrap_or(0).saturating_add(1));
    rule["match"]["exprs"] = header_rule.matches.iter().filter_map(expression).collect();
}

fn expression(header: &HeaderMatch) -> Option<Value> {
    let (op, value) = match header.value.as_ref()?.kind.as_ref()? {
        Match::Exact(text) => ("Equal", text.clone()),
        Match::Regex(regex) => ("RegexMatch", regex.clone()),
        Match::Prefix(text) => ("RegexMatch", format!("^{}.*", common::escaped(text))),
    };
    Some(json!({"subject": {"scope": "Header", "name": header.name}, "op": op, "value": value}))
}
