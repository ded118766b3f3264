//! Adds measurements up to a metric's phase, and metrics up to a run's.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use rollweir_api::AnalysisPhase;
use rollweir_api::analysis::{Measurement, MetricResult, RunSummary};

use super::metric_spec::MetricSpec;
use crate::time::later;

const ERROR_RETRY: SignedDuration = SignedDuration::from_secs(10);

/// One metric's rules and its result so far.
pub(super) struct Tally {
    pub rules: Arc<MetricSpec>,
    pub result: MetricResult,
}

/// The number of the measurement that is under way, or else of the next one.
pub(super) fn sequence(result: &MetricResult) -> i32 {
    result.count.saturating_add(result.error).saturating_add(1)
}

pub(super) fn unfinished(result: &MetricResult) -> Option<&Measurement> {
    result.measurements.last().filter(|last| !last.phase.is_final())
}

impl Tally {
    pub fn new(rules: Arc<MetricSpec>, saved: Option<&MetricResult>) -> Self {
        let result = saved.cloned().unwrap_or_else(|| MetricResult {
            name: rules.name.clone(),
            dry_run: rules.dry_run,
            metadata: rules.query.iter().cloned().collect(),
            ..MetricResult::default()
        });
        let mut tally = Self { rules, result };
        // The spec may have been edited since the last measurement.
        tally.assess();
        tally
    }

    pub fn is_open(&self) -> bool {
        !self.result.phase.is_final()
    }

    pub fn has_started(&self) -> bool {
        self.result.phase != AnalysisPhase::Pending
    }

    /// When the provider is next asked; None while a Job is under way, and at the end.
    pub fn due(&self, run_started: Timestamp) -> Option<Timestamp> {
        if !self.is_open() {
            return None;
        }
        if let Some(under_way) = unfinished(&self.result) {
            return (!self.rules.is_job).then(|| under_way.resume_at.unwrap_or(run_started));
        }
        let Some(last) = self.result.measurements.last() else {
            return Some(later(run_started, self.rules.initial_delay));
        };
        let wait = if last.phase == AnalysisPhase::Error { ERROR_RETRY } else { self.rules.interval };
        Some(later(last.finished_at.unwrap_or(run_started), wait))
    }

    /// Takes in a new measurement, or the end of the one under way.
    pub fn record(&mut self, measurement: Measurement) {
        let result = &mut self.result;
        if unfinished(result).is_some() {
            result.measurements.pop();
        }
        let phase = measurement.phase;
        result.measurements.push(measurement);
        if phase.is_final() {
            let is = |counted: AnalysisPhase| i32::from(phase == counted);
            result.successful = result.successful.saturating_add(is(AnalysisPhase::Successful));
            result.failed = result.failed.saturating_add(is(AnalysisPhase::Failed));
            result.inconclusive = result.inconclusive.saturating_add(is(AnalysisPhase::Inconclusive));
            result.error = result.error.saturating_add(is(AnalysisPhase::Error));
            result.count = result.count.saturating_add(1 - is(AnalysisPhase::Error));
            result.consecutive_error = result.consecutive_error.saturating_add(1) * is(AnalysisPhase::Error);
            result.consecutive_success = result.consecutive_success.saturating_add(1) * is(AnalysisPhase::Successful);
        }
        self.assess();
    }

    /// An open metric's message says what its measurement has long been waiting for, if anything.
    pub fn tell_of(&mut self, wait: Option<&String>) {
        if self.is_open() {
            self.result.message = wait.cloned().unwrap_or_default();
            self.result.phase = if wait.is_some() { AnalysisPhase::Running } else { self.result.phase };
        }
    }

    /// Ends a metric that is within its limits, because the run is ending.
    pub fn stop(&mut self) {
        if self.is_open() && self.has_started() {
            self.result.phase = AnalysisPhase::Successful;
        }
    }

    /// The run's message, if this metric decides the run.
    pub fn explanation(&self) -> String {
        let MetricResult { name, phase, message, .. } = &self.result;
        let cause = self.breach().map(|(_, cause)| format!(" due to {cause}")).unwrap_or_default();
        let detail = if message.is_empty() { String::new() } else { format!(": \"Error Message: {message}\"") };
        format!("Metric \"{name}\" assessed {phase}{cause}{detail}")
    }

    fn assess(&mut self) {
        let Some(last) = self.result.measurements.last().filter(|_| self.is_open()) else { return };
        let reached = |limit: Option<i32>, count: i32| limit.is_some_and(|limit| count >= limit);
        let passed = reached(self.rules.success_streak, self.result.consecutive_success)
            || reached(self.rules.count, self.result.count);
        (self.result.phase, self.result.message) = match self.breach() {
            _ if !last.phase.is_final() => (AnalysisPhase::Running, String::new()),
            Some((phase, cause)) if self.rules.dry_run => (phase, format!("Metric assessed {phase} due to {cause}")),
            Some((phase, _)) => (phase, last.message.clone()),
            None if passed => (AnalysisPhase::Successful, last.message.clone()),
            None => (AnalysisPhase::Running, String::new()),
        };
    }

    /// The limit that the counts break, and the phase that follows from it.
    fn breach(&self) -> Option<(AnalysisPhase, String)> {
        let (rules, result) = (&self.rules, &self.result);
        let limits = [
            (
                AnalysisPhase::Error,
                "consecutiveErrors",
                result.consecutive_error,
                "consecutiveErrorLimit",
                Some(rules.error_limit),
            ),
            (
                AnalysisPhase::Inconclusive,
                "inconclusive",
                result.inconclusive,
                "inconclusiveLimit",
                Some(rules.inconclusive_limit),
            ),
            (AnalysisPhase::Failed, "failed", result.failed, "failureLimit", rules.failure_limit),
        ];
        let exceeded = limits.into_iter().find_map(|(phase, counted, count, field, limit)| {
            let limit = limit.filter(|limit| count > *limit)?;
            Some((phase, format!("{counted} ({count}) > {field} ({limit})")))
        });
        exceeded.or_else(|| self.missed_streak())
    }

    fn missed_streak(&self) -> Option<(AnalysisPhase, String)> {
        let streak = self.result.consecutive_success;
        let limit = self.rules.success_streak.filter(|limit| streak < *limit)?;
        self.rules.count.filter(|count| self.result.count >= *count)?;
        let phase =
            if self.rules.failure_limit.is_some() { AnalysisPhase::Inconclusive } else { AnalysisPhase::Failed };
        Some((phase, format!("consecutiveSuccess ({streak}) < consecutiveSuccessLimit ({limit})")))
    }
}

/// The first of the worst metrics that count, if any has ended badly.
pub(super) fn worst(tallies: &[Tally]) -> Option<&Tally> {
    let bad = tallies.iter().filter(|tally| !tally.rules.dry_run && tally.result.phase.is_bad());
    bad.rev().max_by_key(|tally| tally.result.phase)
}

pub(super) fn summary(tallies: &[Tally], dry_run: bool) -> RunSummary {
    let phases = || tallies.iter().filter(|tally| tally.rules.dry_run == dry_run).map(|tally| tally.result.phase);
    let ended = |phase| phases().map(|it| i32::from(it == phase)).sum();
    RunSummary {
        count: phases().map(|_| 1).sum(),
        successful: ended(AnalysisPhase::Successful),
        failed: ended(AnalysisPhase::Failed),
        inconclusive: ended(AnalysisPhase::Inconclusive),
        error: ended(AnalysisPhase::Error),
    }
}
