//! What the routes hold when we first meet a Rollout, as its routers tell us or else as its status does (rule K).

use rollweir_api::{RolloutStatus, Router, TrafficWeights};

use super::slot::{ServicePair, set_canary_weight};
use crate::rollout::classify::halt;
use crate::rollout::decisions::Decisions;
use crate::rollout::memory::Routes;
use crate::rollout::observe::Observation;
use crate::rollout::steps::{RouteRules, weight_at};
use crate::traffic::{Backend, HeaderRule, Observed, Traffic, Verdict};

/// The traffic that the status and the Services describe.
pub fn assume(view: &Observation, pair: ServicePair, decisions: &Decisions) -> Traffic {
    let last_completed = step_under_way(view.stored).and_then(|index| index.checked_sub(1));
    let weights = view.stored.canary.weights.clone().unwrap_or_else(|| implied_weights(view, last_completed));
    // A step that a pause holds open has had time to set its rule.
    let last_routed = if halt(view, &view.decided).is_some() { step_under_way(view.stored) } else { last_completed };
    let rules = last_routed.map(|index| RouteRules::at(view.spec.steps(), index)).unwrap_or_default();
    let mut traffic = pair.traffic(view.spec, rules);
    traffic.additional = view.experiment_backends(decisions);
    traffic.additional.retain(|backend| view.is_listed(&backend.service));
    let canary_weight = weights.canary.weight.max(0).unsigned_abs().min(traffic.total_weight);
    set_canary_weight(&mut traffic, canary_weight);
    for (backend, stored) in [(&mut traffic.stable, weights.stable), (&mut traffic.canary, weights.canary)] {
        let selected = view.service(&backend.service).map(|service| service.selected_hash().unwrap_or_default());
        backend.pod_template_hash = selected.map_or(stored.pod_template_hash, str::to_owned);
    }
    traffic
}

/// Adds the rules and the Experiment's backends that the step under way asks for, and moves no weight.
pub fn add_current_step(view: &Observation, traffic: &mut Traffic) {
    let Some(index) = step_under_way(view.stored) else { return };
    let rules = RouteRules::at(view.spec.steps(), index);
    (traffic.header_rules, traffic.mirror_rules) = (rules.header, rules.mirror);
    let has_experiment = view.spec.steps().get(index).is_some_and(|step| step.experiment.is_some());
    if has_experiment && traffic.additional.is_empty() {
        let listed = view.stored.additional_weights().iter();
        traffic.additional.extend(listed.map(|it| Backend { service: it.service_name.clone(), ..Backend::default() }));
    }
}

/// None unless an update is taking its steps.
fn step_under_way(status: &RolloutStatus) -> Option<usize> {
    let is_updating = !status.abort && !status.promote_full && !status.is_fully_promoted();
    usize::try_from(status.current_step_index.filter(|_| is_updating)?).ok()
}

/// With no router, nothing but the steps tells what the weights are.
fn implied_weights(view: &Observation, last_completed: Option<usize>) -> TrafficWeights {
    let mut weights = TrafficWeights::default();
    if view.routers().next().is_none() {
        weights.stable.pod_template_hash.clone_from(&view.stored.stable_rs);
        weights.canary.pod_template_hash.clone_from(&view.stored.current_pod_hash);
        weights.canary.weight = last_completed.map_or(0, |index| weight_at(view.spec.steps(), index, 0));
    }
    weights
}

/// Once every router has looked at its routes, takes what they found as the place to start from.
pub fn learn(view: &Observation, pair: ServicePair, routes: &mut Routes, decisions: &Decisions) {
    let has_looked = |router: &Router| match routes.finding(*router) {
        // A router that is blocked or refuses, and has read nothing, has yet to look.
        Some(Verdict::Blocked(_) | Verdict::Invalid { .. }) => observed_by(routes, *router).is_some(),
        finding => finding.is_some(),
    };
    let have_all_looked = view.routers().all(|router| has_looked(&router));
    // One router that is down must not keep an abort from the others, if they lead to a canary at all.
    let has_canary =
        |router: Router| observed_by(routes, router).is_none_or(|it| it.canary_hash != decisions.stable_hash);
    let must_hurry = decisions.abort && view.routers().filter(has_looked).any(has_canary);
    let sent = if have_all_looked && routes.is_guessed { routes.drop_guesses() } else { Vec::new() };
    if !routes.possible().is_empty() || !(have_all_looked || must_hurry) {
        return;
    }
    let mut traffic = assume(view, pair, decisions);
    let mut found: Vec<_> = view.routers().filter_map(|router| observed_by(routes, router)).collect();
    let mut other_states = Vec::new();
    if !found.is_empty() {
        // Routers may disagree, and no weight may rise on one of them just because another has it.
        found.sort_by_key(|observed| observed.canary_weight);
        for count in 1..found.len() {
            let mut lower = traffic.clone();
            correct(view, &mut lower, &found[..count]);
            other_states.push(lower);
        }
        correct(view, &mut traffic, &found);
        // A router that has yet to look may hold any weight, for any canary.
        for weight in [0, traffic.total_weight].into_iter().filter(|_| !have_all_looked) {
            let unknown = other_states.push_mut(traffic.clone());
            unknown.canary.pod_template_hash.clear();
            set_canary_weight(unknown, weight);
        }
    } else if decisions.abort && view.spec.canary().is_some_and(|canary| !canary.dynamic_stable_scale) {
        // The status trails the routes, and repeating its weight could undo the abort. But that weight may still hold,
        // and then the stable revision needs a pod before it gets the rest.
        other_states.extend((traffic.canary.weight > 0).then(|| traffic.clone()));
        traffic.stable.weight += std::mem::take(&mut traffic.canary.weight);
    }
    routes.is_guessed = !have_all_looked && !other_states.is_empty();
    other_states.into_iter().chain([traffic]).chain(sent).for_each(|state| routes.suppose(state));
}

fn observed_by<'a>(routes: &'a Routes, router: Router) -> Option<&'a Observed> {
    routes.router(router.name)?.observed()
}

fn correct(view: &Observation, traffic: &mut Traffic, found: &[&Observed]) {
    let is_wiped = view.stored.stable_rs.is_empty() && !view.revisions.is_promoted();
    // The weights of a route that no controller has written yet mean nothing.
    let is_ours = view.stored.canary.weights.is_some() || !view.stored.is_fully_promoted() || is_wiped;
    let highest = found.iter().map(|observed| observed.canary_weight).max().filter(|_| is_ours);
    set_canary_weight(traffic, highest.unwrap_or(0).min(traffic.total_weight));

    let stable_hash = found.iter().rev().map(|observed| &observed.stable_hash).find(|hash| !hash.is_empty());
    let canary_hash = found.iter().rev().map(|observed| &observed.canary_hash).find(|hash| !hash.is_empty());
    for (backend, hash) in [(&mut traffic.stable, stable_hash), (&mut traffic.canary, canary_hash)] {
        if let Some(hash) = hash {
            backend.pod_template_hash.clone_from(hash);
        }
    }

    // Only the names matter: rules are always sent as the steps define them.
    let names = found.iter().flat_map(|observed| &observed.managed_rules);
    traffic.header_rules = names.map(|name| HeaderRule { name: name.clone(), matches: Vec::new() }).collect();
    traffic.mirror_rules.clear();
}
