//! Moves a canary's traffic towards its target, by single changes that are each safe (rule A).
//!
//! A pointer moves while its slot is idle, or onto pods that can carry the slot's weight. A weight rises once the
//! pointer has settled and the pods are there.

pub mod calls;
mod next;
mod pointers;
mod weights;

use std::time::Duration;

pub use self::next::RoutePlanner;
pub use self::weights::confirmed_weights;
use crate::rollout::memory::Routes;
use crate::rollout::moves::Agenda;
use crate::time::after;
use crate::traffic::Traffic;

/// Where the traffic stands.
#[derive(Debug)]
pub struct Shift {
    /// The canary weight that it is moving to: the target's, or less while the canary cannot serve.
    pub target_weight: i32,
    /// The lowest canary weight that a route may hold now.
    pub lowest: i32,
    /// Whether every router has confirmed what it was last asked.
    pub in_sync: bool,
    /// Whether that is the target.
    pub arrived: bool,
    /// With no router to ask, the next state.
    pub supposed: Option<Traffic>,
}

pub fn shift(planner: &RoutePlanner, routes: &Routes, agenda: &mut Agenda) -> Shift {
    let (view, slots, target_weight) = (planner.view, planner.slots, planner.target_weight());
    let next = planner.next(target_weight, agenda);
    let selectors_at_rest = planner.move_selectors(agenda);
    let in_sync = slots.is_applied && slots.possible.last() == next.as_ref();
    let arrived =
        in_sync && selectors_at_rest && next.as_ref().is_some_and(|next| planner.is_target(next, target_weight));
    // With nothing safe to write, a dry run still keeps the routes claimed and watched.
    let next = next.filter(|_| !slots.is_assumed);
    let assumed = slots.possible.first().filter(|_| slots.is_assumed);
    if let Some(traffic) = next.as_ref().or(routes.next_probe()).or(assumed) {
        calls::send(view, routes, traffic, next.is_none(), agenda);
    }
    let supposed = next.filter(|_| !in_sync && view.routers().next().is_none());
    if supposed.is_some() {
        agenda.waits.wake_at(after(view.now, Duration::from_millis(1)));
    }
    Shift { target_weight, lowest: slots.canary.lowest, in_sync, arrived, supposed }
}
