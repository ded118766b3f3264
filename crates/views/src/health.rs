//! A Rollout's phase as a user should read it: its status counts only once the controller has seen the last change.

use std::fmt;

use rollweir_api::{ConditionType, Phase, Pod, PodTemplate, Rollout, names};
use rollweir_engine::rollout::is_at_gate;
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
    } else if is_at_gate(status) && !status.promote_full {
        // A pause that is over stays in the status for as long as a release gate holds the next step.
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

/// What the revision with this hash is to its Rollout.
pub fn roles(rollout: &Rollout, hash: &str) -> Vec<&'static str> {
    let status = &rollout.status;
    let is_new = hash == status.current_pod_hash && !status.is_fully_promoted();
    let is_active = hash == status.blue_green.active_selector;
    let roles = [
        ("stable", hash == status.stable_rs),
        ("canary", is_new && rollout.spec.canary().is_some()),
        ("active", is_active),
        ("preview", is_new && !is_active && rollout.spec.blue_green().is_some()),
    ];
    roles.into_iter().filter_map(|(role, applies)| applies.then_some(role)).collect()
}

/// One word, and how often its containers have restarted.
pub fn pod_state(pod: &Pod) -> (&str, i32) {
    let state = match pod.waits().next() {
        _ if pod.metadata.is_deleting() => "Terminating",
        _ if pod.is_ready() => "Ready",
        Some(wait) => &wait.reason,
        None if pod.status.phase == "Running" => "NotReady",
        None => &pod.status.phase,
    };
    (state, pod.status.container_statuses.iter().map(|container| container.restart_count).sum())
}

pub fn images_of(template: &PodTemplate) -> Vec<String> {
    let template = template.to_value();
    let containers = template["spec"]["containers"].as_array().into_iter().flatten();
    containers.filter_map(|container| container["image"].as_str()).map(str::to_owned).collect()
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
