//! What the release gates need to know of a Rollout. All of it comes from the stored object, so a new leader counts
//! exactly as the last one did.

use jiff::Timestamp;
use rollweir_api::{ConditionType, Rollout, RolloutSpec};

use super::arithmetic::leeway;
use super::classify::Position;
use super::clearance::{GROUP_ABORT, Mark};
use super::reasons::{ABORTED, QUEUED, reason};
use super::settings::{is_let_through, priority};
use super::target::at_position;

#[derive(Clone, Debug, PartialEq)]
pub struct Standing {
    pub stage: Stage,
    /// That of the update which `stage` is about.
    pub hash: String,
    /// When it was first seen, or retried.
    pub arrived_at: Option<Timestamp>,
    pub priority: i32,
    /// Whether a person has let it through.
    pub is_exempt: bool,
    /// The most pods beyond `replicas` that an update needs.
    pub surge: u32,
    /// Those that it has now. A queued update's do not count, or two could wait for each other's.
    pub surplus: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    AtRest,
    Queued,
    /// With the last mark that it has passed.
    Running(Mark),
    /// With the time, while the abort stands and is its own, not its group's.
    Aborted(Option<Timestamp>),
}

impl Standing {
    pub fn of(rollout: &Rollout) -> Self {
        let (spec, status) = (&rollout.spec, &rollout.status);
        let stage = stage(rollout);
        let surplus = if stage == Stage::Queued { 0 } else { status.replicas.saturating_sub(spec.replicas()) };
        Self {
            stage,
            hash: status.current_pod_hash.clone(),
            arrived_at: status.condition(&ConditionType::Completed).map(|it| it.last_update_time),
            priority: priority(&rollout.metadata).unwrap_or(0),
            is_exempt: status.promote_full || is_let_through(&rollout.metadata, &status.current_pod_hash),
            surge: surge(spec).max(0).unsigned_abs(),
            surplus: surplus.max(0).unsigned_abs(),
        }
    }
}

fn stage(Rollout { spec, status, .. }: &Rollout) -> Stage {
    if status.is_fully_promoted() || status.stable_rs.is_empty() {
        return Stage::AtRest;
    }
    match reason(status) {
        QUEUED => Stage::Queued,
        ABORTED => {
            let progressing = status.condition(&ConditionType::Progressing);
            let is_own = progressing.is_some_and(|it| !it.message.ends_with(GROUP_ABORT));
            Stage::Aborted(status.aborted_at.filter(|_| status.abort && is_own))
        }
        _ if spec.blue_green().is_some() && status.blue_green.active_selector != status.current_pod_hash => {
            Stage::Running(Mark::Step(0))
        }
        _ => {
            let index = status.current_step_index.and_then(|index| index.try_into().ok());
            Stage::Running(Mark::of_step(spec, index.unwrap_or(0)))
        }
    }
}

fn surge(spec: &RolloutSpec) -> i32 {
    let replicas = spec.replicas();
    if spec.blue_green().is_some() {
        return replicas;
    }
    if spec.traffic_routing().is_none() {
        return leeway(spec).surge.min(replicas);
    }
    // A step's canary pods come before the stable revision gives up any for them.
    let (mut stable, mut most) = (replicas, 0);
    for index in 0..=spec.steps().len() {
        let pods = at_position(spec, Position::Step(index)).pods;
        most = most.max(pods.canary.saturating_add(stable.max(pods.stable)).saturating_sub(replicas));
        stable = pods.stable;
    }
    most
}
