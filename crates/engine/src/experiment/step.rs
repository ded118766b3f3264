//! The Experiment that a canary step makes, and the traffic that it takes.

use rollweir_api::experiment::{Experiment, ExperimentAnalysis, ExperimentSpec, ExperimentTemplate, TemplateState};
use rollweir_api::{
    ExperimentStep, ExperimentStepAnalysis, ExperimentStepTemplate, PodTemplate, SpecRef, StringMap, TemplateService,
    WeightDestination,
};
use serde_json::json;

use crate::analysis::{RunPurpose, TemplateError, Update};
use crate::plan::{Kind, Write};
use crate::write::create;

impl Update<'_> {
    /// The name of the first Experiment for this step.
    pub fn experiment_name(&self, step_index: i32) -> String {
        self.run_name(RunPurpose::Step(step_index))
    }

    pub fn new_experiment(&self, step: &ExperimentStep, name: &str) -> Result<Write, TemplateError> {
        let spec = ExperimentSpec {
            templates: step.templates.iter().map(|it| self.experiment_template(it)).collect::<Result<_, _>>()?,
            analyses: step.analyses.iter().map(|it| self.experiment_analysis(it)).collect::<Result<_, _>>()?,
            duration: step.duration.clone(),
            progress_deadline_seconds: self.rollout.spec.progress_deadline_seconds,
            scale_down_delay_seconds: step.scale_down_delay_seconds,
            dry_run: step.dry_run.clone(),
            analysis_run_metadata: step.analysis_run_metadata.clone(),
            ..ExperimentSpec::default()
        };
        let metadata = self.child_metadata(name, self.rollout.metadata.labels.clone(), StringMap::new());
        Ok(create(Kind::Experiment, metadata, spec))
    }

    fn experiment_template(&self, wanted: &ExperimentStepTemplate) -> Result<ExperimentTemplate, TemplateError> {
        let source = match &wanted.spec_ref {
            SpecRef::Stable => &self.stable.spec,
            SpecRef::Canary => &self.latest.spec,
            SpecRef::Other(other) => return Err(TemplateError::SpecRef(other.clone())),
        };
        let mut selector = wanted.selector.as_ref().unwrap_or(&source.selector).clone();
        selector.match_labels.extend(wanted.metadata.labels.iter());
        let mut template = source.template.to_value();
        json_patch::merge(&mut template, &json!({"metadata": wanted.metadata}));
        Ok(ExperimentTemplate {
            name: wanted.name.clone(),
            replicas: wanted.replicas,
            min_ready_seconds: source.min_ready_seconds,
            selector,
            template: PodTemplate::from(&template),
            service: wanted.service.clone().or(wanted.weight.map(|_| TemplateService::default())),
        })
    }

    fn experiment_analysis(&self, wanted: &ExperimentStepAnalysis) -> Result<ExperimentAnalysis, TemplateError> {
        Ok(ExperimentAnalysis {
            name: wanted.name.clone(),
            template_name: wanted.template_name.clone(),
            cluster_scope: wanted.cluster_scope,
            args: self.arguments(&wanted.args)?,
            required_for_completion: wanted.required_for_completion,
        })
    }
}

/// The step's weighted templates that can take traffic now.
pub fn destinations(step: &ExperimentStep, experiment: &Experiment) -> Vec<WeightDestination> {
    let is_on =
        experiment.status.available_at.is_some() && !experiment.status.phase.is_final() && !experiment.spec.terminate;
    let destination = |template: &ExperimentStepTemplate| {
        let status = experiment.status.template(&template.name)?;
        let serves = status.status == TemplateState::Running && status.available_replicas > 0;
        (is_on && serves && !status.service_name.is_empty()).then_some(WeightDestination {
            weight: template.weight?,
            service_name: status.service_name.clone(),
            pod_template_hash: status.pod_template_hash.clone(),
        })
    };
    step.templates.iter().filter_map(destination).collect()
}
