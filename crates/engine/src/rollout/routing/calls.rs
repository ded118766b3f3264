//! Decides which routers to call, and says what is being waited for.

use super::{first_look, routers};
use crate::plan::{Effect, Event, EventLevel, Lane};
use crate::rollout::canary::ServicePair;
use crate::rollout::draft::{Cause, Draft};
use crate::rollout::memory::{Link, Memory, Routes};
use crate::rollout::status::PATIENCE;
use crate::rollout::view::View;
use crate::traffic::{RouteCall, Traffic};

pub fn send(view: &View, routes: &Routes, traffic: &Traffic, dry_run: bool, draft: &mut Draft) {
    for router in routers(view) {
        let config = router.config.as_str().to_owned();
        let call = RouteCall { router: router.name.to_owned(), config, traffic: traffic.clone(), dry_run };
        let link = routes.link(router.name);
        let repeat = link.filter(|link| link.last_call_was(&call));
        if repeat.is_some_and(|link| link.holds(traffic)) {
            continue;
        }
        let (cause, message) = link.map_or_else(|| Link::new(call.clone()).wait(), Link::wait);
        draft.wait(cause, message);
        if repeat.is_none_or(|link| link.repeat_at().is_some_and(|time| draft.has_come(time))) {
            let events = weight_event(routes, traffic).filter(|_| repeat.is_none()).into_iter().collect();
            draft.act(draft.lane, Effect::Route(call), events);
        }
    }
}

fn weight_event(routes: &Routes, traffic: &Traffic) -> Option<Event> {
    let (from, to) = (routes.confirmed()?.canary.weight, traffic.canary.weight);
    let message = format!("Traffic weight updated from {from} to {to}");
    (from != to).then(|| Event::new(EventLevel::Detail, "TrafficWeightUpdated", message))
}

/// Asks the routers whether the routes are valid, and changes nothing.
pub fn probe(view: &View, memory: &mut Memory, draft: &mut Draft) {
    probe_with(view, memory, draft, |_| {});
}

/// Asks again, with what the current step adds: that may be what a router has refused.
pub fn probe_refused(view: &View, memory: &mut Memory, draft: &mut Draft) {
    probe_with(view, memory, draft, |traffic| first_look::add_current_step(view, traffic));
}

fn probe_with(view: &View, memory: &mut Memory, draft: &mut Draft, amend: impl FnOnce(&mut Traffic)) {
    let Some(strategy) = view.spec.canary() else { return };
    let mut traffic = first_look::assume(view, ServicePair::routed(strategy, view.stored), view.stored);
    amend(&mut traffic);
    send(view, &memory.routes, &traffic, true, draft);
    // The `Waiting` condition counts from here.
    memory.timers.since(Cause::Router, view.now);
}

/// Whether a router has yet to judge its config, and it is too early to go on without it.
pub fn awaits_first_answer(view: &View, memory: &mut Memory, draft: &mut Draft) -> bool {
    let has_judged =
        |name: &str, config: &str| memory.routes.link(name).is_some_and(|link| link.finding(config).is_some());
    !routers(view).all(|router| has_judged(router.name, router.config.as_str()))
        && !draft.has_passed(PATIENCE, memory.timers.since(Cause::Router, view.now))
}

/// Lets go of the routers that the Rollout no longer names.
pub fn release_dropped(view: &View, routes: &mut Routes, draft: &mut Draft) {
    if view.spec.traffic_routing().is_none() {
        routes.forget_traffic();
    }
    for link in routes.links().iter().filter(|link| routers(view).all(|router| router.name != link.router())) {
        if !link.is_releasing() || link.repeat_at().is_some_and(|time| draft.has_come(time)) {
            draft.act(Lane::Progress, Effect::Release { router: link.router().to_owned() }, Vec::new());
        }
    }
}
