//! The InvalidSpec rules that need nothing but the Rollout and its workload.
//!
//! Services, analysis templates and routers are checked by those who can see them, and a pod template's contents by
//! the API server, when the ReplicaSet is created.

mod pods;
mod steps;
mod strategy;
#[cfg(test)]
mod tests;

use std::fmt::Display;

use crate::{Rollout, RolloutSpec, Workload};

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

/// Every error, in the order of reporting. `workload` is the target of `spec.workloadRef`, if that exists.
pub fn validate(rollout: &Rollout, workload: Option<&Workload>) -> Vec<SpecError> {
    let spec = &rollout.spec;
    if !spec.unreadable.is_empty() {
        return spec.unreadable.clone();
    }
    let mut errors = Errors::default();
    check_numbers(spec, &mut errors);
    pods::check(spec, workload, &mut errors);
    strategy::check(spec, &mut errors);
    errors.0
}

fn check_numbers(spec: &RolloutSpec, errors: &mut Errors) {
    errors.not_negative("spec.replicas", spec.replicas);
    errors.not_negative("spec.minReadySeconds", Some(spec.min_ready_seconds));
    errors.not_negative("spec.revisionHistoryLimit", spec.revision_history_limit);
    let deadline = spec.progress_deadline_seconds();
    if deadline <= spec.min_ready_seconds.max(0) {
        errors.invalid("spec.progressDeadlineSeconds", deadline, "must be greater than minReadySeconds");
    }
}

/// Collects errors in the words that Kubernetes uses for its own kinds. Paths are printed only when there is an error.
#[derive(Default)]
struct Errors(Vec<SpecError>);

impl Errors {
    fn add(&mut self, path: impl Display, detail: impl Display) {
        self.0.push(SpecError::new(path.to_string(), detail.to_string()));
    }

    fn required(&mut self, path: impl Display, reason: impl Display) {
        self.add(path, format_args!("Required value: {reason}"));
    }

    fn forbidden(&mut self, path: impl Display, reason: impl Display) {
        self.add(path, format_args!("Forbidden: {reason}"));
    }

    fn invalid(&mut self, path: impl Display, value: impl serde::Serialize, reason: impl Display) {
        self.add(path, format_args!("Invalid value: {}: {reason}", serde_json::json!(value)));
    }

    fn at_most(&mut self, path: impl Display, count: usize, limit: usize, things: &str) {
        if count > limit {
            self.add(path, format_args!("Too many: {count}: must have at most {limit} {things}"));
        }
    }

    fn not_negative(&mut self, path: impl Display, value: Option<i32>) {
        if let Some(value @ ..0) = value {
            self.invalid(path, value, "must be greater than or equal to 0");
        }
    }

    fn between(&mut self, path: impl Display, value: Option<i32>, lowest: i32, highest: i32) {
        if let Some(value) = value.filter(|value| !(lowest..=highest).contains(value)) {
            self.invalid(path, value, format_args!("must be between {lowest} and {highest}"));
        }
    }
}
