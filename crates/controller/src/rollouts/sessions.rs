//! Acts on what the plugins report: sessions that begin or end, routes that have changed, and marks that nobody claims.

use std::collections::HashSet;
use std::sync::Arc;

use rollweir_api::Rollout;
use rollweir_plugin_host::{Event, EventKind};
use tokio::sync::mpsc::UnboundedReceiver;

use super::routers::names_router;
use super::state::Rollouts;
use super::wake::urgency_of_first_look;
use crate::key::Key;
use crate::queue::Urgency;

impl Rollouts {
    pub(super) async fn follow_plugins(self: &Arc<Self>, mut events: UnboundedReceiver<Event>) {
        while let Some(Event { router, kind }) = events.recv().await {
            match kind {
                EventKind::SessionStarted => self.routers.begin_replay(&router, self.ask_again(&router)),
                EventKind::SessionLost { .. } => {
                    self.routers.cancel_replay(&router);
                    self.ask_again(&router);
                }
                EventKind::Notice(rollout) => {
                    let key = Key::new(&rollout.namespace, &rollout.name);
                    if self.context.caches.rollouts.get(&key).is_some() {
                        self.route_changed(&key, &router, Urgency::Normal);
                    }
                }
                EventKind::Unclaimed(unclaimed) => self.consider_unclaimed(router, unclaimed),
            }
        }
    }

    /// Has every Rollout that uses `router` call it again, and says which they are.
    fn ask_again(&self, router: &str) -> HashSet<Key> {
        let users = self.context.caches.rollouts.all().into_iter().filter(|rollout| names_router(rollout, router));
        let ask = |rollout: Arc<Rollout>| {
            let key = Key::of(&rollout.metadata);
            self.route_changed(&key, router, urgency_of_first_look(&rollout));
            key
        };
        users.map(ask).collect()
    }
}
