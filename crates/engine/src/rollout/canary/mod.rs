//! The canary strategy: the pods and traffic for the current step, then whether that step is complete.

mod plain;
mod progress;
mod routed;

use rollweir_api::{BlueGreenStatus, CanaryStrategy, PauseReason, PingPongSide, RolloutStatus};

use super::Memory;
use super::draft::Draft;
use super::pass::Steering;
use super::retirement::Sizes;
use super::view::View;

pub struct Outcome {
    pub sizes: Sizes,
    /// Whether pods and traffic are where the current step wants them.
    pub reached: bool,
    pub traffic_at_rest: bool,
}

pub fn steer(
    view: &View,
    strategy: &CanaryStrategy,
    memory: &mut Memory,
    draft: &mut Draft,
    resumed: bool,
) -> Steering {
    draft.status.blue_green = BlueGreenStatus::default();
    let mut outcome = if strategy.traffic_routing.is_some() {
        routed::steer(view, strategy, memory, draft)
    } else {
        draft.status.canary.weights = None;
        plain::steer(view, strategy, &memory.unseen, draft)
    };
    if is_halted(view, &draft.status) {
        outcome.sizes = Sizes::default();
    }
    if !draft.status.abort && !view.revisions.is_promoted() && view.revisions.new.is_some() {
        progress::advance(view, strategy, outcome.reached, resumed, draft);
    }
    Steering { sizes: outcome.sizes, traffic_at_rest: outcome.traffic_at_rest }
}

/// Whether a pause forbids all progress, where a step's pause only waits. An abort outranks it.
pub fn is_halted(view: &View, status: &RolloutStatus) -> bool {
    !status.abort && (view.spec.paused || status.pause_condition(&PauseReason::InconclusiveAnalysisRun).is_some())
}

/// The names of a stable and a canary Service. Either may be empty.
#[derive(Clone, Copy, Debug)]
pub struct ServicePair<'a> {
    pub stable: &'a str,
    pub canary: &'a str,
    /// Whether the two trade roles on promotion, so that the idle one keeps its selector.
    pub is_ping_pong: bool,
}

impl<'a> ServicePair<'a> {
    pub fn fixed(strategy: &'a CanaryStrategy) -> Self {
        Self { stable: &strategy.stable_service, canary: &strategy.canary_service, is_ping_pong: false }
    }

    pub fn ping_pong(strategy: &'a CanaryStrategy, status: &RolloutStatus) -> Option<Self> {
        let pair = strategy.ping_pong.as_ref()?;
        let (ping, pong) = (pair.ping_service.as_str(), pair.pong_service.as_str());
        let ping_is_stable = status.canary.stable_ping_pong == Some(PingPongSide::Ping) || status.stable_rs.is_empty();
        let (stable, canary) = if ping_is_stable { (ping, pong) } else { (pong, ping) };
        Some(Self { stable, canary, is_ping_pong: true })
    }

    /// The pair that routes point at.
    pub fn routed(strategy: &'a CanaryStrategy, status: &RolloutStatus) -> Self {
        Self::ping_pong(strategy, status).unwrap_or(Self::fixed(strategy))
    }
}
