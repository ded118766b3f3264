//! What keeps a Rollout from going on as planned.

use rollweir_api::{ConditionStatus, ConditionType, PauseReason, Phase, ReplicaSet, Rollout};
use rollweir_engine::rollout::{AWAITS_TURN, GateKind};

use crate::explain::pod_troubles;
use crate::health::Health;
use crate::objects::Family;

/// By its status alone.
pub fn trouble(rollout: &Rollout, health: &Health) -> Option<String> {
    let status = &rollout.status;
    let holding = |kind| status.condition(kind).filter(|condition| condition.status == ConditionStatus::True);
    let waiting =
        holding(&ConditionType::Waiting).filter(|it| it.reason != AWAITS_TURN && GateKind::named_in(status).is_none());
    let reported = holding(&ConditionType::ReplicaFailure).or(waiting);
    let is_planned =
        |reason: &PauseReason| matches!(reason, PauseReason::CanaryPauseStep | PauseReason::BlueGreenPause);
    match reported {
        _ if crate::health::unseen_change(rollout).is_some() => Some(health.message.clone()),
        _ if status.abort || status.condition(&ConditionType::InvalidSpec).is_some() => Some(health.message.clone()),
        Some(condition) => Some(format!("{}: {}", condition.reason, condition.message)),
        None if health.phase == Phase::Degraded => Some(health.message.clone()),
        None => status.pause_conditions.iter().find(|pause| !is_planned(&pause.reason)).map(|it| it.reason.to_string()),
    }
}

/// The pod that is at fault, if it is pods that the Rollout waits for.
pub fn of_pods(Rollout { status, .. }: &Rollout, replica_sets: &[ReplicaSet], family: &Family<'_>) -> Option<String> {
    status.condition(&ConditionType::Waiting).filter(|it| !status.abort && it.reason == "PodsUnavailable")?;
    Some(pod_troubles(replica_sets, family).first()?.headline())
}
