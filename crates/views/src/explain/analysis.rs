//! The metrics that ended an update, paused it or are on their way to, with their values beside their conditions.

use jiff::SignedDuration;
use rollweir_api::analysis::{AnalysisRun, MetricResult};
use rollweir_api::experiment::Experiment;
use rollweir_api::{AnalysisPhase, ConditionType, RawJson, Rollout};
use rollweir_checks::paste_arguments;
use serde::Serialize;
use serde_json::Value;

use crate::Family;

const LATEST_MEASUREMENTS: usize = 5;
/// An abort follows the run that causes it at once, and both times are cut to seconds.
const ABORT_LAG: SignedDuration = SignedDuration::from_secs(2);

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RunTrouble {
    pub run: String,
    pub phase: AnalysisPhase,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub message: String,
    pub metrics: Vec<MetricTrouble>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MetricTrouble {
    pub name: String,
    pub phase: AnalysisPhase,
    #[serde(flatten)]
    pub terms: Terms,
    /// The latest few, oldest first.
    pub measurements: Vec<Reading>,
    /// The text of the latest measurement that has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// What its next measurement has long been waiting for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delay: Option<String>,
    /// The command for the log of its Job.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
}

/// What a metric asks and how it is judged, with the arguments filled in that are no secret.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Terms {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub success_condition: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure_condition: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Reading {
    pub value: String,
    pub phase: AnalysisPhase,
}

pub fn run_troubles(rollout: &Rollout, family: &Family<'_>) -> Vec<RunTrouble> {
    let mut candidates = Vec::new();
    let runs: Vec<AnalysisRun> = family.owned("AnalysisRun", &rollout.metadata);
    for run in runs.into_iter().filter(|run| run.metadata.pod_template_hash() == Some(&rollout.status.current_pod_hash))
    {
        candidates.push((is_named(rollout, &run.metadata.name), run));
    }
    for experiment in experiments(rollout, family) {
        let is_named = experiment.metadata.name == rollout.status.canary.current_experiment;
        candidates.extend(family.owned("AnalysisRun", &experiment.metadata).into_iter().map(|run| (is_named, run)));
    }
    // An abort clears the names from the status, and earlier attempts at this revision have left their runs too.
    let culprits = candidates.iter().map(|(_, run)| run).filter(|run| may_have_aborted(rollout, run));
    let culprit = culprits.max_by_key(|run| run.metadata.creation_timestamp);
    let named = candidates.iter().filter(|(is_named, _)| *is_named && culprit.is_none()).map(|(_, run)| run);
    named.chain(culprit).filter_map(of_run).collect()
}

/// Those of the current revision.
pub fn experiments(rollout: &Rollout, family: &Family<'_>) -> Vec<Experiment> {
    let mut all: Vec<Experiment> = family.owned("Experiment", &rollout.metadata);
    all.retain(|it| it.metadata.pod_template_hash() == Some(&rollout.status.current_pod_hash));
    all
}

fn is_named(Rollout { status, .. }: &Rollout, run: &str) -> bool {
    let named = [
        &status.canary.current_step_analysis_run_status,
        &status.canary.current_background_analysis_run_status,
        &status.blue_green.pre_promotion_analysis_run_status,
        &status.blue_green.post_promotion_analysis_run_status,
    ];
    !status.is_fully_promoted() && named.into_iter().flatten().any(|it| it.name == run)
}

fn may_have_aborted(Rollout { status, .. }: &Rollout, run: &AnalysisRun) -> bool {
    let Some(aborted_at) = status.aborted_at.filter(|_| run.status.phase.is_bad()) else { return false };
    let abort = status.condition(&ConditionType::Progressing).map_or("", |condition| &condition.message);
    let is_quoted = !run.status.message.is_empty() && abort.contains(&run.status.message);
    is_quoted || run.status.completed_at.is_some_and(|end| aborted_at.duration_since(end).abs() <= ABORT_LAG)
}

fn of_run(run: &AnalysisRun) -> Option<RunTrouble> {
    let status = &run.status;
    let is_failing = |it: &MetricResult| !it.phase.is_final() && it.measurements.iter().any(|it| it.phase.is_bad());
    let at_fault = |it: &&MetricResult| delay_of(it).is_some() || !it.dry_run && (it.phase.is_bad() || is_failing(it));
    let metrics: Vec<_> = status.metric_results.iter().filter(at_fault).map(|result| of_metric(run, result)).collect();
    (status.phase.is_bad() || !metrics.is_empty()).then(|| RunTrouble {
        run: run.metadata.name.clone(),
        phase: status.phase,
        message: status.message.clone(),
        metrics,
    })
}

fn of_metric(run: &AnalysisRun, result: &MetricResult) -> MetricTrouble {
    let latest = &result.measurements[result.measurements.len().saturating_sub(LATEST_MEASUREMENTS)..];
    let mut bad = result.measurements.iter().rev().filter(|measurement| measurement.phase.is_bad());
    let command = bad.clone().find_map(|measurement| {
        let namespace = measurement.metadata.get("job-namespace").unwrap_or(&run.metadata.namespace);
        Some(format!("kubectl logs job/{} -n {namespace}", measurement.metadata.get("job-name")?))
    });
    MetricTrouble {
        name: result.name.clone(),
        phase: result.phase,
        terms: Terms::of(run, &result.name),
        delay: delay_of(result),
        measurements: latest.iter().map(|it| Reading { value: it.value.clone(), phase: it.phase }).collect(),
        error: bad.find(|it| !it.message.is_empty()).map(|it| it.message.clone()),
        command,
    }
}

impl Terms {
    pub fn of(run: &AnalysisRun, metric: &str) -> Self {
        let mut specs = run.spec.metrics.iter().map(RawJson::to_value).map(|it| paste_arguments(&it, &run.spec.args));
        let spec = specs.find(|spec| spec["name"] == metric).unwrap_or_default();
        let written = |value: &Value| value.as_str().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned);
        Self {
            success_condition: written(&spec["successCondition"]),
            failure_condition: written(&spec["failureCondition"]),
            query: spec["provider"].as_object().and_then(|all| all.values().find_map(|it| written(&it["query"]))),
        }
    }
}

fn delay_of(result: &MetricResult) -> Option<String> {
    Some(result.message.clone()).filter(|message| !result.phase.is_final() && !message.is_empty())
}
