//! `setHeaderRoute`: for each rule that splits traffic, a rule that sends its matching requests to the canary alone.

use rollweir_plugin_sdk::routes::{Kind, RuleNames, json};
use rollweir_plugin_sdk::v1::HeaderRule;
use serde_json::{Value, json};

use crate::backends::{self, Services};
use crate::matching;
use crate::rules::{Managed, Rules};

pub fn rules_for(
    wanted: &HeaderRule,
    kind: &Kind,
    rules: &Rules,
    services: &Services,
    names: &mut RuleNames,
) -> Vec<Managed> {
    let headers: Vec<Value> = wanted.matches.iter().map(matching::header).collect();
    let build = |(_, source, canary): (usize, &Value, &Value)| {
        let mut backend = backends::object_reference(canary);
        backend["weight"] = json!(backends::DEFAULT_WEIGHT);
        copy_filters(canary, &mut backend);
        let matches = matching::of(source, kind).into_iter().map(|request| with_headers(request, &headers));
        let mut rule = json!({"matches": Vec::from_iter(matches), "backendRefs": [backend]});
        copy_filters(source, &mut rule);
        Managed { name: names.next(&wanted.name), rule, precedes: None }
    };
    services.splitting(rules).map(build).collect()
}

/// A match may name a header once only, so the step's condition replaces the rule's.
fn with_headers(mut request: Value, added: &[Value]) -> Value {
    let is_replaced = |header: &Value| added.iter().any(|other| matching::same_name(header, other));
    let kept = json::items(&request["headers"]).iter().filter(|header| !is_replaced(header));
    request["headers"] = kept.chain(added).cloned().collect();
    request
}

fn copy_filters(from: &Value, to: &mut Value) {
    if !json::items(&from["filters"]).is_empty() {
        to["filters"] = from["filters"].clone();
    }
}
