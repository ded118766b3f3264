//! The phase and its message, which Argo CD and the kubectl plugins show.

use rollweir_api::{ConditionType, Phase, RolloutStatus};

use crate::rollout::clearance::GateKind;
use crate::rollout::observe::Observation;
use crate::rollout::reasons::{ABORTED, TIMED_OUT};
use crate::rollout::waits::Cause;

pub fn update(view: &Observation, traffic_at_rest: bool, status: &mut RolloutStatus) {
    let (phase, message) = assess(view, traffic_at_rest, status);
    (status.phase, status.message) = (Some(phase), message);
}

fn assess(view: &Observation, traffic_at_rest: bool, status: &RolloutStatus) -> (Phase, String) {
    let progressing = status.condition(&ConditionType::Progressing);
    let failed = progressing.filter(|condition| [ABORTED, TIMED_OUT].contains(&condition.reason.as_str()));
    if let Some(condition) = Cause::Stable.named_in(status).or(status.condition(&ConditionType::InvalidSpec)).or(failed)
    {
        return (Phase::Degraded, format!("{}: {}", condition.reason, condition.message));
    }
    if view.spec.paused {
        return (Phase::Paused, "manually paused".to_owned());
    }
    if let Some(pause) = status.pause_conditions.first() {
        return (Phase::Paused, pause.reason.to_string());
    }
    if let Some(gate) = GateKind::named_in(status).and(status.condition(&ConditionType::Waiting)) {
        return (Phase::Progressing, gate.message.to_string());
    }
    let Some(what) = unfinished(view, status).or((!traffic_at_rest).then_some("waiting for traffic to be routed"))
    else {
        return (Phase::Healthy, String::new());
    };
    let router = [Cause::Router, Cause::Budget, Cause::Turn].into_iter().find_map(|cause| cause.named_in(status));
    (Phase::Progressing, router.map_or_else(|| what.to_owned(), |waiting| format!("{what}: {}", waiting.message)))
}

fn unfinished(view: &Observation, status: &RolloutStatus) -> Option<&'static str> {
    let is_blue_green = view.spec.blue_green().is_some();
    let is_plain = !is_blue_green && view.spec.traffic_routing().is_none();
    let is_updating = !status.is_fully_promoted();
    let has_switched = status.blue_green.active_selector == status.current_pod_hash;
    let post_promotion = status.blue_green.post_promotion_analysis_run_status.as_ref();
    let stages = [
        (view.spec.restart_at.is_some_and(|time| status.restarted_at != Some(time)), "rollout is restarting"),
        (status.updated_replicas < view.replicas(), "more replicas need to be updated"),
        (status.available_replicas < status.updated_replicas, "updated replicas are still becoming available"),
        (is_blue_green && !has_switched, "active service cutover pending"),
        (is_updating && post_promotion.is_some_and(|run| !run.status.is_final()), "waiting for analysis to complete"),
        (is_updating && is_blue_green, "waiting for post-promotion verification to complete"),
        (is_plain && status.replicas > status.updated_replicas, "old replicas are pending termination"),
        (is_updating, "waiting for all steps to complete"),
    ];
    stages.into_iter().find_map(|(applies, message)| applies.then_some(message))
}
