//! Writes that are slow to be answered go on in the background, so that they hold up no status and no abort.

use std::sync::Arc;

use rollweir_engine::plan::{Action, WriteError};

use super::state::{Rollouts, engines_write};
use super::tracked::{Overdue, Tracked, spawn};
use crate::executor::{Edition, Outcome};
use crate::key::Key;
use crate::queue::Urgency;

impl Rollouts {
    pub(super) fn go_on_without(
        self: &Arc<Self>,
        key: &Key,
        action: Arc<Action>,
        edition: Option<Edition>,
        outcome: Outcome,
    ) {
        let (this, owner, sent) = (self.clone(), key.clone(), action.clone());
        let _task = spawn(async move {
            this.write_finished(&owner, &sent, outcome.await);
            this.update(&owner, |tracked| tracked.running.overdue.retain(|open| !Arc::ptr_eq(&open.action, &sent)));
            this.queue.wake(&owner, Urgency::Normal);
        });
        self.update(key, |tracked| {
            if let Some(write) = engines_write(&action) {
                tracked.memory.write_is_overdue(write);
            }
            tracked.running.overdue.push(Overdue { action, edition, _task });
        });
    }
}

/// Gives up the writes that were planned before an edit or an abort. The API server drops a request whose client has
/// gone, unless it is already being stored.
pub fn cancel_outdated(tracked: &mut Tracked, edition: Option<Edition>, now: jiff::Timestamp) {
    for open in tracked.running.overdue.extract_if(.., |open| open.edition != edition) {
        if let Some(write) = engines_write(&open.action) {
            let given_up = WriteError::Unavailable("it had no answer when the Rollout changed".to_owned());
            tracked.memory.write_finished(write, Err(given_up), now);
        }
    }
}
