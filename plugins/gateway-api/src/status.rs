//! Whether a route's parents have taken it up as it now is.

use rollweir_plugin_sdk::routes::{Acknowledgement, Object, Wanted, json};
use serde_json::Value;

use crate::{blame, parents};

/// On a route. `false` makes the plugin ignore the route's status, as Argo's plugin does.
const VERIFY_ANNOTATION: &str = "rollweir.io/verify";

/// Of a gateway's message, so that the way out still fits the Rollout's status.
const MAX_CAUSE_CHARS: usize = 400;

/// By `Accepted`, which all gateways report.
pub fn acknowledgement(route: &Object) -> Acknowledgement {
    let mut overall = Acknowledgement::Unreported;
    for report in reports(route) {
        let Some(accepted) = condition(report, "Accepted") else { continue };
        let parent = parents::name(report);
        if is_behind(accepted, route) {
            return Acknowledgement::Pending(with_way_out(format!(
                "waits for {parent} to accept its latest generation"
            )));
        }
        if accepted["status"] != "True" {
            return Acknowledgement::Pending(with_way_out(format!("is not accepted by {parent}: {}", cause(accepted))));
        }
        if parents::generation(accepted).is_some() {
            overall = Acknowledgement::Accepted;
        }
    }
    let is_unresolved = reports(route).into_iter().any(|report| unresolved(report).is_some());
    if is_unresolved { Acknowledgement::Unreported } else { overall }
}

/// Signs that an accepted route does not serve as it reads. They may concern a rule of the user's.
pub fn misgiving(route: &Object, wanted: &Wanted) -> Option<String> {
    reports(route).into_iter().find_map(|report| trouble(route, report, wanted)).map(with_way_out)
}

fn trouble(route: &Object, report: &Value, wanted: &Wanted) -> Option<String> {
    let parent = parents::name(report);
    for condition in json::items(&report["conditions"]) {
        let (kind, is_true) = (json::text(&condition["type"]), condition["status"] == "True");
        let tells_of_data_plane = kind == "Programmed" || kind.ends_with("/Programmed") || kind == "Reconciled";
        if tells_of_data_plane && is_behind(condition, route) {
            return Some(format!("waits for {parent} to report {kind} for its latest generation"));
        }
        if tells_of_data_plane && !is_true {
            return Some(format!("is not {kind} by {parent}: {}", cause(condition)));
        }
        if kind == "PartiallyInvalid" && is_true && !is_behind(condition, route) {
            return Some(format!("has rules that {parent} has dropped: {}", cause(condition)));
        }
    }
    let resolved =
        unresolved(report).filter(|it| !blame::falls_on_others(json::text(&it["message"]), route, wanted))?;
    Some(format!("has a backend that {parent} cannot use: {}", cause(resolved)))
}

fn reports(route: &Object) -> Vec<&Value> {
    let setting = route.metadata.annotations.get(VERIFY_ANNOTATION);
    let is_off = setting.is_some_and(|value| value.trim().eq_ignore_ascii_case("false"));
    if is_off { Vec::new() } else { parents::reports(route) }
}

fn with_way_out(reason: String) -> String {
    format!("{reason} (to ignore its status, annotate the route with {VERIFY_ANNOTATION}=false)")
}

fn condition<'a>(report: &'a Value, kind: &str) -> Option<&'a Value> {
    json::items(&report["conditions"]).iter().find(|condition| condition["type"] == kind)
}

fn unresolved(report: &Value) -> Option<&Value> {
    condition(report, "ResolvedRefs").filter(|resolved| resolved["status"] == "False")
}

fn is_behind(condition: &Value, route: &Object) -> bool {
    parents::generation(condition).is_some_and(|generation| generation < route.metadata.generation)
}

fn cause(condition: &Value) -> String {
    let parts = [json::text(&condition["reason"]), json::text(&condition["message"])];
    let whole = Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(": ");
    whole.chars().take(MAX_CAUSE_CHARS).collect()
}
