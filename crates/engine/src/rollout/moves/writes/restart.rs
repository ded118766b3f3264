//! Evicts the pods that are older than `restartAt`, within the availability allowance.

use rollweir_api::Pod;

use crate::plan::{Kind, Verb};
use crate::rollout::arithmetic::leeway;
use crate::rollout::classify::Class;
use crate::rollout::locate::TrafficNow;
use crate::rollout::moves::agenda::Agenda;
use crate::rollout::moves::retirement::recent_weight;
use crate::rollout::observe::{Observation, Revision};
use crate::rollout::target::Target;

pub fn evict(
    view: &Observation,
    class: &Class,
    target: &Target,
    traffic: &TrafficNow,
    changes_replica_set: bool,
    agenda: &mut Agenda,
) {
    let Some(restart_at) = view.pending_restart(&class.decisions).filter(|time| *time <= view.now) else { return };
    let (all, unconfirmed) = (&view.revisions.all, &view.notes.unconfirmed);
    let pods_of = |revision: &Revision<'_>| revision.remaining_pods(view.snapshot, unconfirmed).count();
    let stale: Vec<_> = view.pods_older_than(restart_at).collect();
    if stale.is_empty() {
        return;
    }
    // A scale-down under way has yet to choose its pods, and may choose others than we do.
    let is_losing_pods = |it: &Revision| it.is_shrinking() || pods_of(it) > it.size().unsigned_abs() as usize;
    if all.iter().any(is_losing_pods) || changes_replica_set || unconfirmed.sizes().next().is_some() {
        return;
    }
    let vacated = view.revisions.new.filter(|_| target.is_vacating);
    let still_serving = vacated.filter(|canary| recent_weight(view, traffic.recent_weights, *canary, agenda) > 0);
    // A weight that is on its way to a router counts on the pods that are there now.
    let has_spare = has_spare_pod(view) && traffic.routes.possible().len() <= 1;
    let may_go = |(revision, pod): &&(Revision, &Pod)| {
        let leaves_some = revision.available > 1 || (revision.size() == 1 && Some(*revision) != still_serving);
        if pod.is_ready() { has_spare && leaves_some } else { revision.is_counted() }
    };
    let mut pods: Vec<_> = stale.iter().filter(may_go).map(|(_, pod)| *pod).collect();
    pods.sort_by_key(|pod| (pod.is_ready(), &pod.metadata.name));
    // Pods take turns, so that one which is refused holds up no other.
    let refused = pods.iter().position(|pod| Some(&pod.metadata.name) == view.notes.failures.refused_pod.as_ref());
    if let Some(pod) = refused.and_then(|index| pods.get(index + 1)).or(pods.first()) {
        agenda.write(
            view.write(Kind::Pod, &pod.metadata.name, Verb::Evict { uid: pod.metadata.uid.clone() }),
            Vec::new(),
        );
    }
}

fn has_spare_pod(view: &Observation) -> bool {
    let revisions = &view.revisions;
    // A canary's extra pods are no spares: each revision has its own share to carry.
    let wanted = revisions.total(Revision::size).max(view.replicas().into());
    wanted - revisions.total(|revision| revision.available) < leeway(view.spec).unavailable.max(1).into()
}
