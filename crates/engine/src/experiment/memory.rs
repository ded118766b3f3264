//! What an Experiment remembers between passes.

use jiff::Timestamp;
use rollweir_api::AnalysisPhase;

use crate::analysis::setbacks::Setbacks;
use crate::plan::{Kind, Verb, Write, WriteError};

#[derive(Clone, Debug, Default)]
pub struct ExperimentMemory {
    pub(super) first_seen: Option<Timestamp>,
    pub(super) setbacks: Setbacks,
}

impl ExperimentMemory {
    pub fn seen(&mut self, now: Timestamp) {
        self.first_seen.get_or_insert(now);
    }

    pub fn record(&mut self, write: &Write, outcome: &Result<(), WriteError>, now: Timestamp) {
        self.setbacks.record(Kind::Experiment, write, outcome, now);
        // The status now tells why it ended. Should a user retry, all is tried afresh.
        if let (Ok(()), Kind::Experiment, Verb::Patch(patch)) = (outcome, write.kind, &write.verb)
            && serde_json::from_value(patch["status"]["phase"].clone()).is_ok_and(AnalysisPhase::is_final)
        {
            self.setbacks.forget_all_but(Kind::Experiment);
        }
    }
}
