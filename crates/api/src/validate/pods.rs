//! Where the pod template comes from, and whether the selector selects it.

use super::Errors;
use crate::{LabelOperator, LabelSelector, PodTemplate, RolloutSpec, Workload, WorkloadRef, WorkloadScaleDown, names};

pub(super) fn check(spec: &RolloutSpec, workload: Option<&Workload>, errors: &mut Errors) {
    let Some(reference) = &spec.workload_ref else {
        return check_selection(spec, spec.selector.as_ref(), &spec.template, errors);
    };
    check_reference(reference, workload.is_some(), errors);
    // Clients written in Go send an empty skeleton of a template, so only metadata counts as one.
    if !spec.template.labels().is_empty() || !spec.template.annotations().is_empty() {
        errors.forbidden("spec.template", "must be empty when workloadRef is set");
    }
    if let Some(workload) = workload {
        check_selection(
            spec,
            spec.selector.as_ref().or(workload.spec.selector.as_ref()),
            workload.pod_template(),
            errors,
        );
    }
}

fn check_reference(reference: &WorkloadRef, exists: bool, errors: &mut Errors) {
    let WorkloadRef { api_version, kind, name, scale_down } = reference;
    if reference.workload_kind().is_none() {
        let supported = "must be an apps/v1 Deployment, an apps/v1 ReplicaSet or a v1 PodTemplate";
        errors.invalid("spec.workloadRef", format!("{api_version} {kind}"), supported);
    } else if name.is_empty() {
        errors.required("spec.workloadRef.name", format_args!("the name of a {kind}"));
    } else if !exists {
        errors.add("spec.workloadRef", format_args!("{kind} \"{name}\" not found"));
    }
    if let Some(WorkloadScaleDown::Other(policy)) = scale_down
        && !policy.is_empty()
    {
        errors.invalid("spec.workloadRef.scaleDown", policy, "must be never, onsuccess or progressively");
    }
}

fn check_selection(spec: &RolloutSpec, selector: Option<&LabelSelector>, template: &PodTemplate, errors: &mut Errors) {
    let Some(selector) = selector.filter(|selector| !selector.is_empty()) else {
        return errors.required("spec.selector", "must select the labels of the pod template");
    };
    check_selector(selector, errors);
    if template.is_empty() {
        errors.required("spec.template", "give a pod template or a workloadRef");
    } else if !selector.matches(template.labels()) {
        errors.invalid(
            "spec.template.metadata.labels",
            template.labels(),
            "`selector` does not match template `labels`",
        );
    } else {
        check_ephemeral_labels(spec, selector, template, errors);
    }
}

/// A pod that loses a selected label leaves its ReplicaSet, which makes another, and so on without end.
fn check_ephemeral_labels(spec: &RolloutSpec, selector: &LabelSelector, template: &PodTemplate, errors: &mut Errors) {
    let canary = spec
        .canary()
        .map(|it| [("canary.stableMetadata", &it.stable_metadata), ("canary.canaryMetadata", &it.canary_metadata)]);
    let blue_green = spec.blue_green().map(|it| {
        [("blueGreen.activeMetadata", &it.active_metadata), ("blueGreen.previewMetadata", &it.preview_metadata)]
    });
    for (field, metadata) in canary.into_iter().chain(blue_green).flatten() {
        let Some(metadata) = metadata else { continue };
        let mut labels = template.labels().clone();
        labels.extend(metadata.labels.iter());
        if metadata.labels.contains_key(names::HASH_LABEL) || !selector.matches(&labels) {
            let reason = "would take pods out of their ReplicaSet; use labels that its selector does not name";
            errors.invalid(format_args!("spec.strategy.{field}.labels"), &metadata.labels, reason);
        }
    }
}

fn check_selector(selector: &LabelSelector, errors: &mut Errors) {
    const SYNTAX: &str =
        "a label is up to 63 letters, digits, '-', '_' or '.', and starts and ends with a letter or digit";
    for (key, value) in selector.match_labels.iter().filter(|(key, value)| !is_key(key) || !is_value(value)) {
        errors.invalid("spec.selector.matchLabels", format!("{key}: {value}"), SYNTAX);
    }
    for (index, rule) in selector.match_expressions.iter().enumerate() {
        let path = format_args!("spec.selector.matchExpressions[{index}]");
        if !is_key(&rule.key) || !rule.values.iter().all(|value| is_value(value)) {
            errors.invalid(path, rule.to_string(), SYNTAX);
        }
        match (&rule.operator, rule.values.is_empty()) {
            (LabelOperator::Other(operator), _) => {
                errors.invalid(format_args!("{path}.operator"), operator, "must be In, NotIn, Exists or DoesNotExist");
            }
            (operator @ (LabelOperator::In | LabelOperator::NotIn), true) => {
                errors.required(format_args!("{path}.values"), format_args!("{operator} needs values"));
            }
            (operator @ (LabelOperator::Exists | LabelOperator::DoesNotExist), false) => {
                errors.forbidden(format_args!("{path}.values"), format_args!("{operator} takes no values"));
            }
            _ => {}
        }
    }
}

fn is_key(key: &str) -> bool {
    let (prefix, name) = key.split_once('/').map_or((None, key), |(prefix, name)| (Some(prefix), name));
    prefix.is_none_or(names::is_subdomain) && !name.is_empty() && is_value(name)
}

fn is_value(value: &str) -> bool {
    const PUNCTUATION: [char; 3] = ['-', '_', '.'];
    value.len() <= 63
        && value.trim_matches(PUNCTUATION) == value
        && value.chars().all(|letter| letter.is_ascii_alphanumeric() || PUNCTUATION.contains(&letter))
}
