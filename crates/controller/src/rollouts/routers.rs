//! The Rollouts' side of each plugin's sessions: calls, and the replay with which a session begins.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;
use rollweir_api::Rollout;
use rollweir_budget::{Lane, Priority};
use rollweir_engine::traffic::RouteCall;
use rollweir_plugin_host::{CallError, Host};
use rollweir_protocol::v1;
use tokio::sync::Semaphore;

use super::tracked::Running;
use super::wire;
use crate::key::Key;

/// A replay asks about a whole fleet at once, and every open call costs memory in both processes.
const MAX_OPEN_DRY_RUNS: usize = 16;

pub struct Routers {
    pub host: Host,
    /// Per router, the Rollouts that its new session has yet to hear of.
    replaying: Mutex<HashMap<String, HashSet<Key>>>,
    dry_runs: Mutex<HashMap<String, Arc<Semaphore>>>,
}

impl Routers {
    pub fn new(host: Host) -> Self {
        Self { host, replaying: Mutex::default(), dry_runs: Mutex::default() }
    }

    pub async fn apply(
        &self,
        rollout: v1::RolloutRef,
        call: &RouteCall,
        whole: impl FnOnce() -> String,
        priority: Priority,
    ) -> Result<v1::ApplyResponse, CallError> {
        let limit = self.dry_runs.lock().get(&call.router).cloned();
        let _slot = match limit.filter(|_| call.dry_run && priority.lane != Lane::Recovery) {
            Some(limit) => limit.acquire_owned().await.ok(),
            None => None,
        };
        Box::pin(self.host.apply(&call.router, wire::apply_request(rollout, call), whole, priority)).await
    }

    /// Whether there is nothing more to do.
    pub async fn release(&self, router: &str, request: v1::ReleaseRequest, priority: Priority) -> bool {
        let reason = match Box::pin(self.host.release(router, request, priority)).await {
            Ok(response) if response.verdict() == v1::Verdict::Applied => return true,
            Err(CallError::NotConfigured { .. }) => return true,
            Ok(response) => response.reason,
            Err(error) => error.to_string(),
        };
        tracing::warn!(router, "cannot release routes yet: {reason}");
        false
    }

    /// After a pass, a Rollout has told each router what it has to, unless a call is still open.
    pub fn note_replayed(&self, key: &Key, running: &Running) {
        self.replaying.lock().retain(|router, pending| {
            if running.routers().all(|open| open != router) {
                pending.remove(key);
            }
            self.goes_on(router, pending)
        });
    }

    pub fn begin_replay(&self, router: &str, pending: HashSet<Key>) {
        self.dry_runs.lock().entry(router.to_owned()).or_insert_with(|| Semaphore::new(MAX_OPEN_DRY_RUNS).into());
        if self.goes_on(router, &pending) {
            self.replaying.lock().insert(router.to_owned(), pending);
        }
    }

    pub fn cancel_replay(&self, router: &str) {
        self.replaying.lock().remove(router);
    }

    /// Tells the plugin if its replay has ended.
    fn goes_on(&self, router: &str, pending: &HashSet<Key>) -> bool {
        if pending.is_empty() {
            self.host.replay_done(router);
        }
        !pending.is_empty()
    }
}

pub fn names_router(rollout: &Rollout, router: &str) -> bool {
    rollout.spec.traffic_routing().is_some_and(|routing| routing.routers().any(|named| named.name == router))
}
