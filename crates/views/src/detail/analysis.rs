//! A Rollout's AnalysisRuns with every measurement, and its Experiments.

use std::cmp::Reverse;

use jiff::Timestamp;
use rollweir_api::analysis::{AnalysisRun, MetricResult};
use rollweir_api::experiment::{Experiment, TemplateStatus};
use rollweir_api::{AnalysisPhase, Rollout, names};
use serde::Serialize;

use crate::explain::Terms;
use crate::objects::Family;

/// Of runs, and of Experiments.
const MAX_SHOWN: usize = 10;
const MAX_MEASUREMENTS: usize = 200;
const LONGEST_VALUE: usize = 200;

#[derive(Serialize)]
pub struct Run {
    pub name: String,
    /// `Step`, `Background`, `PrePromotion`, `PostPromotion` or `Experiment`.
    purpose: String,
    revision: Option<i64>,
    pub phase: AnalysisPhase,
    pub message: String,
    pub ended: Option<Timestamp>,
    metrics: Vec<Metric>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Metric {
    name: String,
    phase: AnalysisPhase,
    dry_run: bool,
    #[serde(flatten)]
    terms: Terms,
    /// Oldest first.
    measurements: Vec<Point>,
}

#[derive(Serialize)]
struct Point {
    at: Option<Timestamp>,
    value: String,
    /// The value, if it is one number or a list of one.
    number: Option<f64>,
    phase: AnalysisPhase,
    message: String,
}

#[derive(Serialize)]
pub struct Trial {
    name: String,
    phase: AnalysisPhase,
    message: String,
    created: Option<Timestamp>,
    templates: Vec<TemplateStatus>,
}

pub fn runs(rollout: &Rollout, family: &Family<'_>) -> Vec<Run> {
    let mut all: Vec<AnalysisRun> = family.owned("AnalysisRun", &rollout.metadata);
    for experiment in family.owned::<Experiment>("Experiment", &rollout.metadata) {
        all.extend(family.owned::<AnalysisRun>("AnalysisRun", &experiment.metadata));
    }
    all.sort_by_key(|run| Reverse((run.metadata.creation_timestamp, run.metadata.revision())));
    let view = |run: &AnalysisRun| Run {
        name: run.metadata.name.clone(),
        purpose: run.metadata.labels.get(names::ROLLOUT_TYPE_LABEL).unwrap_or("Experiment").to_owned(),
        revision: run.metadata.revision(),
        phase: run.status.phase,
        message: run.status.message.clone(),
        ended: run.status.completed_at,
        metrics: run.status.metric_results.iter().map(|result| metric(run, result)).collect(),
    };
    all.iter().take(MAX_SHOWN).map(view).collect()
}

fn metric(run: &AnalysisRun, result: &MetricResult) -> Metric {
    let latest = &result.measurements[result.measurements.len().saturating_sub(MAX_MEASUREMENTS)..];
    let points = latest.iter().map(|it| Point {
        at: it.finished_at.or(it.started_at),
        value: it.value.chars().take(LONGEST_VALUE).collect(),
        number: it.value.trim_matches(['[', ']', '"', ' ']).parse().ok().filter(|number: &f64| number.is_finite()),
        phase: it.phase,
        message: it.message.clone(),
    });
    let terms = Terms::of(run, &result.name);
    Metric {
        name: result.name.clone(),
        phase: result.phase,
        dry_run: result.dry_run,
        terms,
        measurements: points.collect(),
    }
}

pub fn experiments(rollout: &Rollout, family: &Family<'_>) -> Vec<Trial> {
    let mut all: Vec<Experiment> = family.owned("Experiment", &rollout.metadata);
    all.sort_by_key(|it| Reverse(it.metadata.creation_timestamp));
    let view = |Experiment { metadata, status, .. }| Trial {
        name: metadata.name,
        phase: status.phase,
        message: status.message,
        created: metadata.creation_timestamp,
        templates: status.template_statuses,
    };
    all.into_iter().take(MAX_SHOWN).map(view).collect()
}
