//! Stage 3: where the traffic is, and where it has lately been.
//!
//! A routed canary's traffic reaches pods through two slots, stable and canary. A slot has a weight, and points at a
//! revision by its Service's selector, by the hash that routers are given, or by both.

pub mod first_look;
mod slot;

use std::borrow::Cow;

use self::slot::Certainty;
pub use self::slot::{Role, ServicePair, Slot, set_canary_weight};
use crate::rollout::classify::{Class, UpdateState};
use crate::rollout::memory::{ANY_REVISION, Feeding, KnownTraffic, RecentWeights, Routes};
use crate::rollout::observe::{Hold, Objector, Observation};
use crate::rollout::waits::{Cause, Fact, PATIENCE, Waits};
use crate::traffic::Traffic;

pub struct TrafficNow<'a> {
    pub routes: &'a Routes,
    pub recent_weights: &'a RecentWeights,
    /// For a routed canary whose traffic may move.
    pub slots: Option<Slots<'a>>,
    /// Whether a failing router has kept a running Experiment from its traffic for a while.
    pub starves_experiment: bool,
}

pub struct Slots<'a> {
    pub pair: ServicePair<'a>,
    pub stable: Slot<'a>,
    pub canary: Slot<'a>,
    /// Every state that a route may hold; the last is the one most recently sent.
    pub possible: Cow<'a, [Traffic]>,
    /// Whether no router has looked yet, so that `possible` holds only what the status says.
    pub is_assumed: bool,
    /// Whether every router has applied the last state sent.
    pub is_applied: bool,
}

pub fn locate<'a>(
    view: &Observation<'a>,
    class: &Class,
    known: &'a mut KnownTraffic,
    waits: &mut Waits,
) -> TrafficNow<'a> {
    let routed = view.spec.canary().filter(|strategy| strategy.traffic_routing.is_some());
    if routed.is_none() && !matches!(class.state, UpdateState::Held { .. }) {
        known.routes.forget_traffic();
    }
    let pair = routed.filter(|_| class.state.steers()).map(|strategy| ServicePair::routed(strategy, &class.decisions));
    let mut is_applied = false;
    if let Some(pair) = pair {
        known.routes.align(pair.stable);
        first_look::learn(view, pair, &mut known.routes, &class.decisions);
        is_applied = known.routes.confirm(&view.routers().map(|router| router.name).collect::<Vec<_>>());
    }
    let starves_experiment = note_feeding(view, class, known, waits).unwrap_or(false);
    let (routes, recent_weights) = (&known.routes, &mut known.recent_weights);
    let slots = pair.map(|pair| read_slots(view, class, pair, routes, is_applied, waits));
    if let Some(slots) = &slots {
        let everything = vec![(ANY_REVISION, view.spec.max_traffic_weight().max(1))];
        let weights = if routes.confirmed().is_some() { slots.weights(&view.revisions.hash) } else { everything };
        recent_weights.record(&weights, view.now, view.settings.drain);
    } else if let Some(strategy) = view.spec.blue_green().filter(|_| class.state.steers()) {
        let selected = view.service(&strategy.active_service).and_then(|service| service.selected_hash());
        let possible =
            view.notes.unconfirmed.selections(&strategy.active_service).chain(selected.or(Some(ANY_REVISION)));
        recent_weights.record(&Vec::from_iter(possible.map(|hash| (hash, 100))), view.now, view.settings.drain);
    }
    TrafficNow { routes, recent_weights, slots, starves_experiment }
}

/// Remembers whether a weighted Experiment has had its traffic, and says whether a router keeps failing it.
fn note_feeding(view: &Observation, class: &Class, known: &mut KnownTraffic, waits: &mut Waits) -> Option<bool> {
    let uid = &view.weighted_experiment(&class.decisions).filter(|it| !it.status.phase.is_final())?.metadata.uid;
    let router_fails = match class.state {
        UpdateState::Held { why: Hold::Invalid(Objector::Router, _), .. } => true,
        UpdateState::Held { .. } => return None,
        _ => view.routers().filter_map(|it| known.routes.router(it.name)).any(|calls| calls.wait().0 == Cause::Router),
    };
    let feeding = match known.routes.confirmed() {
        Some(traffic) if !traffic.additional.is_empty() => Feeding::Served,
        _ if router_fails => Feeding::RouterFailed,
        _ => Feeding::Awaited,
    };
    known.experiment = Some((uid.clone(), view.feeding.map_or(feeding, |earlier| earlier.max(feeding))));
    Some(feeding == Feeding::RouterFailed && waits.has_lasted(Fact::ExperimentStarves { uid }, PATIENCE))
}

fn read_slots<'a>(
    view: &Observation<'a>,
    class: &Class,
    pair: ServicePair<'a>,
    routes: &'a Routes,
    is_applied: bool,
    waits: &mut Waits,
) -> Slots<'a> {
    let (mut possible, is_assumed) = (Cow::Borrowed(routes.possible()), routes.possible().is_empty());
    if is_assumed {
        possible.to_mut().push(first_look::assume(view, pair, &class.decisions));
    }
    // An abort goes by what was read, as a route that is never acknowledged must not keep traffic on the canary.
    // So does a retry that comes before the abort's weight is confirmed, or no weight would ever be safe again.
    let has_moved = possible.windows(2).any(|pair| pair[0].canary.weight != pair[1].canary.weight);
    let certainty = match routes.confirmed() {
        Some(_) => Certainty::Confirmed,
        None if class.state.falls_back() || has_moved => Certainty::Read,
        None => Certainty::None,
    };
    let [stable, canary] =
        [Role::Stable, Role::Canary].map(|role| Slot::read(view, role, pair, &possible, certainty, waits));
    Slots { pair, stable, canary, possible, is_assumed, is_applied }
}

impl Slots<'_> {
    /// Each revision that traffic may reach, with its weight.
    fn weights(&self, new_hash: &str) -> Vec<(&str, i32)> {
        let mut weights = Vec::new();
        for slot in [&self.stable, &self.canary] {
            let routed = self.possible.iter().map(|traffic| slot.role.backend(traffic).pod_template_hash.as_str());
            // An idle pointer still holds an old revision's pods, for whoever reaches them past the weights.
            let holds_idle = |hash: &&str| *hash != ANY_REVISION && !self.pair.is_ping_pong;
            let routed = routed.filter(|hash| slot.load > 0 || (holds_idle(hash) && *hash != new_hash));
            let selected = slot.selected().into_iter().chain(slot.may_select.iter().copied());
            let selected = selected.filter(|hash| slot.load > 0 || holds_idle(hash));
            weights.extend(routed.chain(selected).map(|hash| (hash, slot.load)));
        }
        weights
    }
}
