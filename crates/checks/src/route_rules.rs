//! What a route's rules show of a Rollout's next release.

use rollweir_api::Rollout;
use serde_json::Value;

use crate::rollout::has_weighted_experiment;
use crate::routes::{RouteReference, items, text};
use crate::{Cause, Concern};

/// Where Argo and Rollweir would write this route differently.
pub fn of_route(rollout: &Rollout, reference: &RouteReference, route: &Value) -> Vec<Concern> {
    let Some(pair) = Pair::of(rollout, route) else { return Vec::new() };
    let concern = |cause: &'static Cause, detail: String| {
        cause.at(&reference.field, format!("{} {}: {detail}", reference.kind.name, route["metadata"]["name"]))
    };
    let rules = rules(route);
    let splitting = rules.iter().filter(|rule| pair.names.iter().all(|name| pair.is_in(rule, name)));
    let mut concerns = Vec::new();
    if reference.kind.name == "VirtualService" {
        let foreign = splitting.flat_map(|rule| *rule).filter(|it| it["weight"].as_i64() > Some(0) && !pair.knows(it));
        let described = |it: &Value| format!("{} keeps its weight of {}", pair.name_of(it), it["weight"]);
        return foreign.map(|it| concern(Cause::DESTINATION_KEPT, described(it))).collect();
    }
    if reference.kind.group != "gateway.networking.k8s.io" {
        return concerns;
    }
    if splitting.count() > 1 && rollout.spec.steps().iter().any(has_weighted_experiment) {
        concerns.push(concern(
            Cause::EXPERIMENT_WEIGHTS,
            "experiments will join every rule that splits, not only the first".to_owned(),
        ));
    }
    let [stable, canary] = &pair.names;
    for (index, rule) in rules.iter().enumerate() {
        if rule.len() > 1 && pair.is_in(rule, stable) && !pair.is_in(rule, canary) {
            concerns.push(concern(
                Cause::RULE_LEFT_ALONE,
                format!("rules[{index}] will keep its weights during a release"),
            ));
        }
    }
    concerns
}

/// The stable and canary Services, or subsets, that a route lacks. A plugin holds a release for them.
pub fn missing_backends(rollout: &Rollout, route: &Value) -> Vec<String> {
    let Some(pair) = Pair::of(rollout, route) else { return Vec::new() };
    let is_present = |name: &String| {
        rules(route).iter().any(|rule| pair.is_in(rule, name))
            || items(&route["spec"]["subsets"]).iter().any(|it| it["name"] == **name)
    };
    pair.names.iter().filter(|name| !is_present(name)).cloned().collect()
}

/// The Services or subsets that a Rollout steers in this route, and that no other Rollout may.
pub fn steered_backends(rollout: &Rollout, route: &Value) -> Vec<String> {
    // Subsets belong to their DestinationRule. In a VirtualService, those of different hosts can have the same name.
    let pair = Pair::of(rollout, route).filter(|pair| pair.by_subset == (route["kind"] == "DestinationRule"));
    pair.into_iter().flat_map(|pair| pair.names).map(|name| format!("{}/{name}", rollout.metadata.namespace)).collect()
}

/// The backends of each rule.
fn rules(route: &Value) -> Vec<&[Value]> {
    let (spec, sections) =
        (&route["spec"], [("rules", "backendRefs"), ("http", "route"), ("tls", "route"), ("tcp", "route")]);
    match text(&route["kind"]) {
        Some("TraefikService") => vec![items(&spec["weighted"]["services"])],
        Some("ApisixRoute") => items(&spec["http"]).iter().map(|rule| items(&rule["backends"])).collect(),
        _ => sections
            .iter()
            .flat_map(|(section, list)| items(&spec[section]).iter().map(move |rule| items(&rule[list])))
            .collect(),
    }
}

/// What a Rollout's traffic is split between.
struct Pair {
    /// Stable's, then the canary's.
    names: [String; 2],
    by_subset: bool,
    /// Subsets that it declares, and its experiments' Services.
    others: Vec<String>,
}

impl Pair {
    fn of(Rollout { spec, status, .. }: &Rollout, route: &Value) -> Option<Self> {
        // The user's Ingress or Mapping names one Service, and the plugin adds the canary.
        let kind = text(&route["kind"]).unwrap_or_default();
        let canary = spec.canary().filter(|_| !matches!(kind, "Ingress" | "Mapping"))?;
        let istio = spec.traffic_routing()?.istio().filter(|_| matches!(kind, "VirtualService" | "DestinationRule"));
        let rule = istio.map(|istio| istio.to_value()["destinationRule"].take()).unwrap_or_default();
        let names = match &canary.ping_pong {
            _ if rule.is_object() => [text(&rule["stableSubsetName"])?, text(&rule["canarySubsetName"])?],
            Some(pair) => [&*pair.ping_service, &*pair.pong_service],
            None => [&*canary.stable_service, &*canary.canary_service],
        };
        let experiments =
            status.canary.weights.iter().flat_map(|weights| &weights.additional).map(|it| &*it.service_name);
        let others = items(&rule["additionalSubsetNames"]).iter().filter_map(text).chain(experiments);
        Some(Self {
            names: names.map(str::to_owned),
            by_subset: rule.is_object(),
            others: others.map(str::to_owned).collect(),
        })
    }

    fn name_of<'a>(&self, backend: &'a Value) -> &'a str {
        let destination = &backend["destination"];
        let service = text(&destination["host"]).and_then(|host| host.split('.').next()).or(text(&backend["name"]));
        let service = service.or(text(&backend["serviceName"]));
        text(&destination["subset"]).filter(|_| self.by_subset).or(service).unwrap_or_default()
    }

    fn is_in(&self, rule: &[Value], name: &str) -> bool {
        rule.iter().any(|backend| self.name_of(backend) == name)
    }

    fn knows(&self, backend: &Value) -> bool {
        self.names.iter().chain(&self.others).any(|name| name == self.name_of(backend))
    }
}
