//! The status of a Rollout that is no longer planned for, as its passes fail or take too long (rule L).

use jiff::Timestamp;
use rollweir_api::{Condition, ConditionStatus, ConditionType, Phase, Rollout};
use serde_json::json;

use crate::plan::{Kind, Verb, Write};
use crate::time::whole_seconds;

const REASON: &str = "SetAside";

/// The write that says so, unless the status does. It reads nothing of the spec, which may be what a pass fails on.
pub fn set_aside(rollout: &Rollout, cause: &str, now: Timestamp) -> Option<Write> {
    let (metadata, now) = (&rollout.metadata, whole_seconds(now));
    let mut conditions = rollout.status.conditions.clone();
    if conditions.iter().any(|it| it.kind == ConditionType::Waiting && it.reason == REASON) {
        return None;
    }
    conditions.retain(|condition| condition.kind != ConditionType::Waiting);
    conditions.push(Condition {
        kind: ConditionType::Waiting,
        status: ConditionStatus::True,
        last_update_time: now,
        last_transition_time: now,
        reason: REASON.to_owned(),
        message: cause.to_owned(),
    });
    let status = json!({"conditions": conditions, "phase": Phase::Degraded, "message": format!("{REASON}: {cause}")});
    let verb = Verb::PatchStatus(json!({"metadata": {"resourceVersion": metadata.resource_version}, "status": status}));
    Some(Write { kind: Kind::Rollout, namespace: metadata.namespace.clone(), name: metadata.name.clone(), verb })
}
