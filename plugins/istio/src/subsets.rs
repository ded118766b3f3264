//! Points the subsets of a DestinationRule at revisions.

use std::collections::BTreeSet;

use rollweir_plugin_sdk::routes::{Draft, MANAGED_BY_ANNOTATION, Problem, Seen, Split, Wanted, json};
use serde_json::{Value, json};

use crate::config::Subsets;
use crate::experiments;

const HASH_LABEL: &str = "rollouts-pod-template-hash";

pub fn edit(draft: &mut Draft, names: &Subsets, wanted: &Wanted) -> Result<Seen, Problem> {
    let hashes = Split { stable: hash_of(draft, &names.stable)?, canary: hash_of(draft, &names.canary)? };
    let labelled = BTreeSet::from([names.stable.clone(), names.canary.clone()]);
    let (formerly_labelled, recorded) =
        (std::mem::take(&mut draft.own.subsets), std::mem::take(&mut draft.own.backends));
    let mut subsets = json::items(&draft.object.spec["subsets"]).to_vec();
    subsets
        .retain(|subset| labelled.contains(name(subset)) || !experiments::is_retired(name(subset), &recorded, wanted));

    for backend in wanted.additional.iter().filter(|backend| !backend.pod_template_hash.is_empty()) {
        if subsets.iter().all(|subset| name(subset) != backend.service) {
            subsets.push(json!({"name": backend.service}));
        }
    }
    for subset in &mut subsets {
        if name(subset) == names.stable {
            set_hash(subset, &wanted.stable.pod_template_hash);
        } else if name(subset) == names.canary {
            set_hash(subset, &wanted.canary.pod_template_hash);
        } else if let Some(backend) = wanted.additional_backend(name(subset)) {
            set_hash(subset, &backend.pod_template_hash);
            draft.own.backends.insert(backend.service.clone());
        } else if formerly_labelled.contains(name(subset)) {
            remove_hash(subset);
        }
    }
    draft.own.subsets = labelled;
    draft.object.spec["subsets"] = Value::Array(subsets);
    let annotations = &mut draft.object.metadata.annotations;
    annotations.entry(MANAGED_BY_ANNOTATION.into()).or_insert_with(|| wanted.rollout.name.clone());
    Ok(Seen { hashes: Some(hashes), ..Seen::default() })
}

pub fn release(draft: &mut Draft) {
    // Argo's mark does not say which subsets are the Rollout's: all that no other has.
    let has_only_argos_mark = draft.own.subsets.is_empty() && draft.manager().as_ref() == Some(&draft.rollout);
    let Some(subsets) = json::list_mut(&mut draft.object.spec, "subsets") else { return };
    subsets.retain(|subset| !draft.own.backends.contains(name(subset)));
    for subset in subsets {
        let is_others = draft.others.subsets.contains(name(subset)) || draft.others.backends.contains(name(subset));
        if !is_others && (has_only_argos_mark || draft.own.subsets.contains(name(subset))) {
            remove_hash(subset);
        }
    }
}

/// Fails unless the subset is there.
fn hash_of(draft: &Draft, wanted: &str) -> Result<String, Problem> {
    let subset = json::items(&draft.object.spec["subsets"]).iter().find(|subset| name(subset) == wanted);
    let subset = subset.ok_or_else(|| Problem::Blocked(format!("{} has no subset {wanted}", draft.key)))?;
    Ok(json::text(&subset["labels"][HASH_LABEL]).into())
}

fn name(subset: &Value) -> &str {
    json::text(&subset["name"])
}

/// An empty hash leaves the subset as it is.
fn set_hash(subset: &mut Value, hash: &str) {
    if !hash.is_empty() {
        let mut labels = subset["labels"].as_object().cloned().unwrap_or_default();
        labels.insert(HASH_LABEL.into(), json!(hash));
        subset["labels"] = Value::Object(labels);
    }
}

fn remove_hash(subset: &mut Value) {
    let removed = subset.get_mut("labels").and_then(|labels| json::remove(labels, HASH_LABEL));
    if removed.is_some() && subset["labels"] == json!({}) {
        json::remove(subset, "labels");
    }
}
