//! A Rollout's phase as a user should read it: its status counts only once the controller has seen the last change.

use std::fmt;

use rollweir_api::{ConditionType, Phase, Rollout, names};
use serde::Serialize;

#[derive(Debug, PartialEq, Serialize)]
pub struct Health {
    pub phase: Phase,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub message: String,
}

impl Health {
    pub fn of(rollout: &Rollout) -> Self {
        match unseen_change(rollout) {
            Some(change) => Self::awaiting(change),
            None => {
                let phase = rollout.status.phase.clone().unwrap_or(Phase::Progressing);
                Self { phase, message: rollout.status.message.clone() }
            }
        }
    }

    pub fn awaiting(change: &str) -> Self {
        Self { phase: Phase::Progressing, message: format!("waiting for the controller to see {change}") }
    }
}

/// Whether the status describes the current spec.
pub fn is_observed(rollout: &Rollout) -> bool {
    rollout.status.observed_generation == rollout.metadata.generation.to_string()
}

/// What a user has done that the status does not reflect yet.
pub fn unseen_change(rollout: &Rollout) -> Option<&'static str> {
    let Rollout { metadata, spec, status } = rollout;
    let workload_generation = metadata.annotations.get(names::WORKLOAD_GENERATION_ANNOTATION);
    if !is_observed(rollout) {
        Some("the new spec")
    } else if spec.workload_ref.is_some()
        && workload_generation.is_some_and(|it| it != status.workload_observed_generation)
    {
        Some("the new workload")
    } else if status.condition(&ConditionType::InvalidSpec).is_some() {
        // No command is acted on until the spec is mended.
        None
    } else if !status.abort && status.aborted_at.is_some() {
        Some("the retry")
    } else if (status.controller_pause && status.pause_conditions.is_empty()) || (status.abort && status.promote_full) {
        Some("the promotion")
    } else {
        None
    }
}

/// The step out of all steps, such as `1/4`.
pub fn step_of(rollout: &Rollout) -> Option<String> {
    let count = rollout.spec.steps().len();
    (count > 0).then(|| format!("{}/{count}", rollout.status.current_step_index.unwrap_or(0)))
}

/// The canary's share: of the traffic if that is routed, else of the pods, as the steps so far have set it.
pub fn weight_of(Rollout { spec, status, .. }: &Rollout) -> Option<i32> {
    spec.canary()?;
    if status.is_fully_promoted() {
        return None;
    }
    if let Some(weights) = &status.canary.weights {
        return Some(weights.canary.weight);
    }
    let index = usize::try_from(status.current_step_index.unwrap_or(0)).ok()?;
    Some(match spec.steps().get(..=index) {
        _ if status.abort => 0,
        Some(reached) if !status.promote_full => reached.iter().rev().find_map(|step| step.set_weight).unwrap_or(0),
        _ => spec.max_traffic_weight(),
    })
}

pub fn strategy_of(rollout: &Rollout) -> &'static str {
    if rollout.spec.blue_green().is_some() { "BlueGreen" } else { "Canary" }
}

impl fmt::Display for Health {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.message.is_empty() { "" } else { " - " };
        write!(formatter, "{}{separator}{}", self.phase, self.message)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn phase(generation: i64, mut status: Value) -> Phase {
        status["observedGeneration"] = "1".into();
        let rollout = json!({"metadata": {"generation": generation}, "status": status});
        Health::of(&serde_json::from_value(rollout).unwrap()).phase
    }

    #[test]
    fn a_status_older_than_the_users_last_command_is_no_verdict() {
        let aborted_at = "2025-01-01T00:00:00Z";
        assert_eq!(phase(1, json!({"phase": "Healthy"})), Phase::Healthy);
        assert_eq!(phase(2, json!({"phase": "Healthy"})), Phase::Progressing);
        assert_eq!(phase(1, json!({"phase": "Degraded", "abort": true, "abortedAt": aborted_at})), Phase::Degraded);
        assert_eq!(phase(1, json!({"phase": "Degraded", "abortedAt": aborted_at})), Phase::Progressing);
        assert_eq!(phase(1, json!({"phase": "Paused", "controllerPause": true})), Phase::Progressing);
    }
}
