//! Before a Rollout is called invalid for a fault in another object, gives that time to arrive and asks the server.
//!
//! One `kubectl apply` creates its objects one by one, and each kind's watch trails by its own amount.

use std::sync::Arc;
use std::time::Duration;

use rollweir_budget::Lane;
use rollweir_engine::rollout::{Snapshot, references};

use super::state::Rollouts;
use super::tracked::{SecondLook, Tracked, spawn};
use crate::key::Key;
use crate::queue::Urgency;

const GRACE: Duration = Duration::from_secs(3);
const MAX_TEMPLATES_READ: usize = 16;

/// Whether the caches are known to be current for this generation of the Rollout.
pub fn has_ended(tracked: &Tracked, generation: i64) -> bool {
    tracked.second_look.as_ref().is_some_and(|look| look.generation == generation && look.task.is_none())
}

impl Rollouts {
    /// Starts or forgets a second look, as the last plan needs.
    pub(super) fn look_again_if_needed(self: &Arc<Self>, key: &Key, snapshot: &Snapshot, tracked: &mut Tracked) {
        let (generation, is_needed) = (snapshot.rollout.metadata.generation, tracked.memory.suspects_lag());
        tracked.second_look.take_if(|look| !is_needed || look.generation != generation);
        if !is_needed || tracked.second_look.is_some() {
            return;
        }
        let (this, key, named) = (self.clone(), key.clone(), references(&snapshot.rollout));
        let mut templates: Vec<_> = snapshot.templates.references().collect();
        templates.sort_by_key(|reference| this.context.caches.template(key.namespace(), reference).is_some());
        templates.truncate(MAX_TEMPLATES_READ);
        let task = spawn(Box::pin(async move {
            tokio::time::sleep(GRACE).await;
            let (caches, priority) = (&this.context.caches, Lane::Progress.into());
            for name in &named.services {
                caches.services.refresh(&key.sibling(name), priority).await;
            }
            if let Some((kind, name)) = &named.workload {
                caches.workloads(*kind).refresh(&key.sibling(name), priority).await;
            }
            for reference in &templates {
                caches.refresh_template(key.namespace(), reference, priority).await;
            }
            this.update(&key, |tracked| tracked.second_look = Some(SecondLook { generation, task: None }));
            this.queue.wake(&key, Urgency::Normal);
        }));
        tracked.second_look = Some(SecondLook { generation, task: Some(task) });
    }
}
