//! What happens when the stable revision goes missing during an update: from the status, or from the cluster.
//!
//! Either would make the update look like a first deploy, which passes no gate (rule J).

use std::cmp::Reverse;

use rollweir_api::{PingPongSide, RolloutSpec};

use super::draft::Draft;
use super::revisions::{Revision, has_never_served};
use super::view::View;
use super::{Memory, Snapshot};
use crate::plan::EventLevel;

/// For a status that names none: the revision that the stable or active Service selects, or else the one that serves
/// most, apart from the new one and those that are on their way out.
pub fn recognise<'a>(snapshot: &Snapshot, all: &[Revision<'a>], new: Option<Revision<'a>>) -> Option<Revision<'a>> {
    if !snapshot.rollout.status.stable_rs.is_empty() {
        return None;
    }
    let serving = all.iter().copied().filter(|revision| revision.available > 0);
    let selected = selected_by(snapshot, stable_service(&snapshot.rollout.spec));
    serving.clone().find(|revision| Some(revision.hash()) == selected).or_else(|| {
        let others = serving.filter(|revision| Some(*revision) != new && revision.set.scale_down_deadline().is_none());
        others.min_by_key(|revision| Reverse(revision.available))
    })
}

fn stable_service(spec: &RolloutSpec) -> &str {
    let active = spec.blue_green().map(|strategy| &strategy.active_service);
    spec.canary().map(|strategy| &strategy.stable_service).or(active).map_or("", String::as_str)
}

fn selected_by<'a>(snapshot: &'a Snapshot, name: &str) -> Option<&'a str> {
    snapshot.services.iter().find(|service| service.metadata.name == name)?.selected_hash()
}

/// Writes a stable revision that was recognised back into the status.
pub fn restate(view: &View, draft: &mut Draft) {
    let is_unnamed = view.stored.stable_rs.is_empty() && !view.revisions.is_promoted();
    let Some(stable) = view.revisions.stable.filter(|_| is_unnamed) else { return };
    draft.status.stable_rs = stable.hash().to_owned();
    if let Some(pair) = view.spec.canary().and_then(|canary| canary.ping_pong.as_ref()) {
        let is_pong = selected_by(view.snapshot, &pair.pong_service) == Some(stable.hash());
        draft.status.canary.stable_ping_pong = Some(if is_pong { PingPongSide::Pong } else { PingPongSide::Ping });
    }
    let message = format!("The status named no stable revision; taking {}, which serves", stable.name());
    draft.announce(EventLevel::Warning, "StableRecognised", message);
}

/// Whether the stable ReplicaSet was deleted during an update, and the user has yet to choose a way on.
pub fn is_missing(view: &View) -> bool {
    let (stored, revisions) = (view.stored, &view.revisions);
    !stored.stable_rs.is_empty()
        && !stored.is_fully_promoted()
        && !stored.promote_full
        && revisions.hash != stored.stable_rs
        && revisions.with_hash(&stored.stable_rs).is_none()
        && !has_never_served(view.snapshot)
}

/// Keeps the stable ReplicaSet in mind for as long as an update is under way.
pub fn remember(view: &View, memory: &mut Memory) {
    let is_stable = |hash: &str| hash == view.stored.stable_rs && !view.stored.is_fully_promoted();
    let current = view.snapshot.replica_sets.iter().find(|set| is_stable(set.hash())).cloned();
    memory.last_stable = current.or(memory.last_stable.take().filter(|set| is_stable(set.hash())));
}
