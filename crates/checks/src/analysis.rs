//! Makes the runs and Experiments of a release as the controller will, and checks them with their arguments in place.
//!
//! What a template shows by itself is left to the check of that template, so that a fleet which shares one does not
//! repeat its findings.

use std::sync::Arc;

use rollweir_api::analysis::{AnalysisRunSpec, AnalysisTemplate, AnalysisTemplateSpec, Argument};
use rollweir_api::experiment::{ExperimentAnalysis, ExperimentSpec};
use rollweir_api::{
    AnalysisTemplateRef, ExperimentStep, ReplicaSet, Rollout, RolloutAnalysis, RolloutArgument, SpecError, Workload,
    names,
};
use rollweir_engine::analysis::{RunPurpose, Templates, Update, validate_run, validate_template};
use rollweir_engine::experiment::validate_experiment;
use rollweir_engine::plan::{Verb, Write};
use serde::de::DeserializeOwned;

use crate::metric::{of_metric, of_template_metric};
use crate::{Cause, Concern, Lookup};

const SAMPLE_HASH: &str = "6d4b9c7f58";
/// Stands for a value that only the release itself will give. No value of a user's has a NUL in it.
const UNKNOWN: &str = "\0unknown";

pub(crate) fn of_analyses(rollout: &Rollout, workload: Option<&Workload>, lookup: Lookup<'_>) -> Vec<Concern> {
    let (spec, revision) = (&rollout.spec, next_revision(rollout, workload));
    let update = Update { rollout, stable: &revision, latest: &revision };
    let mut analyses = Vec::new();
    if let Some(strategy) = spec.blue_green() {
        analyses.push(("blueGreen.prePromotionAnalysis".to_owned(), strategy.pre_promotion_analysis.as_ref()));
        analyses.push(("blueGreen.postPromotionAnalysis".to_owned(), strategy.post_promotion_analysis.as_ref()));
    }
    analyses.push(("canary.analysis".to_owned(), spec.canary().and_then(|canary| canary.analysis.as_ref())));
    let mut concerns = Vec::new();
    for (index, step) in spec.steps().iter().enumerate() {
        analyses.push((format!("canary.steps[{index}].analysis"), step.analysis.as_deref()));
        let field = format!("spec.strategy.canary.steps[{index}].experiment");
        concerns.extend(step.experiment.iter().flat_map(|step| of_experiment_step(update, step, &field, lookup)));
    }
    for (place, analysis) in analyses {
        concerns
            .extend(analysis.iter().flat_map(|it| of_analysis(update, it, &format!("spec.strategy.{place}"), lookup)));
    }
    concerns
}

fn next_revision(Rollout { spec, .. }: &Rollout, workload: Option<&Workload>) -> ReplicaSet {
    let mut revision = ReplicaSet::default();
    revision.metadata.labels.insert(names::HASH_LABEL, SAMPLE_HASH);
    revision.spec.template = workload.map_or(&spec.template, Workload::pod_template).clone();
    let selector = spec.selector.as_ref().or(workload.and_then(|it| it.spec.selector.as_ref()));
    revision.spec.selector = selector.cloned().unwrap_or_default().with_label(names::HASH_LABEL, SAMPLE_HASH);
    revision
}

fn of_analysis(update: Update<'_>, analysis: &RolloutAnalysis, field: &str, lookup: Lookup<'_>) -> Vec<Concern> {
    let Some((templates, used)) = gather(&analysis.templates, lookup) else { return Vec::new() };
    let analysis = RolloutAnalysis { args: foreseeable(update, &analysis.args), ..analysis.clone() };
    let run = update.new_run(RunPurpose::Background, &analysis, &templates, "run").map_err(|error| error.to_string());
    let given = analysis.args.iter().map(|arg| arg.name.as_str());
    overridden_secrets(given, &used, field).chain(of_made_run(run.and_then(spec_of), &used, field)).collect()
}

fn of_experiment_step(update: Update<'_>, step: &ExperimentStep, field: &str, lookup: Lookup<'_>) -> Vec<Concern> {
    let mut step = step.clone();
    step.analyses.iter_mut().for_each(|analysis| analysis.args = foreseeable(update, &analysis.args));
    match update.new_experiment(&step, "experiment").map_err(|error| error.to_string()).and_then(spec_of) {
        Ok(spec) => {
            let placed = |it: Concern| Concern { field: it.field.replacen("spec", field, 1), ..it };
            of_experiment(&spec, lookup).into_iter().map(placed).collect()
        }
        Err(why) => vec![Cause::BROKEN_EXPERIMENT.at(field, why)],
    }
}

pub fn of_experiment(spec: &ExperimentSpec, lookup: Lookup<'_>) -> Vec<Concern> {
    if let Err(SpecError { path, detail }) = validate_experiment(spec) {
        return vec![Cause::BROKEN_EXPERIMENT.at(path, detail)];
    }
    let mut concerns = Vec::new();
    for (index, analysis) in spec.analyses.iter().enumerate() {
        let (field, references) = (format!("spec.analyses[{index}]"), [analysis.template()]);
        let args = experiment_arguments(spec, analysis);
        concerns.extend(args.as_ref().err().map(|why| Cause::BROKEN_EXPERIMENT.at(format!("{field}.args"), why)));
        let (Ok(args), Some((templates, used))) = (args, gather(&references, lookup)) else { continue };
        let mut run = templates.flatten(&references, &args).map_err(|error| error.to_string());
        run.iter_mut().for_each(|run| run.dry_run.extend(spec.dry_run.iter().cloned()));
        let given = args.iter().filter(|arg| arg.value.is_some()).map(|arg| arg.name.as_str());
        concerns.extend(overridden_secrets(given, &used, &field).chain(of_made_run(run, &used, &field)));
    }
    concerns
}

/// An Experiment fills its own placeholders into the values.
fn experiment_arguments(spec: &ExperimentSpec, analysis: &ExperimentAnalysis) -> Result<Vec<Argument>, String> {
    let of_templates = spec
        .templates
        .iter()
        .flat_map(|it| ["podTemplateHash", "replicaset.name"].map(|part| format!("templates.{}.{part}", it.name)));
    let mut known = Vec::from_iter(of_templates.chain(["experiment.availableAt".to_owned()]));
    known.extend((!spec.duration.is_empty()).then(|| "experiment.finishedAt".to_owned()));
    let resolve = |arg: &Argument| {
        let value = arg.value.as_deref().unwrap_or_default();
        let mut tags = value.split("{{").skip(1).map(|piece| piece.split("}}").next().unwrap_or_default().trim());
        match tags.find(|tag| known.iter().all(|known| known != tag)) {
            Some(tag) => Err(format!("args.{}: {{{{{tag}}}}} is none of {}", arg.name, known.join(", "))),
            None if value.contains("{{") => Ok(Argument::with_value(&arg.name, UNKNOWN)),
            None => Ok(arg.clone()),
        }
    };
    analysis.args.iter().map(resolve).collect()
}

/// The templates as the engine takes them, and one by one. None if any is missing.
fn gather(references: &[AnalysisTemplateRef], lookup: Lookup<'_>) -> Option<(Templates, Vec<Arc<AnalysisTemplate>>)> {
    let templates = Templates::gather(references.iter().cloned(), lookup);
    let used = templates.references().map(|reference| lookup(&reference)).collect::<Option<_>>()?;
    Some((templates, used))
}

/// A status changes with the release, and a manifest's metadata may be added to on its way to the cluster.
fn foreseeable(Update { rollout, latest, .. }: Update<'_>, args: &[RolloutArgument]) -> Vec<RolloutArgument> {
    let is_unknown = |path: &str| {
        path.starts_with("status")
            || (path.starts_with("metadata") && rollout.metadata.uid.is_empty())
            || (path.starts_with("spec.template") && latest.spec.template.is_empty())
    };
    let foresee = |arg: &RolloutArgument| match arg.value_from.as_ref().and_then(|source| source.field_ref.as_ref()) {
        Some(field) if is_unknown(&field.field_path) => {
            RolloutArgument { name: arg.name.clone(), value: UNKNOWN.to_owned(), value_from: None }
        }
        _ => arg.clone(),
    };
    args.iter().map(foresee).collect()
}

fn spec_of<T: DeserializeOwned>(write: Write) -> Result<T, String> {
    let Verb::Create(object) = write.verb else { return Err(format!("expected a new object, not to {write}")) };
    T::deserialize(&object["spec"]).map_err(|error| error.to_string())
}

fn overridden_secrets<'a>(
    given: impl Iterator<Item = &'a str>,
    used: &[Arc<AnalysisTemplate>],
    field: &str,
) -> impl Iterator<Item = Concern> {
    let declared = || used.iter().flat_map(|template| &template.spec.args);
    given.filter(move |name| declared().any(|arg| arg.name == *name && arg.secret().is_some())).map(move |name| {
        Cause::SECRET_OVERRIDDEN.at(format!("{field}.args"), format!("remove {name:?} to keep using the Secret"))
    })
}

fn of_made_run(run: Result<AnalysisRunSpec, String>, used: &[Arc<AnalysisTemplate>], field: &str) -> Vec<Concern> {
    let mut run = match run {
        Ok(run) => run,
        Err(why) => return vec![Cause::BROKEN_ANALYSIS.at(field, why)],
    };
    let unknown = run.args.iter_mut().filter_map(|arg| arg.value.take_if(|value| value == UNKNOWN)).count();
    let open = AnalysisTemplateSpec { metrics: run.metrics.clone(), args: run.args.clone(), ..Default::default() };
    let validity = if unknown == 0 { validate_run(&run) } else { validate_template(&open) };
    let problem = validity.err().filter(|_| used.iter().all(|template| validate_template(&template.spec).is_ok()));
    let mut concerns = Vec::from_iter(problem.map(|problem| Cause::BROKEN_ANALYSIS.at(field, problem.to_string())));
    for template in used {
        for metric in template.spec.metrics.iter().filter(|metric| metric.as_str().contains("{{")) {
            let by_itself = of_template_metric(metric, &template.spec.args);
            let is_new =
                |it: &Concern| by_itself.iter().all(|known| (known.cause, &known.field) != (it.cause, &it.field));
            for concern in of_metric(metric, &run.args).into_iter().filter(is_new) {
                let place = format!("metric {} of template {}", metric.to_value()["name"], template.metadata.name);
                concerns.push(concern.cause.at(field, format!("{place}: {}: {}", concern.field, concern.detail)));
            }
        }
    }
    concerns
}
