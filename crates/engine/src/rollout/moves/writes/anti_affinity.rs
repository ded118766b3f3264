//! The pod anti-affinity term that keeps a new revision off the stable one's nodes.

use rollweir_api::{is_injected_anti_affinity, names};
use serde_json::{Value, json};

use super::Patch;
use crate::rollout::observe::{Observation, Revision};

const PATH: [&str; 5] = ["spec", "template", "spec", "affinity", "podAntiAffinity"];
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

pub fn add_to_new(view: &Observation, body: &mut Patch) {
    let template = body.0["spec"]["template"].clone();
    if let Some((list, term)) = term(view) {
        let mut terms = own_terms(&template, list);
        terms.push(term);
        body.set(&[&PATH[..], &[list]].concat(), terms);
    }
}

/// A ReplicaSet that is used again still repels the revision that was stable in its day.
pub fn retarget(view: &Observation, revision: Revision, patch: &mut Patch) {
    let template = revision.set.spec.template.to_value();
    for list in [PREFERRED, REQUIRED] {
        let mut terms = own_terms(&template, list);
        terms.extend(term(view).filter(|(wanted_list, _)| *wanted_list == list).map(|(_, term)| term));
        if terms != all_terms(&template, list) {
            patch.set(&[&PATH[..], &[list]].concat(), (!terms.is_empty()).then_some(terms));
        }
    }
}

/// The list that the term goes in, and the term.
fn term(view: &Observation) -> Option<(&'static str, Value)> {
    let anti_affinity = view.spec.anti_affinity()?;
    let stable = view.revisions.stable.filter(|_| !view.revisions.is_promoted())?;
    let term = json!({
        "labelSelector": {"matchExpressions": [{"key": names::HASH_LABEL, "operator": "In", "values": [stable.hash()]}]},
        "namespaces": [view.metadata.namespace],
        "topologyKey": names::HOSTNAME_TOPOLOGY,
    });
    Some(match &anti_affinity.preferred {
        Some(preferred) => (PREFERRED, json!({"weight": preferred.weight, "podAffinityTerm": term})),
        None => (REQUIRED, term),
    })
}

fn all_terms<'a>(template: &'a Value, list: &str) -> &'a [Value] {
    template["spec"]["affinity"]["podAntiAffinity"][list].as_array().map_or(&[], Vec::as_slice)
}

/// The terms of a list that the user wrote.
fn own_terms(template: &Value, list: &str) -> Vec<Value> {
    let is_own = |term: &&Value| !is_injected_anti_affinity(term.get("podAffinityTerm").unwrap_or(term));
    all_terms(template, list).iter().filter(is_own).cloned().collect()
}
