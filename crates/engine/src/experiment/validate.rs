//! What makes an Experiment's spec invalid, and a canary step that would make such an Experiment.

use std::collections::BTreeSet;

use rollweir_api::experiment::{ExperimentAnalysis, ExperimentSpec, ExperimentTemplate};
use rollweir_api::{ExperimentStep, Rollout, SpecError, parse_duration};

/// Of templates, and of analyses. It bounds a pass and the status.
pub(super) const MAX_PARTS: usize = 100;
/// The longest name of an object. A part's name goes into one.
pub(super) const MAX_NAME_BYTES: usize = 253;

pub fn validate_experiment(spec: &ExperimentSpec) -> Result<(), SpecError> {
    spec.unreadable.as_deref().cloned().map_or(Ok(()), Err)?;
    if !spec.duration.is_empty() {
        parse_duration(&spec.duration).map_err(|error| SpecError::new("spec.duration", error.to_string()))?;
    }
    check_parts("spec", spec)?;
    match spec.templates.iter().position(|template| template.selector.is_empty()) {
        Some(index) => Err(empty_selector("spec", index)),
        None => Ok(()),
    }
}

/// What would make the Experiment of one of the Rollout's steps invalid.
pub fn validate_experiment_steps(rollout: &Rollout) -> Result<(), SpecError> {
    rollout.spec.steps().iter().enumerate().try_for_each(|(index, step)| {
        let Some(step) = &step.experiment else { return Ok(()) };
        let path = format!("spec.strategy.canary.steps[{index}].experiment");
        check_parts(&path, &outline(step))?;
        let selects_all = step.templates.iter().position(|template| {
            template.metadata.labels.is_empty() && template.selector.as_ref().is_some_and(|it| it.is_empty())
        });
        selects_all.map_or(Ok(()), |index| Err(empty_selector(&path, index)))
    })
}

/// The step's Experiment, without what it takes from the revisions.
fn outline(step: &ExperimentStep) -> ExperimentSpec {
    let templates = step.templates.iter().take(MAX_PARTS + 1).map(|it| ExperimentTemplate {
        name: it.name.clone(),
        replicas: it.replicas,
        service: it.service.clone(),
        ..ExperimentTemplate::default()
    });
    let analyses = step.analyses.iter().map(|it| ExperimentAnalysis { name: it.name.clone(), ..Default::default() });
    ExperimentSpec { templates: templates.collect(), analyses: analyses.collect(), ..ExperimentSpec::default() }
}

fn check_parts(path: &str, spec: &ExperimentSpec) -> Result<(), SpecError> {
    for (field, count) in [("templates", spec.templates.len()), ("analyses", spec.analyses.len())] {
        if count > MAX_PARTS {
            return Err(SpecError::new(format!("{path}.{field}"), format!("must have at most {MAX_PARTS} items")));
        }
    }
    let (mut names, mut services) = (BTreeSet::new(), BTreeSet::new());
    for (index, template) in spec.templates.iter().enumerate() {
        let service = template.service.as_ref().map(|service| &service.name).filter(|name| !name.is_empty());
        first_fault(
            &format!("{path}.templates[{index}]"),
            [
                (template.name.is_empty(), "name", "must not be empty"),
                (!fits_a_name(&template.name), "name", NAME_RULE),
                (!names.insert(&template.name), "name", "is used by an earlier template"),
                (service.is_some_and(|name| !services.insert(name)), "service.name", "is used by an earlier template"),
                (template.replicas() < 0, "replicas", "must not be negative"),
                (
                    template.min_ready_seconds > spec.progress_deadline_seconds(),
                    "minReadySeconds",
                    "must not exceed progressDeadlineSeconds",
                ),
            ],
        )?;
    }
    let mut names = BTreeSet::new();
    spec.analyses.iter().enumerate().try_for_each(|(index, analysis)| {
        let faults = [
            (!fits_a_name(&analysis.name), "name", NAME_RULE),
            (!names.insert(&analysis.name), "name", "is used by an earlier analysis"),
        ];
        first_fault(&format!("{path}.analyses[{index}]"), faults)
    })
}

const NAME_RULE: &str =
    "ends an object's name, so it must be lower-case letters, digits, '-' and '.', and end in a letter or digit";

fn fits_a_name(name: &str) -> bool {
    let is_alphanumeric = |character: char| character.is_ascii_lowercase() || character.is_ascii_digit();
    name.len() <= MAX_NAME_BYTES
        && name.ends_with(is_alphanumeric)
        && name.chars().all(|character| is_alphanumeric(character) || "-.".contains(character))
}

fn first_fault<const N: usize>(path: &str, faults: [(bool, &str, &str); N]) -> Result<(), SpecError> {
    let fault = faults.into_iter().find(|(is_fault, ..)| *is_fault);
    fault.map_or(Ok(()), |(_, field, detail)| Err(SpecError::new(format!("{path}.{field}"), detail)))
}

fn empty_selector(path: &str, index: usize) -> SpecError {
    SpecError::new(format!("{path}.templates[{index}].selector"), "must not be empty, which would select every pod")
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn fault(experiment: Value) -> Option<String> {
        let steps = json!([{"pause": {}}, {"experiment": experiment}]);
        let rollout = serde_json::from_value(json!({"spec": {"strategy": {"canary": {"steps": steps}}}})).unwrap();
        let error = validate_experiment_steps(&rollout).err()?;
        Some(error.path.strip_prefix("spec.strategy.canary.steps[1].experiment.").unwrap().to_owned())
    }

    #[test]
    fn a_step_is_refused_for_what_its_experiment_would_be() {
        let with = |name: &str, service: &str| json!({"name": name, "service": {"name": service}});
        assert_eq!(fault(json!({"templates": [with("a", ""), with("b", "")], "analyses": [{"name": "a"}]})), None);
        for (experiment, path) in [
            (json!({"templates": [{"name": "a"}, {"name": "a"}]}), "templates[1].name"),
            (json!({"templates": [{"name": "Blue"}]}), "templates[0].name"),
            (json!({"templates": [{"name": "a", "replicas": -1}]}), "templates[0].replicas"),
            (json!({"templates": [{"name": "a", "selector": {}}]}), "templates[0].selector"),
            (json!({"templates": [with("a", "s"), with("b", "s")]}), "templates[1].service.name"),
            (json!({"templates": vec![json!({"name": "a"}); 101]}), "templates"),
            (json!({"analyses": [{"name": "a"}, {"name": "a"}]}), "analyses[1].name"),
        ] {
            assert_eq!(fault(experiment).as_deref(), Some(path));
        }
    }
}
