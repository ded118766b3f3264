//! Notes what the progress deadline goes by, beyond the status.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use rollweir_api::{ConditionStatus, ConditionType, Pod, ReplicaSetStatus, RolloutStatus};

use super::revisions::Revisions;
use crate::rollout::memory::{Notes, PodCounts};
use crate::rollout::snapshot::Snapshot;

pub fn note(snapshot: &Snapshot, stored: &RolloutStatus, revisions: &Revisions, notes: &mut Notes) {
    let last_progress = stored.condition(&ConditionType::Progressing).map(|condition| condition.last_update_time);
    let has_progressed = std::mem::replace(&mut notes.last_progress, last_progress) != last_progress;
    if has_progressed {
        notes.budget_wait = Default::default();
    }
    notes.best_counts.record(goal(snapshot, stored, revisions), counts(snapshot, revisions), has_progressed);
}

/// A hash of what the pods are wanted for: this template and size, this step, an abort, a restart or a recovery.
fn goal(snapshot: &Snapshot, stored: &RolloutStatus, revisions: &Revisions) -> u64 {
    let spec = &snapshot.rollout.spec;
    let is_healthy = stored.condition(&ConditionType::Healthy).is_some_and(|it| it.status == ConditionStatus::True);
    let restart = (spec.restart_at, stored.restarted_at);
    let goal = (&revisions.hash, spec.replicas, stored.current_step_index, stored.abort, restart, is_healthy);
    BuildHasherDefault::<DefaultHasher>::default().hash_one(goal)
}

fn counts(snapshot: &Snapshot, revisions: &Revisions) -> PodCounts {
    let pods_of = |it: &ReplicaSetStatus| [it.replicas, it.ready_replicas, it.available_replicas];
    let [new, new_ready, new_available] = revisions.new.map_or([0; 3], |it| pods_of(&it.set.status));
    let [stable, stable_ready, stable_available] = revisions.stable.map_or([0; 3], |it| pods_of(&it.set.status));
    // A restart never has more pods than before, so its progress is in those that it has replaced.
    let restart_at = snapshot.rollout.spec.restart_at;
    let is_replacement = |pod: &Pod| pod.is_ready() && restart_at.is_some_and(|time| !pod.is_older_than(time));
    let restarted = snapshot.pods.iter().filter(|pod| is_replacement(pod)).count().try_into().unwrap_or(i32::MAX);
    [new, new_ready, new_available, stable, stable_ready, stable_available, restarted]
}
