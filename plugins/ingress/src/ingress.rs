//! The Ingress, on which both NGINX and ALB are configured.

use rollweir_plugin_sdk::routes::{Kind, json};
use serde_json::Value;

pub const INGRESS: Kind = Kind { name: "Ingress", plural: "ingresses", group: "networking.k8s.io", versions: &["v1"] };

pub fn paths(rule: &Value) -> &[Value] {
    json::items(&rule["http"]["paths"])
}

/// None for a rule that has only a host.
pub fn paths_mut(rule: &mut Value) -> Option<&mut Vec<Value>> {
    json::list_mut(rule.get_mut("http")?, "paths")
}

/// Empty for a path that leads to something other than a Service.
pub fn service(path: &Value) -> &str {
    json::text(&path["backend"]["service"]["name"])
}

pub fn leads_to(rule: &Value, name: &str) -> bool {
    paths(rule).iter().any(|path| service(path) == name)
}
