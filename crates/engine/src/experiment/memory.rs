//! The writes that an Experiment could not make, so that its status can say so and the rest can go on.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use crate::analysis::writes::later;
use crate::plan::{Kind, Verb, Write, WriteError};

/// How long a write rests after the server refused it.
const RETRY: SignedDuration = SignedDuration::from_secs(3);

#[derive(Clone, Debug, Default)]
pub struct ExperimentMemory {
    pub(super) first_seen: Option<Timestamp>,
    refusals: BTreeMap<(Kind, String), Refusal>,
}

#[derive(Clone, Debug)]
pub(super) struct Refusal {
    pub message: String,
    pub retry_at: Timestamp,
    /// A creation that is not tried again.
    pub is_verdict: bool,
}

impl ExperimentMemory {
    pub fn seen(&mut self, now: Timestamp) {
        self.first_seen.get_or_insert(now);
    }

    pub fn record(&mut self, write: &Write, outcome: &Result<(), WriteError>, now: Timestamp) {
        if write.kind == Kind::Experiment {
            // The status now tells of the refused creations. Should a user retry, they are tried afresh.
            self.refusals.retain(|_, refusal| outcome.is_err() || !refusal.is_verdict);
            return;
        }
        let target = (write.kind, write.name.clone());
        let earlier = self.refusals.remove(&target);
        let (message, is_certain) = match outcome {
            Err(WriteError::Invalid(message) | WriteError::Refused(message)) => (message.clone(), true),
            // A name that is taken may be ours and not yet watched, or on its way out.
            Err(WriteError::AlreadyExists) => ("it already exists, with another owner".to_owned(), earlier.is_some()),
            _ => return,
        };
        let is_verdict = is_certain && matches!(write.verb, Verb::Create(_));
        self.refusals.insert(target, Refusal { message, retry_at: later(now, RETRY), is_verdict });
    }

    pub(super) fn refusal(&self, write: &Write) -> Option<&Refusal> {
        self.refusals.get(&(write.kind, write.name.clone()))
    }
}
