//! The plugin against objects in memory.

mod managed;
mod property;
mod rivals;
mod selection;
mod subsets;
mod weights;

use rollweir_plugin_sdk::routes::testing::{Rehearsal, exact, header_rule, prefix, split};
use rollweir_plugin_sdk::v1::{ApplyResponse, Backend, MirrorRule, RequestMatch, Traffic};
use serde_json::{Value, json};

use crate::config::{DESTINATION_RULE, VIRTUAL_SERVICE};
use crate::editor::Istio;

/// A cluster with the VirtualService `web`.
struct Cluster(Rehearsal<Istio>);

impl Cluster {
    fn with_spec(spec: Value) -> Self {
        let cluster = Self(Rehearsal::default());
        cluster.0.put(&VIRTUAL_SERVICE, json!({"metadata": {"name": "web"}, "spec": spec}));
        cluster
    }

    fn with_http(routes: Value) -> Self {
        Self::with_spec(json!({"http": routes}))
    }

    /// By host, on the route `main`.
    fn apply(&self, traffic: &Traffic) -> ApplyResponse {
        self.0.apply("app", &json!({"virtualService": {"name": "web", "routes": ["main"]}}), traffic)
    }

    /// For a second Rollout, whose Services and route begin with `b-`.
    fn apply_for_sharer(&self, traffic: Traffic) -> ApplyResponse {
        let rename = |backend: Backend| Backend { service: format!("b-{}", backend.service), ..backend };
        let traffic = Traffic { stable: traffic.stable.map(rename), canary: traffic.canary.map(rename), ..traffic };
        self.0.apply("b", &json!({"virtualService": {"name": "web", "routes": ["b-main"]}}), &traffic)
    }

    fn spec(&self) -> Value {
        self.0.get(&VIRTUAL_SERVICE, "web")["spec"].clone()
    }

    fn route_names(&self) -> Value {
        self.spec()["http"].as_array().unwrap().iter().map(|route| route["name"].clone()).collect()
    }

    fn put_subsets(&self, subsets: Value) {
        self.0
            .put(&DESTINATION_RULE, json!({"metadata": {"name": "web"}, "spec": {"host": "web", "subsets": subsets}}));
    }

    fn rule(&self) -> Value {
        self.0.get(&DESTINATION_RULE, "web")
    }
}

fn to(host: &str, weight: u32) -> Value {
    json!({"destination": {"host": host}, "weight": weight})
}

fn to_experiment(host: &str, weight: u32) -> Value {
    json!({"destination": {"host": host, "port": {"number": 8080}}, "weight": weight})
}

fn to_subset(subset: &str, weight: u32) -> Value {
    json!({"destination": {"host": "web", "subset": subset}, "weight": weight})
}

fn pair(canary_weight: u32) -> Value {
    json!([to("stable", 100 - canary_weight), to("canary", canary_weight)])
}

fn main_route(canary_weight: u32) -> Value {
    json!({"name": "main", "route": pair(canary_weight)})
}

fn sharers_route() -> Value {
    json!({"name": "b-main", "route": [to("b-stable", 100), to("b-canary", 0)]})
}

fn by_subset() -> Value {
    let rule = json!({"name": "web", "stableSubsetName": "old", "canarySubsetName": "new", "additionalSubsetNames": ["pinned"]});
    json!({"virtualService": {"name": "web", "routes": ["main"]}, "destinationRule": rule})
}

/// A split in a Rollout whose `managedRoutes` are `shadow` and `testers`, with those named in `present`.
fn managed(canary_weight: u32, present: &[&str]) -> Traffic {
    let mut traffic = Traffic { managed_routes: vec!["shadow".into(), "testers".into()], ..split(canary_weight) };
    if present.contains(&"testers") {
        traffic.header_rules.push(header_rule("testers", "x-tester", exact("yes")));
    }
    if present.contains(&"shadow") {
        let matches = vec![RequestMatch { method: exact("GET"), path: prefix("/"), headers: Vec::new() }];
        traffic.mirror_rules.push(MirrorRule { name: "shadow".into(), matches, percentage: 35 });
    }
    traffic
}
