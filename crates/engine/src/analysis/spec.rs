//! Checks a run's spec, and reads from it the rules of each metric. That is done once for a spec, not at each pass.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rollweir_api::RawJson;
use rollweir_api::analysis::{AnalysisRunSpec, AnalysisTemplateSpec, MAX_METRICS};
use rollweir_expr::{Error, Meter, Pattern};
use serde_json::json;

use super::metric_spec::{DEFAULT_RETENTION, MetricSpec};
use super::placeholders::{Filler, MAX_FILLED_BYTES, PlaceholderError, Values};
use super::secrets::{Secrets, placeholder};
use super::size::{status_room, stored_bytes};
use super::source::{Filled, is_supported};
use crate::plugins::KnownPlugins;

/// Each may be a request to the API server.
const MAX_SECRETS: usize = 20;
/// For all the `dryRun` and `measurementRetention` patterns of a run, which are matched on the controller's own thread.
const COMPILING: Meter = Meter::of(4_000_000);
const MATCHING: Meter = Meter::of(1_000_000);

/// Why a run cannot be carried out. It prints as the run's message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SpecProblem {
    #[error("Unable to resolve metric arguments: {0}")]
    Arguments(#[from] PlaceholderError),
    #[error("Analysis spec invalid: {0}")]
    Invalid(String),
    #[error("metric \"{metric}\" needs {feature}, which Rollweir does not have")]
    Lacking { metric: String, feature: String },
    #[error("metric \"{metric}\" needs the metric plugin {plugin}, which is not configured")]
    LacksPlugin { metric: String, plugin: String },
}

/// A spec, and what follows from it.
#[derive(Debug)]
pub(super) struct ReadSpec {
    pub spec: AnalysisRunSpec,
    pub rules: Result<Vec<Arc<MetricSpec>>, SpecProblem>,
    /// The bytes that it leaves for the status.
    pub status_room: usize,
}

impl ReadSpec {
    pub fn of(spec: &AnalysisRunSpec) -> Self {
        let others = json!([spec.args, spec.dry_run, spec.measurement_retention]).to_string();
        let bytes = spec.metrics.iter().map(RawJson::as_str).chain([others.as_str()]).map(stored_bytes).sum();
        let rules = rules_of(spec).map(|all| all.into_iter().map(Arc::new).collect());
        Self { spec: spec.clone(), rules, status_room: status_room(bytes) }
    }
}

pub fn validate_run(spec: &AnalysisRunSpec) -> Result<(), SpecProblem> {
    rules_of(spec).map(drop)
}

/// Checks what can be checked without the arguments that a Rollout will give, and without nested templates.
pub fn validate_template(spec: &AnalysisTemplateSpec) -> Result<(), SpecProblem> {
    if spec.metrics.is_empty() && spec.templates.is_empty() {
        return Err(SpecProblem::Invalid("no metrics specified".to_owned()));
    }
    spec.metrics.iter().find_map(lacking_feature).map_or(Ok(()), Err)?;
    let open: BTreeSet<String> = spec.args.iter().filter(|arg| arg.value.is_none()).map(placeholder).collect();
    let values = spec.args.iter().map(|arg| (placeholder(arg), arg.value.clone().unwrap_or_default())).collect();
    let mut room = MAX_FILLED_BYTES;
    for (index, written) in spec.metrics.iter().enumerate() {
        let (filled, used) = read_metric(written, &values, index, &mut room)?;
        let settings = written.to_value();
        let mut settings = settings.as_object().into_iter().flatten().filter(|(key, _)| *key != "provider");
        let awaits_argument = used.iter().any(|name| open.contains(*name))
            && settings.any(|(key, value)| !key.ends_with("Condition") && value.to_string().contains("{{"));
        if !awaits_argument {
            MetricSpec::new(written, filled).map_err(|detail| invalid_metric(index, &detail))?;
        }
    }
    Ok(())
}

/// A provider that this metric needs and we do not have.
pub fn lacking_feature(metric: &RawJson) -> Option<SpecProblem> {
    let metric = metric.to_value();
    let provider = metric["provider"].as_object()?.keys().find(|provider| !is_supported(provider))?;
    let feature = format!("the provider {provider}");
    Some(SpecProblem::Lacking { metric: metric["name"].as_str().unwrap_or_default().to_owned(), feature })
}

/// A plugin that this metric needs and that is not configured.
pub fn lacking_plugin(metric: &RawJson, plugins: &KnownPlugins) -> Option<SpecProblem> {
    // This is asked at every pass, and the text is far cheaper to search than to parse.
    let metric = metric.as_str().contains(r#""plugin":{"#).then(|| metric.to_value())?;
    let plugin = metric["provider"]["plugin"].as_object()?.keys().find(|name| plugins.lacks(name))?.clone();
    Some(SpecProblem::LacksPlugin { metric: metric["name"].as_str().unwrap_or_default().to_owned(), plugin })
}

fn rules_of(spec: &AnalysisRunSpec) -> Result<Vec<MetricSpec>, SpecProblem> {
    match (&spec.unreadable, spec.metrics.len()) {
        (Some(error), _) => return Err(SpecProblem::Invalid(error.to_string())),
        (None, 0) => return Err(SpecProblem::Invalid("no metrics specified".to_owned())),
        (None, ..=MAX_METRICS) => {}
        (None, _) => return Err(SpecProblem::Invalid(format!("a run may have at most {MAX_METRICS} metrics"))),
    }
    spec.metrics.iter().find_map(lacking_feature).map_or(Ok(()), Err)?;
    let values = Secrets::default().values_of(&spec.args)?;
    let args: BTreeMap<_, _> = spec.args.iter().map(|arg| (placeholder(arg), arg)).collect();
    let (mut all, mut room) = (Vec::<MetricSpec>::new(), MAX_FILLED_BYTES);
    for (index, written) in spec.metrics.iter().enumerate() {
        let room_before = room;
        let (filled, used) = read_metric(written, &values, index, &mut room)?;
        if all.iter().any(|earlier| earlier.name == filled.metric.name) {
            return Err(invalid_metric(index, &format!("duplicate name '{}'", filled.metric.name)));
        }
        let rules = MetricSpec::new(written, filled).map_err(|detail| invalid_metric(index, &detail))?;
        let args: Vec<_> = used.into_iter().map(|name| args[name].clone()).collect();
        if args.iter().filter(|arg| arg.secret().is_some()).count() > MAX_SECRETS {
            return Err(invalid_metric(index, &format!("a metric may use at most {MAX_SECRETS} Secret values")));
        }
        all.push(MetricSpec { args, filled_bytes: room_before - room, ..rules });
    }
    apply_patterns(spec, &mut all).map(|()| all)
}

/// The metric with `values` filled in, which takes from `room`, and the placeholders that it uses.
pub(super) fn read_metric<'v>(
    written: &RawJson,
    values: &'v Values,
    index: usize,
    room: &mut usize,
) -> Result<(Filled, BTreeSet<&'v str>), SpecProblem> {
    let mut filler = Filler::new(values, *room);
    let filled = filler.metric(&written.to_value())?;
    *room = filler.room;
    let filled = Filled::read(&format!("metrics[{index}]"), filled);
    Ok((filled.map_err(|error| SpecProblem::Invalid(error.to_string()))?, filler.used))
}

fn invalid_metric(index: usize, detail: &str) -> SpecProblem {
    SpecProblem::Invalid(format!("metrics[{index}]: {detail}"))
}

fn apply_patterns(spec: &AnalysisRunSpec, all: &mut [MetricSpec]) -> Result<(), SpecProblem> {
    let (mut compiling, mut matching) = (COMPILING, MATCHING);
    let mut for_matching = |pattern: &str, field: String, apply: &dyn Fn(&mut MetricSpec)| {
        let pattern = Pattern::compile(pattern, &mut compiling);
        let detail = match pattern.and_then(|pattern| apply_to_matches(&pattern, all, apply, &mut matching)) {
            Ok(true) => return Ok(()),
            Ok(false) => "Rule didn't match any metric name(s)".to_owned(),
            Err(Error::TooMuchWork) => "the run's patterns are too many or too complex; use plain names".to_owned(),
            Err(error) => error.to_string(),
        };
        Err(SpecProblem::Invalid(format!("{field}: {detail}")))
    };
    for (index, rule) in spec.dry_run.iter().enumerate() {
        for_matching(&rule.metric_name, format!("dryRun[{index}]"), &|rules| rules.dry_run = true)?;
    }
    for (index, rule) in spec.measurement_retention.iter().enumerate() {
        let limit = usize::try_from(rule.limit).ok().filter(|limit| *limit > 0).unwrap_or(DEFAULT_RETENTION);
        for_matching(&rule.metric_name, format!("measurementRetention[{index}]"), &|rules| rules.retention = limit)?;
    }
    Ok(())
}

/// Whether there was any.
fn apply_to_matches(
    pattern: &Pattern,
    all: &mut [MetricSpec],
    apply: &dyn Fn(&mut MetricSpec),
    meter: &mut Meter,
) -> Result<bool, Error> {
    const STEPS_PER_NAME: usize = 4;
    all.iter_mut().try_fold(false, |any, rules| {
        meter.spend(STEPS_PER_NAME)?;
        let matches = pattern.is_found_in(&rules.name, meter)?;
        if matches {
            apply(rules);
        }
        Ok(any || matches)
    })
}
