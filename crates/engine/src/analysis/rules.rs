//! Checks a run's spec, and reads from it the rules that each metric follows.

use std::collections::BTreeSet;

use jiff::SignedDuration;
use regex::Regex;
use rollweir_api::analysis::{AnalysisRunSpec, AnalysisTemplateSpec, Argument, Metric, SecretKeyRef};
use rollweir_api::{IntOrString, RawJson, decode_strictly, parse_duration};
use serde_json::Value;

use super::placeholders::{Filler, PlaceholderError, Values};
use super::secrets::{Secrets, placeholder};

const MAX_METRICS: usize = 200;
const DEFAULT_RETENTION: usize = 10;
/// Stored times have whole seconds, so a shorter interval could not be kept.
const SHORTEST_INTERVAL: SignedDuration = SignedDuration::from_secs(1);

/// Why a run cannot be carried out. It prints as the run's message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SpecProblem {
    #[error("Unable to resolve metric arguments: {0}")]
    Arguments(#[from] PlaceholderError),
    #[error("Analysis spec invalid: {0}")]
    Invalid(String),
    #[error("metric \"{metric}\" needs {feature}, which Rollweir does not have (it has prometheus, web and job)")]
    Lacking { metric: String, feature: String },
}

/// One metric, read with its Secrets masked.
pub(super) struct Rules {
    pub name: String,
    pub written: RawJson,
    pub is_job: bool,
    pub query: Option<String>,
    pub secrets: BTreeSet<SecretKeyRef>,
    /// None for a metric that goes on until it is stopped.
    pub count: Option<i32>,
    pub interval: SignedDuration,
    pub initial_delay: SignedDuration,
    /// None if failures are allowed without limit.
    pub failure_limit: Option<i32>,
    pub inconclusive_limit: i32,
    pub error_limit: i32,
    pub success_streak: Option<i32>,
    pub dry_run: bool,
    pub retention: usize,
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
    let open = spec.args.iter().filter(|arg| arg.value.is_none());
    let open: Vec<String> = open.map(placeholder).collect();
    let values = spec.args.iter().map(|arg| (placeholder(arg), arg.value.clone().unwrap_or_default())).collect();
    for (index, written) in spec.metrics.iter().enumerate() {
        let (metric, used) = read_metric(written, &values, index)?;
        let settings = written.to_value();
        let mut settings = settings.as_object().into_iter().flatten().filter(|(key, _)| *key != "provider");
        let awaits_argument = used.iter().any(|name| open.contains(name))
            && settings.any(|(key, value)| !key.ends_with("Condition") && value.to_string().contains("{{"));
        if !awaits_argument {
            Rules::new(written, metric).map_err(|detail| invalid_metric(index, &detail))?;
        }
    }
    Ok(())
}

/// A provider, or a way to authenticate, that this metric needs and we do not have.
pub fn lacking_feature(metric: &RawJson) -> Option<SpecProblem> {
    let metric = metric.to_value();
    let is_set = |value: &Value| value.as_object().is_some_and(|fields| !fields.is_empty());
    let feature = metric["provider"].as_object()?.iter().find_map(|(provider, settings)| match provider.as_str() {
        "prometheus" | "web" => is_set(&settings["authentication"]["sigv4"]).then(|| "sigv4 authentication".to_owned()),
        "job" => None,
        "plugin" => Some(format!("the metric plugin {}", settings.as_object()?.keys().next()?)),
        _ => Some(format!("the provider {provider}")),
    })?;
    Some(SpecProblem::Lacking { metric: metric["name"].as_str().unwrap_or_default().to_owned(), feature })
}

pub(super) fn rules_of(spec: &AnalysisRunSpec) -> Result<Vec<Rules>, SpecProblem> {
    if !(1..=MAX_METRICS).contains(&spec.metrics.len()) {
        let detail = if spec.metrics.is_empty() { "no metrics specified".to_owned() } else { too_many_metrics() };
        return Err(SpecProblem::Invalid(detail));
    }
    spec.metrics.iter().find_map(lacking_feature).map_or(Ok(()), Err)?;
    let values = Secrets::default().values_of(&spec.args)?;
    let mut all: Vec<Rules> = Vec::new();
    for (index, written) in spec.metrics.iter().enumerate() {
        let (metric, used) = read_metric(written, &values, index)?;
        if all.iter().any(|earlier| earlier.name == metric.name) {
            return Err(invalid_metric(index, &format!("duplicate name '{}'", metric.name)));
        }
        let rules = Rules::new(written, metric).map_err(|detail| invalid_metric(index, &detail))?;
        let used = spec.args.iter().filter(|arg| used.contains(&placeholder(arg)));
        all.push(Rules { secrets: used.filter_map(Argument::secret).cloned().collect(), ..rules });
    }
    for (index, rule) in spec.dry_run.iter().enumerate() {
        for_matching(&mut all, &rule.metric_name, &format!("dryRun[{index}]"), |rules| rules.dry_run = true)?;
    }
    for (index, rule) in spec.measurement_retention.iter().enumerate() {
        let limit = usize::try_from(rule.limit).ok().filter(|limit| *limit > 0).unwrap_or(DEFAULT_RETENTION);
        let field = format!("measurementRetention[{index}]");
        for_matching(&mut all, &rule.metric_name, &field, |rules| rules.retention = limit)?;
    }
    Ok(all)
}

/// The metric with `values` filled in, and the placeholders that it uses.
pub(super) fn read_metric(
    written: &RawJson,
    values: &Values,
    index: usize,
) -> Result<(Metric, BTreeSet<String>), SpecProblem> {
    let mut filler = Filler::new(values);
    let filled = filler.metric(&written.to_value())?;
    let (metric, errors) = decode_strictly(&format!("metrics[{index}]"), filled);
    match errors.first() {
        Some(error) => Err(SpecProblem::Invalid(error.to_string())),
        None => Ok((metric.unwrap_or_default(), filler.used.into_iter().map(str::to_owned).collect())),
    }
}

fn too_many_metrics() -> String {
    format!("a run may have at most {MAX_METRICS} metrics")
}

fn invalid_metric(index: usize, detail: &str) -> SpecProblem {
    SpecProblem::Invalid(format!("metrics[{index}]: {detail}"))
}

fn for_matching(all: &mut [Rules], pattern: &str, field: &str, apply: impl Fn(&mut Rules)) -> Result<(), SpecProblem> {
    let invalid = |detail: &str| SpecProblem::Invalid(format!("{field}: {detail}"));
    let regex = Regex::new(pattern).map_err(|_| invalid(&format!("{pattern:?} is not a regular expression")))?;
    let mut matching = all.iter_mut().filter(|rules| regex.is_match(&rules.name)).peekable();
    matching.peek().ok_or_else(|| invalid("Rule didn't match any metric name(s)"))?;
    matching.for_each(apply);
    Ok(())
}

impl Rules {
    fn new(written: &RawJson, metric: Metric) -> Result<Self, String> {
        let provider = &metric.provider;
        match [provider.prometheus.is_some(), provider.web.is_some(), provider.job.is_some()] {
            [false, false, false] => return Err("no provider specified".to_owned()),
            [true, true, _] | [true, _, true] | [_, true, true] => {
                return Err("multiple providers specified".to_owned());
            }
            _ => {}
        }
        let count = number("count", &metric.count, 0)?.filter(|count| *count > 0);
        let interval = duration("interval", &metric.interval)?;
        let rules = Self {
            written: written.clone(),
            is_job: provider.job.is_some(),
            query: provider.prometheus.as_ref().map(|prometheus| prometheus.query.clone()),
            secrets: BTreeSet::new(),
            count: count.or(interval.is_none().then_some(1)),
            interval: interval.unwrap_or_default().max(SHORTEST_INTERVAL),
            initial_delay: duration("initialDelay", &metric.initial_delay)?.unwrap_or_default(),
            failure_limit: Some(number("failureLimit", &metric.failure_limit, -1)?.unwrap_or(0)).filter(|it| *it >= 0),
            inconclusive_limit: number("inconclusiveLimit", &metric.inconclusive_limit, 0)?.unwrap_or(0),
            error_limit: number("consecutiveErrorLimit", &metric.consecutive_error_limit, 0)?.unwrap_or(4),
            success_streak: number("consecutiveSuccessLimit", &metric.consecutive_success_limit, 0)?
                .filter(|streak| *streak > 0),
            dry_run: false,
            retention: DEFAULT_RETENTION,
            name: metric.name,
        };
        if rules.failure_limit.is_none() && rules.success_streak.is_none() {
            return Err("failureLimit and consecutiveSuccessLimit cannot both be disabled".to_owned());
        }
        count.map_or(Ok(()), |count| rules.check_count(count, interval.is_some()))?;
        Ok(rules)
    }

    fn check_count(&self, count: i32, has_interval: bool) -> Result<(), String> {
        let (failures, streak) = (self.failure_limit.unwrap_or(0), self.success_streak.unwrap_or(0));
        if count < failures.saturating_add(streak) {
            Err(format!("count ({count}) must be >= failureLimit + consecutiveSuccessLimit ({failures} + {streak})"))
        } else if count < self.inconclusive_limit {
            Err(format!("count ({count}) must be >= inconclusiveLimit ({})", self.inconclusive_limit))
        } else if count > 1 && !has_interval {
            Err("interval must be specified when count > 1".to_owned())
        } else {
            Ok(())
        }
    }
}

pub(super) fn number(field: &str, value: &Option<IntOrString>, least: i32) -> Result<Option<i32>, String> {
    let text = value.as_ref().map(ToString::to_string).unwrap_or_default();
    match text.trim().parse() {
        Ok(number) if number >= least => Ok(Some(number)),
        Ok(_) => Err(format!("{field} must be >= {least}")),
        Err(_) if text.trim().is_empty() => Ok(None),
        Err(_) => Err(format!("{field} must be a whole number, not {text:?}")),
    }
}

fn duration(field: &str, text: &str) -> Result<Option<SignedDuration>, String> {
    let parsed = (!text.is_empty()).then(|| parse_duration(text.trim()));
    parsed.transpose().map_err(|error| format!("invalid {field}: {error}"))
}
