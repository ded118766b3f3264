//! The plugin against routes in memory.

mod config;
mod limits;
mod managed;
mod mirrors;
mod property;
mod rivals;
mod status;
mod weights;

use rollweir_plugin_sdk::routes::testing::{Rehearsal, exact, header_rule, split};
use rollweir_plugin_sdk::v1::{ApplyResponse, Backend, Call, MirrorRule, RequestMatch, Traffic, Verdict};
use serde_json::{Value, json};

use crate::editor::GatewayApi;
use crate::kinds::HTTP_ROUTE;

/// A cluster with the HTTPRoute `web`.
struct Cluster(Rehearsal<GatewayApi>);

impl Cluster {
    fn with_rules(rules: Value) -> Self {
        let cluster = Self(Rehearsal::default());
        cluster.0.put(&HTTP_ROUTE, route("web", rules));
        cluster
    }

    fn apply(&self, traffic: &Traffic) -> ApplyResponse {
        self.apply_for("app", traffic)
    }

    fn apply_for(&self, rollout: &str, traffic: &Traffic) -> ApplyResponse {
        self.0.apply(rollout, &json!({"httpRoute": "web"}), traffic)
    }

    fn route(&self) -> Value {
        self.0.get(&HTTP_ROUTE, "web")
    }

    fn rules(&self) -> Value {
        self.route()["spec"]["rules"].clone()
    }

    fn rule_names(&self) -> Value {
        self.rules().as_array().unwrap().iter().map(|rule| rule["name"].clone()).collect()
    }
}

fn route(name: &str, rules: Value) -> Value {
    json!({"metadata": {"name": name}, "spec": {"parentRefs": [{"name": "edge"}], "rules": rules}})
}

fn service(name: &str, weight: u32) -> Value {
    json!({"group": "", "kind": "Service", "name": name, "port": 80, "weight": weight})
}

fn under(path: &str) -> Value {
    json!({"path": {"type": "PathPrefix", "value": path}})
}

fn splitting_rule(path: &str, canary_weight: u32) -> Value {
    json!({"matches": [under(path)], "backendRefs": [service("stable", 100 - canary_weight), service("canary", canary_weight)]})
}

fn weights(rule: &Value) -> Value {
    rule["backendRefs"].as_array().unwrap().iter().map(|backend| backend["weight"].clone()).collect()
}

/// A split in a Rollout whose `managedRoutes` are `testers` and `shadow`.
fn managed(canary_weight: u32) -> Traffic {
    Traffic { managed_routes: vec!["testers".into(), "shadow".into()], ..split(canary_weight) }
}

fn with_testers(canary_weight: u32) -> Traffic {
    Traffic { header_rules: vec![header_rule("testers", "x-tester", exact("yes"))], ..managed(canary_weight) }
}

fn shadow(request: RequestMatch) -> Vec<MirrorRule> {
    vec![MirrorRule { name: "shadow".into(), matches: vec![request], percentage: 35 }]
}

/// The same, for a Rollout whose Services are `b-stable` and `b-canary`.
fn for_sharer(traffic: Traffic) -> Traffic {
    let rename = |backend: Backend| Backend { service: format!("b-{}", backend.service), ..backend };
    Traffic { stable: traffic.stable.map(rename), canary: traffic.canary.map(rename), ..traffic }
}
