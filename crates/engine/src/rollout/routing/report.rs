//! Writes the confirmed weights into the status.

use rollweir_api::{CanaryStrategy, TrafficWeights, WeightDestination};

use super::{Aim, routers, signed};
use crate::rollout::draft::Draft;
use crate::rollout::memory::Routes;
use crate::rollout::view::View;
use crate::traffic::Verdict;

pub fn weights(view: &View, strategy: &CanaryStrategy, aim: &Aim, routes: &Routes, draft: &mut Draft) {
    if routers(view).next().is_none() {
        draft.status.canary.weights = None;
        return;
    }
    let Some(confirmed) = routes.confirmed() else { return };
    let destination = |weight: u32, service: &str, hash: &str| WeightDestination {
        weight: signed(weight),
        service_name: service.to_owned(),
        pod_template_hash: hash.to_owned(),
    };
    // An Experiment's Service is listed before any route names it, and until none may.
    let mut additional: Vec<WeightDestination> = Vec::new();
    for backend in aim.additional.iter().chain(routes.possible().iter().flat_map(|traffic| &traffic.additional)) {
        if additional.iter().all(|listed| listed.service_name != backend.service) {
            additional.push(destination(backend.weight, &backend.service, &backend.pod_template_hash));
        }
    }
    let (stable, canary) = (&confirmed.stable, &confirmed.canary);
    // Without Services, these hashes are our only record of where the routes lead.
    let canary_hash = if canary.service.is_empty() { &canary.pod_template_hash } else { &view.revisions.hash };
    let stable_hash = if stable.service.is_empty() { &stable.pod_template_hash } else { &draft.status.stable_rs };
    let mut weights = TrafficWeights {
        canary: destination(canary.weight, &strategy.canary_service, canary_hash),
        stable: destination(stable.weight, &strategy.stable_service, stable_hash),
        additional,
        verified: None,
    };

    let links = || routers(view).filter_map(|router| Some((routes.link(router.name)?, router.config.as_str())));
    let verified = links().all(|(link, config)| link.finding(config) == Some(&Verdict::Applied { verified: true }));
    let stored = view.stored.canary.weights.as_ref();
    let is_same = |stored: &&TrafficWeights| (&stored.canary, &stored.stable) == (&weights.canary, &weights.stable);
    weights.verified = match stored.filter(is_same).map(|stored| stored.verified) {
        Some(earlier @ (None | Some(true))) => earlier,
        _ => verified.then_some(true),
    };
    // After a restart the status is all we would have of a router that cannot tell what it holds.
    let is_blind = links().any(|(link, _)| link.observed().is_none());
    draft.weights_matter = stored.is_none_or(|stored| is_blind || stored.additional != weights.additional);
    draft.status.canary.weights = Some(weights);
}
