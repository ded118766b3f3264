//! The outcomes that have yet to be told, as a condition of the Rollout.
//!
//! An outcome is added by the very status write that records it, so there is no moment at which a crash could lose it.

use std::collections::BTreeSet;

use jiff::Timestamp;
use rollweir_api::{Condition, ConditionStatus, ConditionType, Rollout, RolloutStatus, names};
use serde::{Deserialize, Serialize};

use crate::scene::Occurrence;

const CONDITION: &str = "NotificationsOwed";
/// The oldest give way.
const MAX_OUTCOMES: usize = 16;
const MAX_MESSAGE_BYTES: usize = 1024;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    pub id: i64,
    pub reason: String,
    pub message: String,
    pub revision: String,
    pub hash: String,
    /// A mark for each condition and destination that has been dealt with.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub told: BTreeSet<String>,
}

impl Outcome {
    /// `rollout` is as the event leaves it.
    pub fn new(id: i64, event: &Occurrence, rollout: &Rollout) -> Self {
        Self {
            id,
            reason: event.reason.clone(),
            message: event.message[..event.message.floor_char_boundary(MAX_MESSAGE_BYTES)].to_owned(),
            revision: rollout.metadata.annotations.get(names::REVISION_ANNOTATION).unwrap_or_default().to_owned(),
            hash: rollout.status.current_pod_hash.clone(),
            told: BTreeSet::new(),
        }
    }

    pub fn occurrence(&self) -> Occurrence {
        let is_warning = ["Aborted", "Failed", "Error"].iter().any(|ending| self.reason.ends_with(ending));
        Occurrence { reason: self.reason.clone(), message: self.message.clone(), is_warning, outcome: Some(self.id) }
    }
}

fn is_outbox(condition: &Condition) -> bool {
    condition.kind.as_str() == CONDITION
}

/// Oldest first.
pub fn outbox(status: &RolloutStatus) -> Vec<Outcome> {
    let stored = status.conditions.iter().find(|it| is_outbox(it));
    let all: Vec<Outcome> = stored.and_then(|it| serde_json::from_str(&it.message).ok()).unwrap_or_default();
    newest(&all).to_vec()
}

/// The status's conditions, with these outcomes in place of those that it has.
pub fn with_outbox(status: &RolloutStatus, outcomes: &[Outcome], now: Timestamp) -> Vec<Condition> {
    let now = Timestamp::from_second(now.as_second()).unwrap_or(now);
    let owed = (!outcomes.is_empty()).then(|| Condition {
        kind: ConditionType::Other(CONDITION.into()),
        status: ConditionStatus::True,
        last_update_time: now,
        last_transition_time: status
            .conditions
            .iter()
            .find(|it| is_outbox(it))
            .map_or(now, |it| it.last_transition_time),
        reason: "Undelivered".into(),
        message: serde_json::json!(newest(outcomes)).to_string().into(),
    });
    // First, as some tools take the last condition for the latest news.
    owed.into_iter().chain(status.conditions.iter().filter(|it| !is_outbox(it)).cloned()).collect()
}

fn newest(outcomes: &[Outcome]) -> &[Outcome] {
    &outcomes[outcomes.len().saturating_sub(MAX_OUTCOMES)..]
}
