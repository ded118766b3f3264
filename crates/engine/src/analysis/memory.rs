//! What a run remembers between passes. A restart loses it, and then takes the unsaved measurements again.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use rollweir_api::StringMap;
use rollweir_api::analysis::{AnalysisRunSpec, AnalysisRunStatus, Measurement, MetricResult};

use super::probe::{Outcome, Probe};
use super::setbacks::Setbacks;
use super::size::fit_measurement;
use super::spec::ReadSpec;
use super::tally::{sequence, unfinished};
use crate::plan::{Kind, Write, WriteError};

#[derive(Clone, Debug, Default)]
pub struct RunMemory {
    /// The start of the first measurement. The status learns of it only together with that measurement's result.
    pub(super) started_at: Option<Timestamp>,
    /// When each metric's measurement under way began.
    pub(super) in_flight: BTreeMap<String, Timestamp>,
    /// What holds up those that have been held up for long.
    pub(super) waits: BTreeMap<String, String>,
    /// By metric, oldest first.
    pub(super) unsaved: BTreeMap<String, Vec<Unsaved>>,
    /// Why the run cannot go on.
    pub(super) fault: Option<String>,
    pub(super) setbacks: Setbacks,
    read: Option<Arc<ReadSpec>>,
}

/// A measurement is numbered, so it is counted once even if we never learn whether a write went through.
#[derive(Clone, Debug)]
pub(super) struct Unsaved {
    pub sequence: i32,
    pub measurement: Measurement,
    pub result_metadata: Option<StringMap>,
    /// Whether it goes on with one that was unfinished.
    pub is_resumed: bool,
}

impl RunMemory {
    /// Spares the plans that follow the work of reading this spec.
    pub fn remember(&mut self, spec: &AnalysisRunSpec) {
        self.read = Some(self.reading_of(spec));
    }

    pub(super) fn reading_of(&self, spec: &AnalysisRunSpec) -> Arc<ReadSpec> {
        self.read.clone().filter(|read| read.spec == *spec).unwrap_or_else(|| Arc::new(ReadSpec::of(spec)))
    }

    pub fn record(&mut self, write: &Write, outcome: &Result<(), WriteError>, now: Timestamp) {
        self.setbacks.record(Kind::AnalysisRun, write, outcome, now);
    }

    pub fn begin(&mut self, probe: &Probe, now: Timestamp) {
        self.started_at.get_or_insert(now);
        self.in_flight.insert(probe.metric.clone(), now);
    }

    /// The status is to say that the measurement waits, in these words. They must hold no Secret.
    pub fn waits(&mut self, probe: &Probe, cause: String) {
        self.waits.insert(probe.metric.clone(), cause);
    }

    pub fn finish(&mut self, probe: &Probe, outcome: Outcome) {
        self.in_flight.remove(&probe.metric);
        self.waits.remove(&probe.metric);
        let (mut measurement, result_metadata) = match outcome {
            Outcome::Measured(measurement) => (measurement, None),
            Outcome::Described(measurement, metadata) => (measurement, Some(metadata)),
            Outcome::Unresolved(message) => return self.fault = Some(message),
        };
        fit_measurement(&mut measurement, probe.share);
        let (sequence, is_resumed) = (probe.sequence, probe.resumed.is_some());
        let unsaved = self.unsaved.entry(probe.metric.clone()).or_default();
        unsaved.push(Unsaved { sequence, measurement, result_metadata, is_resumed });
    }

    /// Lets go of the measurements that `status` holds.
    pub fn forget_saved(&mut self, status: &AnalysisRunStatus) {
        for result in &status.metric_results {
            self.unsaved.get_mut(&result.name).into_iter().for_each(|all| all.retain(|it| it.is_news_to(result)));
        }
        self.unsaved.retain(|_, unsaved| !unsaved.is_empty());
        if self.unsaved.is_empty() {
            // An emptied map would keep its last node.
            self.unsaved = BTreeMap::new();
        }
    }
}

impl Unsaved {
    pub fn is_news_to(&self, result: &MetricResult) -> bool {
        let is_later =
            |stored: &Measurement| self.measurement.phase.is_final() || self.measurement.resume_at > stored.resume_at;
        let is_news = match unfinished(result) {
            Some(stored) if self.sequence == sequence(result) => self.is_resumed && is_later(stored),
            _ => self.sequence >= sequence(result),
        };
        is_news && !result.phase.is_final()
    }
}
