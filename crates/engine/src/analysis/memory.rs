//! What a run remembers between passes. A restart loses it, and then takes the unsaved measurements again.

use std::collections::BTreeMap;

use jiff::Timestamp;
use rollweir_api::analysis::{AnalysisRunStatus, Measurement, MetricResult};

use super::probe::{Outcome, Probe};
use super::tally::{sequence, unfinished};

#[derive(Clone, Debug, Default)]
pub struct RunMemory {
    /// The start of the first measurement. The status learns of it only together with that measurement's result.
    pub(super) started_at: Option<Timestamp>,
    /// When each metric's measurement under way began.
    pub(super) in_flight: BTreeMap<String, Timestamp>,
    pub(super) unsaved: Vec<Unsaved>,
    /// Why the run cannot go on.
    pub(super) fault: Option<String>,
}

/// A measurement is numbered, so it is counted once even if we never learn whether a write went through.
#[derive(Clone, Debug)]
pub(super) struct Unsaved {
    pub metric: String,
    pub sequence: i32,
    pub measurement: Measurement,
}

impl RunMemory {
    pub fn begin(&mut self, probe: &Probe, now: Timestamp) {
        self.started_at.get_or_insert(now);
        self.in_flight.insert(probe.metric.clone(), now);
    }

    pub fn finish(&mut self, probe: &Probe, outcome: Outcome) {
        self.in_flight.remove(&probe.metric);
        match outcome {
            Outcome::Measured(measurement) => {
                self.unsaved.push(Unsaved { metric: probe.metric.clone(), sequence: probe.sequence, measurement });
            }
            Outcome::Unresolved(message) => self.fault = Some(message),
        }
    }

    /// Lets go of the measurements that `status` holds.
    pub fn forget_saved(&mut self, status: &AnalysisRunStatus) {
        self.unsaved.retain(|it| status.result(&it.metric).is_none_or(|result| it.is_news_to(result)));
        self.unsaved.shrink_to_fit();
    }
}

impl Unsaved {
    pub fn is_news_to(&self, result: &MetricResult) -> bool {
        let counted = sequence(result) - i32::from(unfinished(result).is_none());
        !result.phase.is_final() && self.sequence > counted
    }
}
