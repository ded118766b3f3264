//! The InvalidSpec rules that need nothing but the Rollout itself.

use crate::Rollout;

/// What is wrong with one field. It prints as `<field path>: <detail>`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{path}: {detail}")]
pub struct SpecError {
    pub path: String,
    pub detail: String,
}

impl SpecError {
    pub fn new(path: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { path: path.into(), detail: detail.into() }
    }

    /// The message of the `InvalidSpec` condition.
    pub fn condition_message(&self, rollout_name: &str) -> String {
        format!("The Rollout \"{rollout_name}\" is invalid: {self}")
    }
}

pub fn validate(rollout: &Rollout, _workload: Option<&crate::Workload>) -> Vec<SpecError> {
    rollout.spec.unreadable.clone()
}
