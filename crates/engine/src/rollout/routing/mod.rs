//! Moves a canary's traffic towards its aim, by single changes that are each safe (rule A).
//!
//! Traffic reaches pods through two slots, stable and canary. A slot has a weight, and points at a revision by its
//! Service's selector, by the hash that routers are given, or by both. A pointer moves while its slot is idle, or onto
//! pods that can carry the slot's weight. A weight rises once the pointer has settled and the pods are there.

mod calls;
mod first_look;
mod next;
mod pointers;
mod report;
mod slot;

use std::time::Duration;

use rollweir_api::{CanaryStrategy, Router};

pub use self::calls::{awaits_first_answer, probe, probe_refused, release_dropped};
use self::next::Situation;
use self::slot::{Certainty, Role, Slot};
use super::arithmetic::Scale;
use super::canary::ServicePair;
use super::draft::Draft;
use super::memory::{ANY_REVISION, Memory};
use super::steps::Rules;
use super::view::View;
use crate::traffic::Backend;

/// Where the traffic should end up. The default is all of it on the stable revision.
#[derive(Clone, Debug, Default)]
pub struct Aim {
    pub weight: i32,
    /// The canary's size.
    pub pods: i32,
    /// Whether `setCanaryScale` chose that size, so that it stands for any weight.
    pub has_fixed_size: bool,
    pub rules: Rules,
    pub additional: Vec<Backend>,
    /// Whether there is a canary that may gain traffic: neither promoted nor aborted.
    pub is_updating: bool,
    /// While a pause forbids progress: the weight that the completed steps had reached.
    pub halted_at: Option<i32>,
    /// Whether traffic must leave the canary for a while, as its only pod is to be restarted.
    pub is_vacating: bool,
    pub skips_steps: bool,
}

impl Aim {
    /// What a header or mirror rule counts for when pods are sized.
    pub fn least_load(&self) -> i32 {
        (self.rules != Rules::default()).into()
    }
}

/// Where the traffic stands.
#[derive(Clone, Copy, Debug)]
pub struct Shift {
    /// The canary weight that it is moving to: the aim's, or less while the canary cannot serve.
    pub heading: i32,
    /// The lowest canary weight that a route may hold now.
    pub lowest: i32,
    /// Whether every router has confirmed what it was last asked.
    pub in_sync: bool,
    /// Whether that is the aim.
    pub arrived: bool,
}

pub fn routers<'a>(view: &View<'a>) -> impl Iterator<Item = Router<'a>> + use<'a> {
    view.spec.traffic_routing().into_iter().flat_map(|routing| routing.routers())
}

pub fn shift(view: &View, strategy: &CanaryStrategy, aim: &Aim, memory: &mut Memory, draft: &mut Draft) -> Shift {
    let pair = ServicePair::routed(strategy, &draft.status);
    let routes = &mut memory.routes;
    routes.align(pair.stable);
    first_look::learn(view, pair, routes, &draft.status);
    let in_sync = routes.confirm(&routers(view).map(|router| router.name).collect::<Vec<_>>());
    let assumed = routes.possible().is_empty().then(|| first_look::assume(view, pair, &draft.status));
    let possible = if assumed.is_some() { assumed.as_slice() } else { routes.possible() };
    let is_known = routes.confirmed().is_some();
    // An abort goes by what was read, as a route that is never acknowledged must not keep traffic on the canary.
    // So does a retry that comes before the abort's weight is confirmed, or no weight would ever be safe again.
    let has_moved = possible.windows(2).any(|pair| pair[0].canary.weight != pair[1].canary.weight);
    let certainty = if is_known {
        Certainty::Confirmed
    } else if draft.status.abort || has_moved {
        Certainty::Read
    } else {
        Certainty::None
    };

    let timers = &mut memory.timers;
    let [stable, canary] =
        [Role::Stable, Role::Canary].map(|role| Slot::read(view, role, pair, possible, certainty, timers));
    let scale = Scale::of(view.spec);
    let situation = Situation { view, strategy, scale, aim, pair, stable, canary, possible };
    let loads = if is_known { situation.loads() } else { vec![(ANY_REVISION, scale.total)] };
    memory.loads.record(&loads, view.now, view.settings.drain);

    let heading = situation.heading();
    let next = situation.next(heading, draft);
    let selectors_at_rest = situation.move_selectors(draft);
    let in_sync = in_sync && possible.last() == next.as_ref();
    let arrived = in_sync && selectors_at_rest && next.as_ref().is_some_and(|next| situation.is_aim(next, heading));
    report::weights(view, strategy, aim, routes, draft);
    // With nothing safe to write, a dry run still keeps the routes claimed and watched.
    let next = next.as_ref().filter(|_| assumed.is_none());
    if let Some(traffic) = next.or(routes.next_probe()).or(assumed.as_ref()) {
        calls::send(view, routes, traffic, next.is_none(), draft);
    }
    let shift = Shift { heading, lowest: situation.canary.lowest, in_sync, arrived };
    // `trafficRouting: {}` sizes pods as a router would, and whatever it asks holds at once.
    if let Some(next) = next.filter(|_| !in_sync && routers(view).next().is_none()).cloned() {
        routes.suppose(next);
        draft.has_passed(Duration::from_millis(1), view.now);
    }
    shift
}

/// A weight as the spec and the status write it.
fn signed(weight: u32) -> i32 {
    weight.try_into().unwrap_or(i32::MAX)
}
