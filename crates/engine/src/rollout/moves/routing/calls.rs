//! Decides which routers to call, and says what is being waited for.

use crate::plan::{Effect, Event, EventLevel, Lane};
use crate::rollout::locate::{ServicePair, first_look};
use crate::rollout::memory::{RouterCalls, Routes};
use crate::rollout::moves::Agenda;
use crate::rollout::observe::Observation;
use crate::rollout::waits::{Cause, Fact};
use crate::traffic::{RouteCall, Traffic};

pub fn send(view: &Observation, routes: &Routes, traffic: &Traffic, dry_run: bool, agenda: &mut Agenda) {
    for router in view.routers() {
        let config = router.config.as_str().to_owned();
        make(RouteCall { router: router.name.to_owned(), config, traffic: traffic.clone(), dry_run }, routes, agenda);
    }
}

/// Makes the call unless it has been applied, and says whether it has.
pub fn make(call: RouteCall, routes: &Routes, agenda: &mut Agenda) -> bool {
    let calls = routes.router(&call.router);
    let repeat = calls.filter(|calls| calls.last_call_was(&call));
    if repeat.is_some_and(|calls| calls.holds(&call.traffic)) {
        return true;
    }
    let (cause, message) = calls.map_or_else(|| RouterCalls::new(call.clone()).wait(), RouterCalls::wait);
    agenda.waits.on(cause, message);
    if repeat.is_none_or(|calls| calls.repeat_at().is_some_and(|time| !agenda.waits.until(time))) {
        let events = weight_event(routes, &call.traffic).filter(|_| repeat.is_none()).into_iter().collect();
        agenda.act(agenda.lane, Effect::Route(call), events);
    }
    false
}

fn weight_event(routes: &Routes, traffic: &Traffic) -> Option<Event> {
    let (from, to) = (routes.confirmed()?.canary.weight, traffic.canary.weight);
    let message = format!("Traffic weight updated from {from} to {to}");
    (from != to).then(|| Event::new(EventLevel::Detail, "TrafficWeightUpdated", message))
}

/// Asks the routers whether the routes are valid, and changes nothing. After a refusal it asks with what the current
/// step adds, which may be what was refused.
pub fn probe(view: &Observation, routes: &Routes, was_refused: bool, agenda: &mut Agenda) {
    let Some(strategy) = view.spec.canary() else { return };
    let mut traffic = first_look::assume(view, ServicePair::routed(strategy, &view.decided), &view.decided);
    if was_refused {
        first_look::add_current_step(view, &mut traffic);
    }
    send(view, routes, &traffic, true, agenda);
    // The `Waiting` condition counts from here.
    agenda.waits.since(Fact::Waits(Cause::Router));
}

/// Lets go of the routers that the Rollout no longer names, but for one that is `still_asked`.
pub fn release_dropped(view: &Observation, routes: &Routes, still_asked: Option<&str>, agenda: &mut Agenda) {
    let is_dropped = |name: &str| still_asked != Some(name) && view.routers().all(|router| router.name != name);
    for calls in routes.routers().iter().filter(|calls| is_dropped(calls.router())) {
        if !calls.is_releasing() || calls.repeat_at().is_some_and(|time| !agenda.waits.until(time)) {
            agenda.act(Lane::Progress, Effect::Release { router: calls.router().to_owned() }, Vec::new());
        }
    }
}
