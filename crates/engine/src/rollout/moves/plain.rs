//! A canary without routing: pods are traded between revisions within `maxSurge` and `maxUnavailable`.

use rollweir_api::CanaryStrategy;

use super::retirement::Sizes;
use super::writes::services;
use super::{Agenda, Findings, Moves};
use crate::rollout::arithmetic::{Split, is_enough, leeway, narrow};
use crate::rollout::locate::ServicePair;
use crate::rollout::observe::{Observation, Revision};

pub fn steer(found: Findings, strategy: &CanaryStrategy, agenda: &mut Agenda) -> (Sizes, Moves) {
    let Findings { view, class, target, .. } = found;
    let (revisions, target) = (&view.revisions, target.pods);
    let mut sizes = trade(view, target);
    let is_finishing = class.decisions.step_index() >= strategy.steps.len();
    let mut traffic_at_rest = true;
    for pair in [ServicePair::fixed(strategy)].into_iter().chain(ServicePair::ping_pong(strategy, &class.decisions)) {
        traffic_at_rest &= follow(found, pair, is_finishing, &mut sizes, agenda);
    }
    let has_canary = is_enough(strategy, view.new_available(), target.canary);
    // A stable revision that cannot make its pods must not hold up the update that mends it.
    let is_done = |stable: Revision| match stable.set.replica_failure() {
        Some(_) => stable.set.status.replicas <= target.stable,
        None => stable.set.status.replicas == target.stable,
    };
    let others_are_done = revisions.old().all(|old| old.set.status.available_replicas == 0)
        && revisions.stable.is_some_and(|stable| stable.size() == target.stable && is_done(stable));
    // The last pods of the stable revision may go after the promotion.
    let reached = has_canary
        && !found.target.falls_short
        && (is_finishing || (view.new_size() == target.canary && others_are_done));
    (sizes, Moves { reached, traffic_at_rest, ..Moves::default() })
}

/// The next sizes on the way to `target`. Each is safe whether or not the others are written.
fn trade(view: &Observation, target: Split) -> Sizes {
    let revisions = &view.revisions;
    let (replicas, leeway) = (i64::from(view.replicas()), leeway(view.spec));
    // Nothing is given up for a ReplicaSet that could not be created.
    let unavailable = if revisions.new.is_some() { leeway.unavailable.into() } else { 0 };

    let known_size = |name: &str| revisions.all.iter().find(|it| it.name() == name).map_or(0, |it| it.size());
    let unconfirmed_growth: i64 =
        view.notes.unconfirmed.sizes().map(|(name, size)| i64::from(size - known_size(name)).max(0)).sum();
    let mut room = replicas + i64::from(leeway.surge) - revisions.total(Revision::size) - unconfirmed_growth;
    let mut spare = revisions.total(|revision| revision.available) - (replicas - unavailable);
    let mut sizes = Sizes::default();

    let has_old_pods = revisions.old().any(|old| old.size() > 0);
    for old in revisions.old().filter(|old| old.size() > 0) {
        let given_up = spare.clamp(0, old.available.into());
        spare -= given_up;
        sizes.set(old.name(), narrow(i64::from(old.available) - given_up));
    }
    // Until the new ReplicaSet exists, the stable one makes up the number.
    let lacking = narrow(replicas - revisions.old().map(|old| i64::from(old.size())).sum::<i64>());
    let stable_target = if revisions.new.is_some() { target.stable } else { target.stable.max(lacking) };
    let stable = revisions.stable.filter(|_| !revisions.is_promoted());
    let stable = stable.map(|stable| (stable.name(), stable.size(), stable.available, stable_target));
    let new = (revisions.name.as_str(), view.new_size(), view.new_available(), target.canary);
    for (name, size, available, target) in stable.into_iter().chain([new]) {
        let (size, available, target) = (i64::from(size), i64::from(available), i64::from(target));
        let next = if size < target {
            size + room.clamp(0, target - size)
        } else {
            // Pods that are not available go first and cost nothing. Old revisions go before any that is.
            let floor = if has_old_pods { available } else { available - spare };
            floor.clamp(target, size)
        };
        room -= (next - size).max(0);
        spare -= (available - next).max(0);
        sizes.set(name, narrow(next));
    }
    // A pod that looks unavailable goes for free, which is safe only when there is no doubt of it.
    let awaits_eviction = |it: &Revision| it.live_pods().any(|pod| view.notes.unconfirmed.may_be_evicted(pod));
    for doubtful in revisions.all.iter().filter(|revision| !revision.is_counted() || awaits_eviction(revision)) {
        let size = sizes.get(doubtful.name()).map_or(0, |size| size.replicas);
        sizes.set(doubtful.name(), size.max(doubtful.size()));
    }
    sizes
}

/// Points Services that carry no weight at their revisions, and says whether they already were.
pub fn follow(found: Findings, pair: ServicePair, is_finishing: bool, sizes: &mut Sizes, agenda: &mut Agenda) -> bool {
    let (view, state) = (found.view, &found.class.state);
    let (revisions, is_updating) = (&view.revisions, state.is_updating());
    let is_emptied = |stable: Revision| sizes.get(stable.name()).is_some_and(|size| size.replicas == 0);
    // The stable Service must not be left without pods while the last new ones start.
    let hands_over = is_updating && is_finishing && !pair.is_ping_pong && revisions.stable.is_some_and(is_emptied);
    let stable_target = if hands_over { revisions.new } else { revisions.stable };
    let canary_target = if is_updating { revisions.new } else { revisions.stable.filter(|_| !pair.is_ping_pong) };

    let mut at_rest = true;
    for (name, target) in [(pair.stable, stable_target), (pair.canary, canary_target)] {
        let (Some(service), Some(target)) = (view.service(name), target) else { continue };
        let is_ready = if service.managed_by().is_some() {
            target.available > 0
        } else {
            target.is_full() && !view.leaves_traffic_to_workload()
        };
        if !is_ready || services::select(view, service, target.hash(), agenda) {
            continue;
        }
        at_rest = false;
        let left = service.selected_hash().and_then(|hash| revisions.with_hash(hash));
        let left = left.filter(|left| *left != target && left.size() > 0 && !state.falls_back());
        if let Some(left) = left.filter(|left| sizes.get(left.name()).is_some_and(|size| size.replicas == 0)) {
            sizes.set(left.name(), 1);
        }
    }
    at_rest
}
