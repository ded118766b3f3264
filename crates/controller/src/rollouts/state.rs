//! The state that all work on Rollouts shares. The other files here each add the methods of one job.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;
use rollweir_engine::plan::{Action, Effect, Write, WriteError};

use super::routers::Routers;
use super::tracked::{Departure, Tracked};
use crate::context::Context;
use crate::key::Key;
use crate::notifications::is_record;
use crate::queue::{Queue, Turns, Urgency};

pub struct Rollouts {
    pub context: Context,
    pub queue: Arc<Queue>,
    pub routers: Routers,
    pub relabelling: Relabelling,
    pub tracked: Mutex<HashMap<Key, Box<Tracked>>>,
    pub departures: Mutex<HashMap<Key, Departure>>,
    pub turns: Mutex<Turns>,
}

#[derive(Clone, Copy, Debug)]
pub struct Relabelling {
    pub concurrency: usize,
    /// Per pod, while the server is unavailable.
    pub tries: u32,
}

impl Rollouts {
    pub fn update(&self, key: &Key, change: impl FnOnce(&mut Tracked)) {
        if let Some(tracked) = self.tracked.lock().get_mut(key) {
            change(tracked);
        }
    }

    pub fn route_changed(&self, key: &Key, router: &str, urgency: Urgency) {
        self.update(key, |tracked| {
            tracked.memory.route_changed(router);
            tracked.running.claimed.retain(|other| other != router);
        });
        self.queue.wake(key, urgency);
    }

    pub fn write_finished(&self, key: &Key, action: &Action, outcome: Result<(), WriteError>) {
        if let Some(write) = engines_write(action) {
            self.update(key, |tracked| tracked.memory.write_finished(write, outcome, Timestamp::now()));
        }
    }
}

/// The action's write, unless the engine did not plan it and so must not hear of it.
pub fn engines_write(action: &Action) -> Option<&Write> {
    match &action.effect {
        Effect::Write(write) if !is_record(action) => Some(write),
        _ => None,
    }
}
