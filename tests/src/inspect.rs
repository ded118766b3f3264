//! Reading objects.

use crate::{OrFail, Value, items};

pub const HASH_LABEL: &str = "rollouts-pod-template-hash";

/// The documents of a YAML stream, without the empty ones.
pub fn from_yaml(text: &str) -> Vec<Value> {
    let mut documents: Vec<Value> = serde_saphyr::from_multiple(text).or_fail();
    documents.retain(|document| !document.is_null());
    documents
}

/// The condition of this type in an object's status, or null.
pub fn condition<'a>(object: &'a Value, kind: &str) -> &'a Value {
    items(&object["status"]["conditions"]).iter().find(|condition| condition["type"] == kind).unwrap_or(&Value::Null)
}

/// Whether a Rollout's status describes its current spec.
pub fn is_observed(rollout: &Value) -> bool {
    rollout["status"]["observedGeneration"].as_str() == Some(&rollout["metadata"]["generation"].to_string())
}

/// Whether a Rollout is healthy on its current spec. Its old pods may still be there.
pub fn is_promoted(rollout: &Value) -> bool {
    let status = &rollout["status"];
    is_observed(rollout) && status["phase"] == "Healthy" && status["stableRS"] == status["currentPodHash"]
}

/// The canary's weight in the HTTPRoute or VirtualService of an [`App`](crate::App).
pub fn canary_weight(route: &Value) -> u64 {
    let rules = items(&route["spec"]["rules"]).iter().map(|rule| items(&rule["backendRefs"]));
    let routes = items(&route["spec"]["http"]).iter().map(|route| items(&route["route"]));
    let is_canary = |backend: &&Value| {
        let names = [&backend["name"], &backend["destination"]["host"], &backend["destination"]["subset"]];
        names.iter().any(|name| name.as_str().is_some_and(|name| name.ends_with("canary")))
    };
    let mut weighted = rules.chain(routes).filter(|backends| backends.len() > 1).flatten();
    weighted.find(is_canary).and_then(|backend| backend["weight"].as_u64()).unwrap_or(0)
}
