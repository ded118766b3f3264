//! The HTTP routes that `setHeaderRoute` and `setMirrorRoute` put ahead of the user's.

use std::collections::BTreeSet;

use rollweir_plugin_sdk::routes::{Draft, RuleNames, Wanted, json};
use rollweir_plugin_sdk::v1::string_match::Kind as Text;
use rollweir_plugin_sdk::v1::{HeaderMatch, HeaderRule, MirrorRule, RequestMatch, StringMatch};
use serde_json::{Map, Value, json};

use crate::destinations::{self, Splitter};
use crate::selection::HTTP;

/// The managed routes that a VirtualService had.
#[derive(Default)]
pub struct Taken {
    pub routes: Vec<Value>,
    /// Where their successors go: the front, unless other Rollouts' routes were there first.
    pub position: usize,
}

/// Takes the Rollout's managed routes out of `spec`. A `managedRoutes` name is a record in itself.
pub fn take(spec: &mut Value, draft: &Draft, managed_routes: &[String]) -> Taken {
    let Some(routes) = json::list_mut(spec, HTTP) else { return Taken::default() };
    let is_others = |route: &Value| draft.others.rules.contains(name(route));
    let is_own = |route: &Value| {
        let is_listed = managed_routes.iter().any(|entry| entry == name(route));
        draft.own.rules.contains(name(route)) || (is_listed && !is_others(route))
    };
    let position = routes.iter().position(is_own).filter(|first| routes[..*first].iter().all(is_others));
    Taken { routes: routes.extract_if(.., |route| is_own(route)).collect(), position: position.unwrap_or_default() }
}

pub fn name(route: &Value) -> &str {
    json::text(&route["name"])
}

/// The wanted routes in `managedRoutes` order, derived from the first weighted route.
pub fn build(source: &Value, splitter: &Splitter, taken_names: BTreeSet<String>, previous: &[Value]) -> Vec<Value> {
    let Wanted { managed_routes, header_rules, mirror_rules, .. } = splitter.wanted;
    let canary = splitter.canary_destination(source);
    let mut names = RuleNames::new(managed_routes, taken_names);
    let mut done = BTreeSet::new();
    let mut routes = Vec::new();
    for entry in managed_routes.iter().filter(|entry| done.insert(*entry)) {
        let header = header_rules.iter().find(|rule| rule.name == *entry).map(|rule| header_route(rule, &canary));
        let mirror =
            mirror_rules.iter().find(|rule| rule.name == *entry).map(|rule| mirror_route(rule, source, &canary));
        for mut route in header.into_iter().chain(mirror) {
            route["name"] = json!(names.next(entry));
            let previous = previous.iter().find(|previous| name(previous) == name(&route));
            spell_zero_weights_as_before(&mut route, previous.unwrap_or(&Value::Null));
            routes.push(route);
        }
    }
    routes
}

/// A request fits if any one of the headers does.
fn header_route(rule: &HeaderRule, canary: &Value) -> Value {
    let matches = rule.matches.iter().map(|header| json!({"headers": headers(std::slice::from_ref(header))}));
    json!({"match": Vec::from_iter(matches), "route": [{"destination": canary, "weight": 100}]})
}

fn mirror_route(rule: &MirrorRule, source: &Value, canary: &Value) -> Value {
    json!({
        "match": Vec::from_iter(rule.matches.iter().map(request_match)),
        "route": source["route"],
        "mirror": canary,
        "mirrorPercentage": {"value": rule.percentage},
    })
}

/// Argo leaves a zero weight out when it makes a mirror route, and writes it out when a weight drops to zero.
fn spell_zero_weights_as_before(route: &mut Value, previous: &Value) {
    for (position, entry) in json::items_mut(route, "route").iter_mut().enumerate() {
        if destinations::weight(entry) == 0 && previous["route"][position]["weight"].is_null() {
            json::remove(entry, "weight");
        }
    }
}

fn request_match(wanted: &RequestMatch) -> Value {
    let headers = (!wanted.headers.is_empty()).then(|| headers(&wanted.headers));
    let parts =
        [("method", wanted.method.as_ref().map(text)), ("uri", wanted.path.as_ref().map(text)), ("headers", headers)];
    parts.into_iter().filter_map(|(key, part)| Some((key, part?))).collect()
}

fn headers(wanted: &[HeaderMatch]) -> Value {
    wanted.iter().map(|header| (&header.name, header.value.as_ref().map_or_else(|| json!({}), text))).collect()
}

fn text(wanted: &StringMatch) -> Value {
    match &wanted.kind {
        Some(Text::Exact(text)) => json!({"exact": text}),
        Some(Text::Prefix(text)) => json!({"prefix": text}),
        Some(Text::Regex(text)) => json!({"regex": text}),
        None => Value::Object(Map::new()),
    }
}

/// What a route has in common with the one that Argo would have made in its place.
pub fn essence(route: &Value) -> Value {
    let target = |destination: &Value| {
        json!([destinations::short_host(json::text(&destination["host"])), destination["subset"]])
    };
    let weighted =
        destinations::of(route).iter().map(|entry| json!([target(&entry["destination"]), destinations::weight(entry)]));
    let percentage = route["mirrorPercentage"]["value"].as_f64();
    json!([route["name"], route["match"], Vec::from_iter(weighted), target(&route["mirror"]), percentage])
}
