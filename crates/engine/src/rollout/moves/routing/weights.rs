//! The weights that the routers have confirmed, as the status gives them.

use rollweir_api::{TrafficWeights, WeightDestination};

use super::next::RoutePlanner;
use crate::rollout::arithmetic::signed;
use crate::rollout::memory::Routes;
use crate::traffic::Verdict;

/// Also says whether a change of them must be stored at once.
pub fn confirmed_weights(planner: &RoutePlanner, routes: &Routes, stable_hash: &str) -> (Option<TrafficWeights>, bool) {
    let RoutePlanner { view, strategy, target, .. } = planner;
    let stored = view.stored.canary.weights.as_ref();
    if view.routers().next().is_none() {
        return (None, false);
    }
    let Some(confirmed) = routes.confirmed() else { return (stored.cloned(), false) };
    let destination = |weight: u32, service: &str, hash: &str| WeightDestination {
        weight: signed(weight),
        service_name: service.to_owned(),
        pod_template_hash: hash.to_owned(),
    };
    // An Experiment's Service is listed before any route names it, and until none may.
    let mut additional: Vec<WeightDestination> = Vec::new();
    for backend in target.additional.iter().chain(routes.possible().iter().flat_map(|traffic| &traffic.additional)) {
        if additional.iter().all(|listed| listed.service_name != backend.service) {
            additional.push(destination(backend.weight, &backend.service, &backend.pod_template_hash));
        }
    }
    let (stable, canary) = (&confirmed.stable, &confirmed.canary);
    // Without Services, these hashes are our only record of where the routes lead.
    let canary_hash = if canary.service.is_empty() { &canary.pod_template_hash } else { &view.revisions.hash };
    let stable_hash = if stable.service.is_empty() { &stable.pod_template_hash } else { stable_hash };
    let mut weights = TrafficWeights {
        canary: destination(canary.weight, &strategy.canary_service, canary_hash),
        stable: destination(stable.weight, &strategy.stable_service, stable_hash),
        additional,
        verified: None,
    };

    let called = || view.routers().filter_map(|router| Some((routes.router(router.name)?, router.config.as_str())));
    let verified = called().all(|(calls, config)| calls.finding(config) == Some(&Verdict::Applied { verified: true }));
    let is_same = |stored: &&TrafficWeights| (&stored.canary, &stored.stable) == (&weights.canary, &weights.stable);
    weights.verified = match stored.filter(is_same).map(|stored| stored.verified) {
        Some(earlier @ (None | Some(true))) => earlier,
        _ => verified.then_some(true),
    };
    // After a restart the status is all we would have of a router that cannot tell what it holds.
    let is_blind = called().any(|(calls, _)| calls.observed().is_none());
    let must_store = stored.is_none_or(|stored| is_blind || stored.additional != weights.additional);
    (Some(weights), must_store)
}
