//! An AnalysisRun as a controller holds it: whole while it runs, and a short summary once it has finished.

use jiff::Timestamp;
use serde::Deserialize;

use super::{
    AnalysisPhase, AnalysisRun, AnalysisRunSpec, AnalysisRunStatus, CUT_SHORT_ANNOTATION, MAX_METRICS, MetricOutline,
};
use crate::{ObjectMeta, StringMap, names};

/// Decodes from the API server's JSON, so each finished run of a list is reduced before the next is read.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(from = "AnalysisRun")]
pub struct CachedRun {
    /// Without annotations, and without labels but for the hash by which a Rollout knows its runs.
    pub metadata: ObjectMeta,
    pub phase: AnalysisPhase,
    /// Kept only for a Rollout or an Experiment to report.
    pub message: Box<str>,
    /// Whether `spec.terminate` is set, by anyone.
    pub terminated: bool,
    /// Whether it was we who terminated it.
    pub cut_short: bool,
    /// Argo does not always record this, and then it is the time of the run's last known act.
    pub completed_at: Option<Timestamp>,
    pub has_ttl_strategy: bool,
    /// What its `ttlStrategy` says for the phase it ended in.
    pub ttl_seconds: Option<i32>,
    /// Once the run has finished: each metric's phase, and whether it was a dry run, in the order of the spec.
    pub metric_endings: Box<[(AnalysisPhase, bool)]>,
    /// None once the run has finished.
    pub live: Option<Box<LiveRun>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LiveRun {
    pub spec: AnalysisRunSpec,
    pub status: AnalysisRunStatus,
}

impl CachedRun {
    /// Whether the run may open a gate: it succeeded on its measurements, or a user terminated it.
    pub fn passed(&self) -> bool {
        self.phase == AnalysisPhase::Successful && !self.cut_short
    }
}

impl From<AnalysisRun> for CachedRun {
    fn from(AnalysisRun { mut metadata, spec, status }: AnalysisRun) -> Self {
        let cut_short = metadata.annotations.contains_key(CUT_SHORT_ANNOTATION);
        let finished = status.phase.is_final();
        let is_reported = metadata.controller().is_some_and(|owner| matches!(&*owner.kind, "Rollout" | "Experiment"));
        metadata.labels.retain(|key, _| is_reported && key == names::HASH_LABEL);
        metadata.annotations = StringMap::new();
        for owner in metadata.owner_references.make_mut() {
            owner.api_version = String::new();
        }
        let measurements = status.metric_results.iter().flat_map(|result| &result.measurements);
        let last_act = measurements.filter_map(|it| it.finished_at).max().or(metadata.creation_timestamp);
        let ending = |metric| status.result(&MetricOutline::of(metric).name).map(|it| (it.phase, it.dry_run));
        let ended = spec.metrics.iter().take(if finished { MAX_METRICS } else { 0 });
        Self {
            metric_endings: ended.map(|metric| ending(metric).unwrap_or_default()).collect(),
            metadata,
            phase: status.phase,
            message: if is_reported { status.message.as_str().into() } else { Box::default() },
            terminated: spec.terminate,
            cut_short,
            completed_at: status.completed_at.or(last_act).filter(|_| finished),
            has_ttl_strategy: spec.ttl_strategy.is_some(),
            ttl_seconds: spec.ttl_strategy.and_then(|ttl| ttl.seconds_after(status.phase)),
            live: (!finished).then(|| Box::new(LiveRun { spec, status })),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn run(phase: &str, annotations: serde_json::Value) -> CachedRun {
        serde_json::from_value(json!({
            "metadata": {"name": "run", "labels": {"team": "a"}, "annotations": annotations},
            "spec": {
                "metrics": [{"name": "m"}],
                "terminate": true,
                "ttlStrategy": {"secondsAfterCompletion": 60, "secondsAfterSuccess": 5},
            },
            "status": {"phase": phase, "message": "Run Terminated", "metricResults": [{"name": "m", "phase": phase}]},
        }))
        .unwrap()
    }

    #[test]
    fn a_finished_run_keeps_only_a_summary() {
        let finished = run("Error", json!({"note": "long"}));
        assert_eq!((finished.live, finished.ttl_seconds, &*finished.message), (None, Some(60), ""));
        assert!(finished.metadata.labels.is_empty() && finished.metadata.annotations.is_empty());
        assert_eq!(*finished.metric_endings, [(AnalysisPhase::Error, false)]);
        assert!(size_of::<CachedRun>() <= 320);
        assert!(run("", json!({})).live.is_some());
    }

    #[test]
    fn a_run_that_we_cut_short_has_not_passed() {
        assert!(run("Successful", json!({})).passed());
        assert!(!run("Successful", json!({CUT_SHORT_ANNOTATION: "true"})).passed());
    }
}
