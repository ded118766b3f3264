//! Writes that a webhook holds, while the controller goes on without them.

use std::sync::Arc;
use std::time::Duration;

use rollweir_api::Rollout;
use rollweir_engine::plan::{Write, WriteError};

use crate::world::World;

const MAX_WRITE_MILLIS: u64 = 4000;

pub struct Overdue {
    write: Write,
    basis: Arc<Rollout>,
}

impl World {
    /// Whether this write is slow. If so it lands later, unless the controller has died or given it up.
    pub fn holds_back(&mut self, write: &Write, basis: &Arc<Rollout>) -> bool {
        let millis = if self.held.as_ref().is_some_and(|request| write.to_string().starts_with(request)) {
            25_000..25_001
        } else if self.story.has_slow_writes && self.goes_wrong(6) {
            1000..MAX_WRITE_MILLIS
        } else {
            return false;
        };
        self.note(|| format!("held: {write}"));
        self.controller.memory.write_is_overdue(write);
        self.controller.overdue.push(Overdue { write: write.clone(), basis: basis.clone() });
        let (write, basis, sent) = (write.clone(), basis.clone(), self.now);
        let cache = self.controller.cache.clone();
        self.within(millis, move |world| {
            let is_it = |open: &mut Overdue| open.write == write && Arc::ptr_eq(&open.basis, &basis);
            if world.controller.overdue.extract_if(.., is_it).count() > 0 {
                world.referee.lateness = world.now.duration_since(sent).unsigned_abs();
                world.referee.earlier_cache = Some(cache);
                let outcome = world.send(&write, &basis);
                (world.referee.lateness, world.referee.earlier_cache) = (Duration::ZERO, None);
                world.controller.memory.write_finished(&write, outcome, world.now);
                world.wake_controller();
            }
        });
        true
    }

    pub fn cancel_outdated_writes(&mut self) {
        let edition = |rollout: &Rollout| (rollout.metadata.generation, rollout.status.abort);
        let current = edition(self.controller.cache.rollout());
        for open in self.controller.overdue.extract_if(.., |open| edition(&open.basis) != current) {
            self.controller.memory.write_finished(
                &open.write,
                Err(WriteError::Unavailable("given up".into())),
                self.now,
            );
        }
    }
}
