//! A stable ReplicaSet that is deleted would make its update look like a first deploy, which passes no gate (rule J).

use super::revisions::{Revisions, has_never_served};
use crate::rollout::memory::Notes;
use crate::rollout::snapshot::Snapshot;

/// Whether the stable ReplicaSet was deleted during an update, and the user has yet to choose a way on.
pub fn is_missing(snapshot: &Snapshot, revisions: &Revisions) -> bool {
    let stored = &snapshot.rollout.status;
    !stored.stable_rs.is_empty()
        && !stored.is_fully_promoted()
        && !stored.promote_full
        && revisions.hash != stored.stable_rs
        && revisions.with_hash(&stored.stable_rs).is_none()
        && !has_never_served(snapshot)
}

/// Keeps the stable ReplicaSet in mind for as long as an update is under way.
pub fn remember(snapshot: &Snapshot, notes: &mut Notes) {
    let stored = &snapshot.rollout.status;
    let is_stable = |hash: &str| hash == stored.stable_rs && !stored.is_fully_promoted();
    let current = snapshot.replica_sets.iter().find(|set| is_stable(set.hash())).cloned();
    notes.last_stable = current.or(notes.last_stable.take().filter(|set| is_stable(set.hash())));
}
