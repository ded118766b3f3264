//! Whether a route's parents have accepted it as it now is.

use rollweir_plugin_sdk::routes::{Acknowledgement, Object, Wanted, json};
use serde_json::Value;

pub fn acknowledgement(route: &Object, wanted: &Wanted) -> Acknowledgement {
    let mut overall = Acknowledgement::Unreported;
    for report in
        json::items(&route.status["parents"]).iter().filter(|report| is_current_parent(route, &report["parentRef"]))
    {
        match judge(route, report, wanted) {
            Acknowledgement::Unreported => {}
            Acknowledgement::Accepted => overall = Acknowledgement::Accepted,
            pending => return pending,
        }
    }
    overall
}

/// A gateway's report can outlive the route's reference to it.
fn is_current_parent(route: &Object, reported: &Value) -> bool {
    let namespace = |parent: &Value| parent["namespace"].as_str().unwrap_or(&route.metadata.namespace).to_owned();
    json::items(&route.spec["parentRefs"]).iter().any(|parent| {
        let agrees_on =
            |field: &str| parent[field].is_null() || reported[field].is_null() || parent[field] == reported[field];
        parent["name"] == reported["name"]
            && namespace(parent) == namespace(reported)
            && ["kind", "sectionName", "port"].into_iter().all(agrees_on)
    })
}

fn judge(route: &Object, report: &Value, wanted: &Wanted) -> Acknowledgement {
    let condition = |kind: &str| json::items(&report["conditions"]).iter().find(|condition| condition["type"] == kind);
    let Some(accepted) = condition("Accepted") else { return Acknowledgement::Unreported };
    let parent = &report["parentRef"];
    let parent = format!("{} {}", parent["kind"].as_str().unwrap_or("Gateway"), json::text(&parent["name"]));
    let generation = accepted["observedGeneration"].as_i64().filter(|generation| *generation > 0);
    if generation.is_some_and(|generation| generation < route.metadata.generation) {
        return Acknowledgement::Pending(format!("waits for {parent} to accept its latest generation"));
    }
    if accepted["status"] != "True" {
        return Acknowledgement::Pending(format!("is not accepted by {parent}: {}", cause(accepted)));
    }
    match condition("ResolvedRefs").filter(|resolved| resolved["status"] == "False" && blames_us(resolved, wanted)) {
        Some(resolved) => {
            Acknowledgement::Pending(format!("has a backend that {parent} cannot use: {}", cause(resolved)))
        }
        None if generation.is_some() => Acknowledgement::Accepted,
        None => Acknowledgement::Unreported,
    }
}

fn cause(condition: &Value) -> String {
    let parts = [json::text(&condition["reason"]), json::text(&condition["message"])];
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(": ")
}

/// A broken backend of the user's, or one of ours that gets no requests, must hold up neither a step nor an abort.
fn blames_us(condition: &Value, wanted: &Wanted) -> bool {
    let canary_has_rules = !wanted.header_rules.is_empty();
    let backends = [&wanted.stable, &wanted.canary].into_iter().chain(&wanted.additional);
    let in_use = Vec::from_iter(
        backends.filter(|backend| backend.weight > 0 || (canary_has_rules && **backend == wanted.canary)),
    );
    let words = json::text(&condition["message"]).split(|c: char| !(c.is_ascii_alphanumeric() || c == '-' || c == '/'));
    words.filter_map(|word| word.rsplit('/').next()).any(|name| in_use.iter().any(|backend| backend.service == name))
}
