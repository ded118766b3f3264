//! What makes an Experiment's spec invalid.

use std::collections::BTreeSet;

use rollweir_api::experiment::ExperimentSpec;
use rollweir_api::{SpecError, parse_duration};

pub fn validate_experiment(spec: &ExperimentSpec) -> Result<(), SpecError> {
    if !spec.duration.is_empty() {
        parse_duration(&spec.duration).map_err(|error| SpecError::new("spec.duration", error.to_string()))?;
    }
    let mut names = BTreeSet::new();
    for (index, template) in spec.templates.iter().enumerate() {
        let faults = [
            (template.name.is_empty(), "name", "must not be empty"),
            (!names.insert(&template.name), "name", "is used by an earlier template"),
            (template.selector.is_empty(), "selector", "must not be empty, which would select every pod"),
            (template.replicas() < 0, "replicas", "must not be negative"),
            (
                template.min_ready_seconds > spec.progress_deadline_seconds(),
                "minReadySeconds",
                "must not exceed progressDeadlineSeconds",
            ),
        ];
        if let Some((_, field, detail)) = faults.into_iter().find(|(is_fault, ..)| *is_fault) {
            return Err(SpecError::new(format!("spec.templates[{index}].{field}"), detail));
        }
    }
    let mut names = BTreeSet::new();
    match spec.analyses.iter().position(|analysis| !names.insert(&analysis.name)) {
        Some(index) => Err(SpecError::new(format!("spec.analyses[{index}].name"), "is used by an earlier analysis")),
        None => Ok(()),
    }
}
