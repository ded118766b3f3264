//! One write to one object: its turn, a trial if it needs one, and what comes of the reply.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::access::{ApiAccess, Failure, Verb};
use super::editor::RouteEditor;
use super::kind::Key;
use super::lore::Shares;
use super::marks::RolloutName;
use super::object::Packed;
use super::progress::CallProgress;
use super::reconciler::RouteReconciler;
use super::review::{Edit, Write};

/// How long an abort waits for another Rollout's write to the same object.
const SHARERS_TIME: Duration = Duration::from_millis(500);

impl<E: RouteEditor, A: ApiAccess> RouteReconciler<E, A> {
    /// One attempt. The patch is worked out after the wait for budget, which can be long.
    pub async fn write(&self, progress: &mut CallProgress, key: &Key) {
        let (permit, mut flight) = self.take_turn(&progress.rollout, key).await;
        let review = self.with(|state| state.review(&progress.rollout, key));
        let Some(write) = review.write() else { return };
        let verb = match &write.edit {
            Edit::Patch(patch) if write.needs_trial => Verb::Try(patch),
            Edit::Patch(patch) => Verb::Patch(patch),
            Edit::Create(manifest) => Verb::Create(manifest),
            Edit::Delete { uid } => Verb::Delete(uid),
        };
        flight.is_in_doubt = !write.needs_trial;
        let reply = self.access.request(permit, key, write.api_version, verb).await;
        if write.tells_of_contest && !write.needs_trial && !matches!(reply, Err(Failure::Conflict(_))) {
            self.with(|state| state.claims.learn(&progress.rollout, key, |lore| lore.has_told_of_contest = true));
        }
        let object = match reply {
            Ok(object) => object,
            Err(failure) => {
                flight.is_in_doubt = self.note_failure(progress, key, write, &failure);
                return;
            }
        };
        flight.is_in_doubt = false;
        let is_widened = E::partial_mirrors(&object) < write.partial_mirrors;
        if write.needs_trial {
            let shares = if is_widened { Shares::DroppedInTrial(Instant::now()) } else { Shares::Kept };
            return self.with(|state| state.claims.learn(&progress.rollout, key, |lore| lore.shares = shares));
        }
        let deleted = match &write.edit {
            Edit::Delete { uid } if object.metadata.deletion_timestamp.is_none() => Some(uid),
            _ => None,
        };
        let packed = Packed::new(object);
        // A mirror that came back wider is withdrawn in the next round, as is what admission adds to a new object.
        if !is_widened && matches!(write.edit, Edit::Patch(_)) {
            let reason = format!("{key} did not keep our change: its schema or a webhook altered it");
            progress.give_up(key, reason, Some(packed.header.resource_version));
        }
        progress.record(&review, write);
        self.with(|state| {
            let wanted = state.claims.get(&progress.rollout).map_or(0, |claim| claim.digest);
            state.claims.learn(&progress.rollout, key, |lore| match is_widened {
                true => lore.shares = Shares::Dropped,
                false => lore.writes.note(wanted),
            });
            match deleted {
                None => state.put_reply(key, write.resource_version, packed),
                Some(uid) if state.store.unpack(key).is_some_and(|it| it.metadata.uid == *uid) => {
                    state.remove(key, u64::MAX)
                }
                Some(_) => {}
            }
        });
    }

    /// Returns whether the cached object is now in doubt.
    fn note_failure(&self, progress: &mut CallProgress, key: &Key, write: &Write, failure: &Failure) -> bool {
        let reason = format!("{key} could not be written: {failure}");
        if matches!(failure, Failure::NotFound(_) | Failure::Conflict(_)) {
            progress.give_up(key, reason, Some(write.resource_version));
            return self.with(|state| state.store.resource_version(key) == write.resource_version);
        }
        tracing::warn!(object = %key, "write failed: {failure}");
        progress.give_up(key, reason, None);
        matches!(failure, Failure::Unanswered(_))
    }

    /// Waits for budget and for a sharer's write to end. Waiting for budget holds up no one, and an abort waits for
    /// a sharer only briefly: the guards of the two patches let no more than one of them land.
    async fn take_turn<'a>(&'a self, rollout: &RolloutName, key: &'a Key) -> (A::Permit, Flight<'a, E, A>) {
        let is_urgent = self.with(|state| state.claims.get(rollout).is_some_and(|claim| claim.is_recovery));
        loop {
            let is_impatient = tokio::select! {
                biased;
                () = self.until(|state| !state.writing.contains_key(key)) => false,
                () = async { sleep(SHARERS_TIME).await }, if is_urgent => true,
            };
            let permit = self.access.reserve().await;
            let has_turn = self.with(|state| {
                let has_turn = is_impatient || !state.writing.contains_key(key);
                if has_turn {
                    state.writing.insert(key.clone(), rollout.clone());
                }
                has_turn
            });
            if has_turn {
                return (permit, Flight { reconciler: self, rollout: rollout.clone(), key, is_in_doubt: false });
            }
        }
    }
}

/// The right to write one object. A call can be dropped at any moment, so the end is noted on drop.
struct Flight<'a, E: RouteEditor, A: ApiAccess> {
    reconciler: &'a RouteReconciler<E, A>,
    rollout: RolloutName,
    key: &'a Key,
    is_in_doubt: bool,
}

impl<E: RouteEditor, A: ApiAccess> Drop for Flight<'_, E, A> {
    fn drop(&mut self) {
        self.reconciler.with(|state| {
            if state.writing.get(self.key) == Some(&self.rollout) {
                state.writing.remove(self.key);
            }
            state.claims.learn(&self.rollout, self.key, |lore| lore.was_unanswered = self.is_in_doubt);
            if self.is_in_doubt {
                state.in_doubt.insert(self.key.clone());
            }
        });
    }
}
