//! Works out what a Rollout waits for. Its status is asked first, since only the controller hears from the routers;
//! then the engine, on the same objects that the controller sees.

use jiff::{SignedDuration, Timestamp};
use rollweir_api::{ConditionStatus, ConditionType, PauseCondition, PauseReason, Phase, Rollout, names};
use rollweir_engine::rollout::GateKind;
use serde::Serialize;

use super::{Surroundings, replan};
use crate::health::{is_observed, unseen_change};

#[derive(Debug, Default, Serialize)]
pub struct Wait {
    pub cause: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<Timestamp>,
    /// What a user can do, if it is a user that the Rollout waits for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
}

impl Wait {
    pub fn of(surroundings: &Surroundings, last_edit: Option<Timestamp>, now: Timestamp) -> Option<Self> {
        Self::stated(&surroundings.snapshot.rollout, last_edit).or_else(|| planned(surroundings, now))
    }

    /// What the Rollout alone shows.
    pub fn stated(rollout: &Rollout, last_edit: Option<Timestamp>) -> Option<Self> {
        let on_controller = unseen_change(rollout).map(|change| Self {
            cause: format!("the controller has not acted on {change} yet: others are ahead, it is stopped, or it does not serve this Rollout"),
            since: last_edit.filter(|_| !is_observed(rollout)),
            ..Self::default()
        });
        on_controller
            .or_else(|| Some(reported(rollout, &ConditionType::InvalidSpec)?.remedy("mend the spec")))
            .or_else(|| at_gate(rollout))
            .or_else(|| reported(rollout, &ConditionType::Waiting))
            .or_else(|| on_user(rollout))
    }

    fn new(cause: impl Into<String>, since: Option<Timestamp>) -> Self {
        Self { cause: cause.into(), since, ..Self::default() }
    }

    fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }
}

fn reported(rollout: &Rollout, kind: &ConditionType) -> Option<Wait> {
    let condition = rollout.status.condition(kind).filter(|condition| condition.status == ConditionStatus::True)?;
    Some(Wait::new(&condition.message, Some(condition.last_transition_time)))
}

fn at_gate(rollout: &Rollout) -> Option<Wait> {
    let Rollout { metadata, status, .. } = rollout;
    let usual = match GateKind::named_in(status)? {
        GateKind::Freeze => "`kubectl rollweir thaw` ends the freeze",
        GateKind::Brake => "`kubectl rollweir resume LIMIT` releases the brake",
        GateKind::Window | GateKind::Limit | GateKind::Group => "it goes on by itself",
    };
    let (name, namespace, key) = (&metadata.name, &metadata.namespace, names::LET_THROUGH_ANNOTATION);
    let annotate =
        format!("kubectl annotate rollout {name} -n {namespace} --overwrite {key}={}", status.current_pod_hash);
    Some(reported(rollout, &ConditionType::Waiting)?.remedy(format!("{usual}; to let this update through: {annotate}")))
}

fn on_user(rollout: &Rollout) -> Option<Wait> {
    let Rollout { metadata, spec, status } = rollout;
    let command = |verb: &str| format!("kubectl rollweir {verb} {} -n {}", metadata.name, metadata.namespace);
    if status.aborted_at.is_some() {
        let remedy = format!("change the pod template, or run: {}", command("retry"));
        return Some(Wait::new("the update was aborted", status.aborted_at).remedy(remedy));
    }
    let wait = if spec.paused {
        let since = reported(rollout, &ConditionType::Paused).and_then(|paused| paused.since);
        Wait::new("paused by spec.paused until promoted", since)
    } else {
        pause(rollout, status.pause_conditions.first()?)
    };
    Some(wait.remedy(command("promote")))
}

fn pause(rollout: &Rollout, PauseCondition { reason, start_time }: &PauseCondition) -> Wait {
    let (what, length) = match reason {
        PauseReason::CanaryPauseStep => ("a pause step", step_pause_length(rollout)),
        PauseReason::BlueGreenPause => ("the pause before the switch", promotion_delay(rollout)),
        PauseReason::InconclusiveAnalysisRun => ("an inconclusive analysis", None),
        PauseReason::InconclusiveExperiment => ("an inconclusive experiment", None),
        PauseReason::Other(reason) => (reason.as_str(), None),
    };
    let end = if length.is_some() { "its time is up" } else { "promoted" };
    let until = length.and_then(|length| start_time.checked_add(length).ok());
    Wait { until, ..Wait::new(format!("paused by {what} until {end}"), Some(*start_time)) }
}

fn step_pause_length(rollout: &Rollout) -> Option<SignedDuration> {
    rollout.current_step()?.pause.as_ref()?.length().ok()?
}

fn promotion_delay(rollout: &Rollout) -> Option<SignedDuration> {
    let strategy = rollout.spec.blue_green().filter(|strategy| strategy.auto_promotion_enabled != Some(false))?;
    Some(SignedDuration::from_secs(strategy.auto_promotion_seconds.into()))
}

/// Counted from the last progress, which is when the present wait began.
fn planned(Surroundings { snapshot, is_whole, .. }: &Surroundings, now: Timestamp) -> Option<Wait> {
    let status = &snapshot.rollout.status;
    // The engine would take what could not be read for missing, and say so.
    let cause = if *is_whole {
        replan::cause(snapshot, now)
    } else {
        (status.phase != Some(Phase::Healthy)).then(|| status.message.clone())
    };
    Some(Wait::new(cause?, status.condition(&ConditionType::Progressing).map(|progress| progress.last_update_time)))
}
