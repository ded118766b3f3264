//! `trafficRouting.plugins["argoproj-labs/gatewayAPI"]`, and the routes that it names.

use rollweir_plugin_sdk::routes::{Kind, Pick, Problem, Selector, Target, Wanted, parse_config};
use serde::Deserialize;

use crate::kinds::{self, GRPC_ROUTE, HTTP_ROUTE, TCP_ROUTE, TLS_ROUTE};
use crate::label::Label;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct Config {
    namespace: String,
    http_route: String,
    grpc_route: String,
    tcp_route: String,
    tls_route: String,
    http_routes: Vec<ListedRoute>,
    grpc_routes: Vec<ListedRoute>,
    tcp_routes: Vec<ListedRoute>,
    tls_routes: Vec<ListedRoute>,
    http_route_selector: Option<Selector>,
    grpc_route_selector: Option<Selector>,
    tcp_route_selector: Option<Selector>,
    tls_route_selector: Option<Selector>,
    disable_in_progress_label: bool,
    in_progress_label_key: String,
    in_progress_label_value: String,
    /// Where Argo's plugin kept its records before v0.13. Ours are on the route.
    #[serde(rename = "configMap")]
    _config_map: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ListedRoute {
    name: String,
    #[serde(default)]
    use_header_routes: bool,
}

/// What the config says about one route.
pub struct Settings {
    pub takes_header_rules: bool,
    pub takes_additional_backends: bool,
    pub label: Option<Label>,
}

/// The three ways to name routes of one kind.
struct Section<'a> {
    kind: &'static Kind,
    /// The key of `single`, with which the other two keys begin.
    key: &'static str,
    single: &'a str,
    listed: &'a [ListedRoute],
    selector: Option<&'a Selector>,
}

pub fn targets(config_json: &str, wanted: &Wanted) -> Result<Vec<Target<Settings>>, Problem> {
    let config: Config = parse_config(config_json)?;
    let mut picks = Vec::new();
    for section in config.sections() {
        picks.extend(section.picks()?.into_iter().map(|(pick, takes_headers)| (section.kind, pick, takes_headers)));
    }
    let has_http_route = picks.iter().any(|(kind, ..)| **kind == HTTP_ROUTE);
    if picks.is_empty() {
        return Err(Problem::invalid("httpRoute", "name a route with httpRoute, grpcRoute, tcpRoute or tlsRoute"));
    }
    if wanted.stable.service.is_empty() || wanted.canary.service.is_empty() {
        return Err(Problem::Blocked("Gateway API needs stableService and canaryService, or pingPong".into()));
    }
    if !has_http_route && !wanted.mirror_rules.is_empty() {
        return Err(Problem::Blocked("setMirrorRoute needs an HTTPRoute, and the Rollout names none".into()));
    }
    let namespace = if config.namespace.is_empty() { &wanted.rollout.namespace } else { &config.namespace };
    let targets = picks.into_iter().map(|(kind, pick, takes_headers)| {
        let settings = Settings {
            takes_header_rules: takes_headers && kinds::sees_headers(kind),
            // An additional backend has one port, and beside an HTTPRoute that is its HTTP port.
            takes_additional_backends: *kind == HTTP_ROUTE || !has_http_route,
            label: config.label(),
        };
        Target { kind, namespace: namespace.clone(), pick, settings, goes_last: false }
    });
    Ok(targets.collect())
}

impl Config {
    fn sections(&self) -> [Section<'_>; 4] {
        [
            (&HTTP_ROUTE, "httpRoute", &self.http_route, &self.http_routes, &self.http_route_selector),
            (&GRPC_ROUTE, "grpcRoute", &self.grpc_route, &self.grpc_routes, &self.grpc_route_selector),
            (&TCP_ROUTE, "tcpRoute", &self.tcp_route, &self.tcp_routes, &self.tcp_route_selector),
            (&TLS_ROUTE, "tlsRoute", &self.tls_route, &self.tls_routes, &self.tls_route_selector),
        ]
        .map(|(kind, key, single, listed, selector)| Section {
            kind,
            key,
            single,
            listed,
            selector: selector.as_ref(),
        })
    }

    fn label(&self) -> Option<Label> {
        (!self.disable_in_progress_label)
            .then(|| Label::new(&self.in_progress_label_key, &self.in_progress_label_value))
    }
}

impl Section<'_> {
    /// Each with whether it takes header rules. Those that do come first, and so win where a route is named twice.
    fn picks(&self) -> Result<Vec<(Pick, bool)>, Problem> {
        let mut picks = Vec::new();
        if !self.single.is_empty() {
            picks.push((Pick::Name(self.single.into()), true));
        }
        for (index, route) in self.listed.iter().enumerate() {
            if route.name.is_empty() {
                return Err(Problem::invalid(format!("{}s[{index}].name", self.key), "must not be empty"));
            }
            picks.push((Pick::Name(route.name.clone()), route.use_header_routes));
        }
        if let Some(selector) = self.selector {
            selector.validate().map_err(|reason| Problem::invalid(format!("{}Selector", self.key), reason))?;
            picks.push((Pick::Labels(selector.clone()), false));
        }
        picks.sort_by_key(|(_, takes_headers)| !takes_headers);
        Ok(picks)
    }
}
