//! Evicts the pods that are older than `restartAt`, within the availability allowance.

use rollweir_api::Pod;

use crate::plan::{Kind, Verb};
use crate::rollout::arithmetic::leeway;
use crate::rollout::draft::{Cause, Draft};
use crate::rollout::revisions::Revision;
use crate::rollout::view::View;

pub fn reconcile(view: &View, evicted: &[String], draft: &mut Draft) {
    let Some(restart_at) = view.spec.restart_at.filter(|time| draft.status.restarted_at != Some(*time)) else { return };
    if !draft.has_come(restart_at) {
        return draft.wait(Cause::Planned, format!("a restart is due at {restart_at}"));
    }
    let all = &view.revisions.all;
    let pods =
        || all.iter().flat_map(|revision| revision.live_pods(view.snapshot, evicted).map(move |pod| (*revision, pod)));
    let stale =
        || pods().filter(|(_, pod)| pod.metadata.creation_timestamp.is_some_and(|created| created < restart_at));
    if stale().next().is_none() {
        // Afterwards pods are no longer read, so the ReplicaSets must have counted our evictions.
        if all.iter().all(|revision| revision.available == revision.set.status.available_replicas.min(revision.size()))
        {
            draft.status.restarted_at = Some(restart_at);
        }
        return;
    }
    draft.wait(Cause::Planned, "pods are restarting");
    // A scale-down under way has yet to choose its pods, and may choose others than we do.
    let is_losing_pods = |revision: &Revision| {
        revision.is_shrinking()
            || revision.live_pods(view.snapshot, evicted).count() > revision.size().unsigned_abs() as usize
    };
    if all.iter().any(is_losing_pods) || draft.writes_to(Kind::ReplicaSet) {
        return;
    }
    let has_spare = has_spare_pod(view);
    let may_go = |(revision, pod): &(Revision, &Pod)| {
        !pod.is_ready() || (has_spare && (revision.available > 1 || revision.size() == 1))
    };
    if let Some((_, pod)) = stale().filter(may_go).min_by_key(|(_, pod)| pod.is_ready()) {
        draft.write(
            view.write(Kind::Pod, &pod.metadata.name, Verb::Evict { uid: pod.metadata.uid.clone() }),
            Vec::new(),
        );
    }
}

fn has_spare_pod(view: &View) -> bool {
    let total = |count: fn(&Revision) -> i32| view.revisions.all.iter().map(|it| i64::from(count(it))).sum::<i64>();
    // Without routing any pod serves, so a surge counts. With it, each revision has its own share to carry.
    let is_plain = view.spec.canary().is_some_and(|canary| canary.traffic_routing.is_none());
    let wanted = if is_plain { view.replicas().into() } else { total(|revision| revision.size()) };
    wanted - total(|revision| revision.available) < leeway(view.spec).unavailable.max(1).into()
}
