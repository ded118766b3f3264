//! Cleans up after Rollouts that are gone: their Services' selectors, and their marks on routes.
//!
//! A Rollout also leaves our cache when it is handed to another controller instance, and then all of it must stay as
//! it is. So nothing is cleaned until the server has said that the Rollout does not exist.

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use rollweir_api::{Rollout, Service};
use rollweir_budget::Lane;
use rollweir_engine::plan::WriteError;
use rollweir_engine::rollout::release_service;
use rollweir_protocol::v1;
use serde::de::IgnoredAny;
use tokio_util::task::AbortOnDropHandle;

use super::routers::names_router;
use super::state::Rollouts;
use super::tracked::{Claims, Departure, Running, spawn};
use super::wire;
use crate::cache::{Reference, Resource};
use crate::key::Key;
use crate::metrics::Driven;
use crate::queue::Urgency;

const FIRST_RETRY: Duration = Duration::from_secs(1);
const LAST_RETRY: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Deleted,
    Foreign,
}

impl Rollouts {
    /// The pass over a Rollout that is not in the cache.
    pub(super) fn begin_cleanup(self: &Arc<Self>, key: &Key) {
        let tracked = self.tracked.lock().remove(key);
        self.routers.note_replayed(key, &Running::default());
        self.context.executor.metrics.forget(Driven::Rollout, key);

        let claims = tracked.as_deref().map(Claims::of).unwrap_or_default();
        let has_remains = !claims.routers.is_empty() || !self.services_of(key).is_empty();
        let mut departures = self.departures.lock();
        match departures.get(key) {
            None if has_remains => {
                let task = spawn(self.clone().clean_up(key.clone(), claims.clone()));
                departures.insert(key.clone(), Departure::Cleaning { _task: task, claims });
            }
            Some(Departure::Foreign) if !has_remains => drop(departures.remove(key)),
            _ => {}
        }
    }

    /// Cancels the clean-up of a deleted Rollout with this name. Routers that the new one does not name are still
    /// released.
    pub(super) fn replace_predecessor(
        self: &Arc<Self>,
        rollout: &Rollout,
        earlier: Claims,
    ) -> Option<AbortOnDropHandle<()>> {
        let (this, key) = (self.clone(), Key::of(&rollout.metadata));
        let mut claims = match self.departures.lock().remove(&key) {
            Some(Departure::Cleaning { claims, .. }) => claims,
            _ => earlier,
        };
        claims.routers.retain(|router| !names_router(rollout, router));
        (!claims.routers.is_empty()).then(|| spawn(async move { this.release_routes(&key, &claims, false).await }))
    }

    /// Our watch does not see another instance's Rollout go, but it does see its ReplicaSets go with it.
    pub(super) fn doubt_if_foreign(&self, key: &Key) {
        let mut departures = self.departures.lock();
        if matches!(departures.get(key), Some(Departure::Foreign)) {
            departures.remove(key);
            self.queue.wake(key, Urgency::Low);
        }
    }

    async fn clean_up(self: Arc<Self>, key: Key, claims: Claims) {
        let fate = retry(|| self.fate(&key)).await;
        // A dry run makes the plugin forget its claim and leave the routes alone.
        let routes = self.release_routes(&key, &claims, fate == Fate::Foreign);
        if fate == Fate::Deleted {
            tokio::join!(routes, retry(|| self.try_release_services(&key)));
            self.departures.lock().remove(&key);
        } else {
            routes.await;
            self.departures.lock().insert(key.clone(), Departure::Foreign);
        }
        self.queue.wake(&key, Urgency::Low);
    }

    async fn release_routes(&self, key: &Key, claims: &Claims, dry_run: bool) {
        let rollout = Some(wire::rollout_ref(key, &claims.uid));
        let request = v1::ReleaseRequest { call: wire::call(dry_run), rollout, objects: Vec::new() };
        join_all(claims.routers.iter().map(|router| retry(|| self.try_release(router, &request)))).await;
    }

    /// Releases marked objects that no Rollout claimed in a plugin's replay, if their Rollout is gone or has moved on.
    pub(super) fn consider_unclaimed(self: &Arc<Self>, router: String, unclaimed: v1::Unclaimed) {
        let Some(rollout) = unclaimed.rollout.filter(|_| !unclaimed.objects.is_empty()) else { return };
        let key = Key::new(&rollout.namespace, &rollout.name);
        let request =
            v1::ReleaseRequest { call: wire::call(false), rollout: Some(rollout), objects: unclaimed.objects };
        let this = self.clone();
        // One try: the plugin reports what remains when its next session begins.
        tokio::spawn(async move {
            if this.has_let_go(&key, &router).await {
                this.try_release(&router, &request).await;
            }
        });
    }

    async fn has_let_go(&self, key: &Key, router: &str) -> bool {
        let Some(rollout) = self.context.caches.rollouts.get(key) else {
            return self.fate(key).await == Some(Fate::Deleted);
        };
        // An invalid Rollout makes no claim, and keeps its routes.
        let claimed_others =
            self.tracked.lock().get(key).is_some_and(|it| it.running.claimed.iter().any(|it| it == router));
        claimed_others || (rollout.spec.unreadable.is_empty() && !names_router(&rollout, router))
    }

    async fn fate(&self, key: &Key) -> Option<Fate> {
        let writer = &self.context.executor.writer;
        match writer.read::<IgnoredAny>(Lane::Housekeeping.into(), Resource::ROLLOUT, key).await {
            Err(WriteError::NotFound) => Some(Fate::Deleted),
            Ok(_) => Some(Fate::Foreign),
            Err(_) => None,
        }
    }

    async fn try_release(&self, router: &str, request: &v1::ReleaseRequest) -> Option<()> {
        self.routers.release(router, request.clone(), Lane::Progress.into()).await.then_some(())
    }

    async fn try_release_services(&self, key: &Key) -> Option<()> {
        for write in self.services_of(key).iter().map(|service| release_service(service)) {
            if let Err(error) = self.context.executor.writer.write(Lane::Progress.into(), &write).await {
                tracing::warn!("cannot {write}: {error}");
            }
        }
        self.services_of(key).is_empty().then_some(())
    }

    fn services_of(&self, key: &Key) -> Vec<Arc<Service>> {
        let mut services = self.context.caches.services.referring_to(&Reference::to(Resource::ROLLOUT, key.clone()));
        services.retain(|service| service.managed_by() == Some(key.name()));
        services
    }
}

async fn retry<T, F: Future<Output = Option<T>>>(mut attempt: impl FnMut() -> F) -> T {
    let mut pause = FIRST_RETRY;
    loop {
        if let Some(done) = attempt().await {
            return done;
        }
        tokio::time::sleep(pause).await;
        pause = LAST_RETRY.min(pause * 2);
    }
}
