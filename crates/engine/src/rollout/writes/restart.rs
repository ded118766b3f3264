//! Evicts the pods that are older than `restartAt`, within the availability allowance.

use jiff::Timestamp;
use rollweir_api::{Pod, RolloutStatus};

use crate::plan::{Kind, Verb};
use crate::rollout::Memory;
use crate::rollout::arithmetic::leeway;
use crate::rollout::draft::{Cause, Draft};
use crate::rollout::retirement::recent_weight;
use crate::rollout::revisions::Revision;
use crate::rollout::view::View;

pub fn reconcile(view: &View, memory: &Memory, draft: &mut Draft) {
    let Some(restart_at) = pending(view, &draft.status) else { return };
    if !draft.has_come(restart_at) {
        return draft.wait(Cause::Planned, format!("a restart is due at {restart_at}"));
    }
    let all = &view.revisions.all;
    let pods_of = |revision: &Revision<'_>| revision.remaining_pods(view.snapshot, &memory.unseen).count();
    let mut stale = Vec::new();
    for revision in all {
        let pods = revision.remaining_pods(view.snapshot, &memory.unseen);
        stale.extend(pods.filter(|pod| is_older(pod, restart_at)).map(|pod| (*revision, pod)));
    }
    if stale.is_empty() {
        // Afterwards pods are no longer read, so the ReplicaSets must have counted our evictions.
        if all.iter().all(|revision| revision.is_counted()) && memory.unseen.doubt().is_none() {
            draft.status.restarted_at = Some(restart_at);
        }
        return;
    }
    draft.wait(Cause::Planned, "pods are restarting");
    // A scale-down under way has yet to choose its pods, and may choose others than we do.
    let is_losing_pods = |it: &Revision| it.is_shrinking() || pods_of(it) > it.size().unsigned_abs() as usize;
    if all.iter().any(is_losing_pods) || draft.writes_to(Kind::ReplicaSet) || memory.unseen.sizes().next().is_some() {
        return;
    }
    let vacated = view.revisions.new.filter(|_| takes_only_canary_pod(view, &draft.status));
    let still_serving = vacated.filter(|canary| recent_weight(view, &memory.loads, *canary, draft) > 0);
    // A weight that is on its way to a router counts on the pods that are there now.
    let has_spare = has_spare_pod(view) && memory.routes.possible().len() <= 1;
    let may_go = |(revision, pod): &&(Revision, &Pod)| {
        let leaves_some = revision.available > 1 || (revision.size() == 1 && Some(*revision) != still_serving);
        if pod.is_ready() { has_spare && leaves_some } else { revision.is_counted() }
    };
    let mut pods: Vec<_> = stale.iter().filter(may_go).map(|(_, pod)| *pod).collect();
    pods.sort_by_key(|pod| (pod.is_ready(), &pod.metadata.name));
    // Pods take turns, so that one which is refused holds up no other.
    let refused = pods.iter().position(|pod| Some(&pod.metadata.name) == draft.failures().refused_pod.as_ref());
    if let Some(pod) = refused.and_then(|index| pods.get(index + 1)).or(pods.first()) {
        draft.write(
            view.write(Kind::Pod, &pod.metadata.name, Verb::Evict { uid: pod.metadata.uid.clone() }),
            Vec::new(),
        );
    }
}

/// Whether a routed canary is about to lose its only pod, so that its traffic must go first (rule B).
pub fn takes_only_canary_pod(view: &View, status: &RolloutStatus) -> bool {
    let is_routed = view.spec.traffic_routing().is_some() && !view.revisions.is_promoted();
    let canary = view.revisions.new.filter(|canary| is_routed && canary.size() == 1);
    let restart_at = pending(view, status).filter(|time| *time <= view.now);
    canary.zip(restart_at).is_some_and(|(canary, time)| canary.live_pods(view.snapshot).any(|pod| is_older(pod, time)))
}

pub fn pending(view: &View, status: &RolloutStatus) -> Option<Timestamp> {
    view.spec.restart_at.filter(|time| status.restarted_at != Some(*time))
}

fn is_older(pod: &Pod, time: Timestamp) -> bool {
    pod.metadata.creation_timestamp.is_some_and(|created| created < time)
}

fn has_spare_pod(view: &View) -> bool {
    let revisions = &view.revisions;
    // A canary's extra pods are no spares: each revision has its own share to carry.
    let wanted = revisions.total(Revision::size).max(view.replicas().into());
    wanted - revisions.total(|revision| revision.available) < leeway(view.spec).unavailable.max(1).into()
}
