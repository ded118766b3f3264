//! Each router against objects in memory.

mod alb;
mod ambassador;
mod apisix;
mod nginx;
mod owned;
mod property;
mod smi;
mod traefik;

use rollweir_plugin_sdk::routes::testing::{
    Message, Rehearsal, backend, exact, header_rule, prefix, rollout_ref, split,
};
use rollweir_plugin_sdk::v1::{ApplyResponse, HeaderRule, Traffic, Verdict};
use serde_json::{Value, json};

use crate::ingress::INGRESS;

fn path(path: &str, service: &str) -> Value {
    json!({"path": path, "pathType": "Prefix", "backend": {"service": {"name": service, "port": {"number": 80}}}})
}

fn rule(host: &str, paths: &[Value]) -> Value {
    json!({"host": host, "http": {"paths": paths}})
}

fn ingress(name: &str, service: &str) -> Value {
    json!({"metadata": {"name": name}, "spec": {"rules": [rule("shop.test", &[path("/", service)])]}})
}

fn with_headers(weight: u32, rules: &[HeaderRule]) -> Traffic {
    Traffic { managed_routes: vec!["testers".into(), "staff".into()], header_rules: rules.to_vec(), ..split(weight) }
}

fn with_trial(weight: u32) -> Traffic {
    Traffic { stable: Some(backend("stable", 90 - weight)), additional: vec![backend("trial", 10)], ..split(weight) }
}

#[track_caller]
fn applied(response: ApplyResponse) -> ApplyResponse {
    assert_eq!(response.verdict(), Verdict::Applied, "{}", response.reason);
    response
}

/// As `field: reason`.
#[track_caller]
fn refused(verdict: Verdict, response: ApplyResponse) -> String {
    assert_eq!(response.verdict(), verdict, "{}", response.reason);
    format!("{}: {}", response.field, response.reason)
}

fn notice() -> [Message; 1] {
    [Message::Notice(rollout_ref("app"))]
}
