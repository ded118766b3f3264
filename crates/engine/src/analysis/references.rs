//! The InvalidSpec rules about the templates that a Rollout names.

use rollweir_api::analysis::{AnalysisRunSpec, Argument};
use rollweir_api::{AnalysisTemplateRef, Rollout, RolloutAnalysis, RolloutArgument, SpecError};

use super::field_ref::Fields;
use super::metric_spec::number;
use super::placeholders::MAX_FILLED_BYTES;
use super::secrets::placeholder;
use super::spec::{SpecProblem, lacking_feature, lacking_plugin, read_metric};
use super::templates::{CHECKED_BYTES, Templates, check_size};
use crate::plugins::KnownPlugins;

/// Stands for a value that is not known before the run is made. It fits a count, a query and a URL alike.
const STAND_IN: &str = "1";

/// One place where a Rollout names templates.
pub(super) struct Use<'a> {
    path: String,
    pub templates: Vec<AnalysisTemplateRef>,
    role: Role<'a>,
}

enum Role<'a> {
    /// The update waits for it, so it must end.
    Gate(&'a RolloutAnalysis),
    Background(&'a RolloutAnalysis),
    /// The Experiment reports its own faults, so only what we lack is checked.
    InExperiment,
}

pub(super) fn uses(rollout: &Rollout) -> Vec<Use<'_>> {
    let mut uses = Vec::new();
    let mut add =
        |place: &str, templates, role| uses.push(Use { path: format!("spec.strategy.{place}"), templates, role });
    if let Some(blue_green) = rollout.spec.blue_green() {
        for (moment, analysis) in
            [("pre", &blue_green.pre_promotion_analysis), ("post", &blue_green.post_promotion_analysis)]
        {
            if let Some(analysis) = analysis {
                add(
                    &format!("blueGreen.{moment}PromotionAnalysis.templates"),
                    analysis.templates.clone(),
                    Role::Gate(analysis),
                );
            }
        }
    }
    for (index, step) in rollout.spec.steps().iter().enumerate() {
        if let Some(analysis) = &step.analysis {
            add(&format!("canary.steps[{index}].analysis.templates"), analysis.templates.clone(), Role::Gate(analysis));
        }
        for analysis in step.experiment.iter().flat_map(|experiment| &experiment.analyses) {
            let template = AnalysisTemplateRef {
                template_name: analysis.template_name.clone(),
                cluster_scope: analysis.cluster_scope,
            };
            add(&format!("canary.steps[{index}].experiment.analyses"), vec![template], Role::InExperiment);
        }
    }
    if let Some(analysis) = rollout.spec.canary().and_then(|canary| canary.analysis.as_ref()) {
        add("canary.analysis.templates", analysis.templates.clone(), Role::Background(analysis));
    }
    uses
}

pub fn validate_references(rollout: &Rollout, templates: &Templates, plugins: &KnownPlugins) -> Result<(), SpecError> {
    let (fields, mut read) = (Fields::of(rollout), 0);
    for used in uses(rollout) {
        if read >= CHECKED_BYTES {
            break;
        }
        check(&fields, templates, plugins, &used).map_err(|why| SpecError::new(&used.path, why))?;
        read += templates.weight_of(&used.templates);
    }
    Ok(())
}

fn check(fields: &Fields<'_>, templates: &Templates, plugins: &KnownPlugins, used: &Use<'_>) -> Result<(), String> {
    let reached = templates.reached_from(&used.templates).unwrap_or_default();
    check_size(&reached).map_err(|error| error.to_string())?;
    for template in &reached {
        let lacking = |metric| lacking_feature(metric).or_else(|| lacking_plugin(metric, plugins));
        if let Some(problem) = template.spec.metrics.iter().find_map(lacking) {
            return Err(format!("AnalysisTemplate {}: {problem}", template.metadata.name));
        }
    }
    let (Role::Gate(analysis) | Role::Background(analysis)) = used.role else { return Ok(()) };
    let given: Vec<Argument> = analysis.args.iter().map(|arg| expected_value(fields, arg)).collect();
    let spec = templates.flatten_with(&used.templates, &given, &analysis.dry_run, &analysis.measurement_retention);
    let spec = spec.map_err(|error| error.to_string())?;
    if matches!(used.role, Role::Background(_)) {
        return Ok(());
    }
    let mut declared = reached.iter().flat_map(|template| &template.spec.args);
    match declared.find(|arg| arg.value.is_some() && arg.value_from.is_some()) {
        Some(arg) => Err(format!("arg '{}' has both value and valueFrom", arg.name)),
        None => check_that_metrics_end(&spec),
    }
}

fn expected_value(fields: &Fields<'_>, arg: &RolloutArgument) -> Argument {
    let value = match &arg.value_from {
        None => Some(arg.value.clone()),
        Some(source) => source.field_ref.as_ref().and_then(|field| fields.get(&field.field_path).ok()),
    };
    Argument::with_value(&arg.name, value.unwrap_or_else(|| STAND_IN.to_owned()))
}

/// Any other fault of a metric is the run's to report.
fn check_that_metrics_end(spec: &AnalysisRunSpec) -> Result<(), String> {
    let values = spec.args.iter().map(|arg| (placeholder(arg), arg.value.as_deref().unwrap_or(STAND_IN).to_owned()));
    let (values, mut room) = (values.collect(), MAX_FILLED_BYTES);
    for (index, written) in spec.metrics.iter().enumerate() {
        let metric = match read_metric(written, &values, index, &mut room) {
            Ok((metric, _)) => metric,
            Err(SpecProblem::Arguments(error)) => return Err(error.to_string()),
            Err(problem) => return Err(problem.to_string()),
        };
        let metric = metric.metric;
        let count = number("count", &metric.count, 0).ok().flatten().unwrap_or(0);
        if count == 0 && !metric.interval.is_empty() {
            return Err(format!("metric {} runs indefinitely: it has an interval and no count", metric.name));
        }
    }
    Ok(())
}
