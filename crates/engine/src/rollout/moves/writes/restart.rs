//! Evicts the pods that are older than `restartAt`, within the availability allowance.

use std::time::Duration;

use rollweir_api::Pod;

use crate::plan::{Kind, Verb};
use crate::rollout::arithmetic::leeway;
use crate::rollout::moves::retirement::recent_weight;
use crate::rollout::moves::{Agenda, Findings};
use crate::rollout::observe::{Observation, Revision};
use crate::rollout::waits::{Cause, Fact};

/// New pods that stay unavailable for this long no longer keep the stable ones from being restarted.
const STUCK_AFTER: Duration = Duration::from_secs(30);

pub fn evict(found: Findings, agenda: &mut Agenda) {
    let Findings { view, class, traffic, target } = found;
    let Some(restart_at) = view.pending_restart(&class.decisions).filter(|time| *time <= view.now) else { return };
    let (all, unconfirmed) = (&view.revisions.all, &view.notes.unconfirmed);
    let pods_of = |revision: &Revision<'_>| revision.remaining_pods(unconfirmed).count();
    let stale: Vec<_> = view.pods_older_than(restart_at).collect();
    if stale.is_empty() {
        return;
    }
    let stuck = stuck_revision(view, agenda);
    // A scale-down under way has yet to choose its pods, and may choose others than we do.
    let is_losing_pods = |it: &Revision| it.is_shrinking() || pods_of(it) > it.size().unsigned_abs() as usize;
    if all.iter().any(is_losing_pods)
        || agenda.changes_replica_set()
        || unconfirmed.sizes().next().is_some()
        || view.notes.failures.has_overdue()
    {
        return;
    }
    let vacated = view.revisions.new.filter(|_| target.is_vacating);
    let still_serving = vacated.filter(|canary| recent_weight(found, *canary, agenda) > 0);
    // A weight that is on its way to a router counts on the pods that are there now.
    let is_settled = traffic.routes.possible().len() <= 1;
    // Beside stuck new pods, the stable revision may lack one pod of its own, unless that is its last.
    let stable = view.revisions.stable.filter(|it| stuck.is_some() && it.size() > 1);
    let has_spare =
        |revision: Revision| is_settled && (has_spare_pod(view) || (Some(revision) == stable && revision.is_full()));
    let may_go = |(revision, pod): &&(Revision, &Pod)| {
        let leaves_some = revision.available > 1 || (revision.size() == 1 && Some(*revision) != still_serving);
        if pod.is_ready() { has_spare(*revision) && leaves_some } else { revision.is_counted() }
    };
    let mut pods: Vec<_> = stale.iter().filter(may_go).collect();
    // The new revision's go last, so that our own evictions do not make it look stuck.
    pods.sort_by_key(|(revision, pod)| (pod.is_ready(), Some(*revision) == view.revisions.new, &pod.metadata.name));
    let pods: Vec<_> = pods.into_iter().map(|(_, pod)| *pod).collect();
    let is_blocked = pods.is_empty() && stale.iter().all(|(revision, _)| Some(*revision) != stable);
    if let Some(name) = stuck.filter(|_| is_blocked).map(Revision::name) {
        agenda.waits.on(Cause::Pods, format!("a restart waits, as pods of ReplicaSet {name} are not available"));
    }
    // Pods take turns, so that one which is refused holds up no other.
    let refused = pods.iter().position(|pod| Some(&pod.metadata.name) == view.notes.failures.refused_pod.as_ref());
    if let Some(pod) = refused.and_then(|index| pods.get(index + 1)).or(pods.first()) {
        let evict = Verb::Evict { uid: pod.metadata.uid.clone() };
        agenda.write(view.write(Kind::Pod, &pod.metadata.name, evict), Vec::new());
    }
}

/// The new revision of an update, if it has long lacked pods.
fn stuck_revision<'a>(view: &Observation<'a>, agenda: &mut Agenda) -> Option<Revision<'a>> {
    let new = view.revisions.new.filter(|new| !view.revisions.is_promoted() && new.available < new.size())?;
    agenda.waits.has_lasted(Fact::LacksPods { hash: new.hash() }, STUCK_AFTER).then_some(new)
}

fn has_spare_pod(view: &Observation) -> bool {
    let revisions = &view.revisions;
    // A canary's extra pods are no spares: each revision has its own share to carry.
    let wanted = revisions.total(Revision::size).max(view.replicas().into());
    wanted - revisions.total(|revision| revision.available) < leeway(view.spec).unavailable.max(1).into()
}
