//! The few times that a call asks the server and not the cache. In a steady state there are none.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::access::{ApiAccess, Failure, Verb};
use super::answer::Answer;
use super::editor::{Problem, RouteEditor};
use super::kind::Key;
use super::object::Packed;
use super::progress::CallProgress;
use super::reconciler::RouteReconciler;
use super::state::State;

/// A fault that would be a verdict on the Rollout, or a claim that an object does not exist.
struct Suspicion {
    /// The object whose review found the fault.
    reviewed: Key,
    /// The object to read: that one, or its source.
    key: Key,
    api_version: &'static str,
    /// Absent if the object is not cached.
    resource_version: Option<u64>,
    digest: u64,
}

impl<E: RouteEditor, A: ApiAccess> RouteReconciler<E, A> {
    /// Reads the objects whose cached state may be older than a write.
    pub async fn dispel_doubts(&self, progress: &mut CallProgress) {
        for (key, api_version, resource_version) in self.with(|state| state.doubts_of(&progress.rollout)) {
            let permit = self.access.reserve().await;
            match self.access.request(permit, &key, api_version, Verb::Get).await {
                Ok(object) => self.with(|state| state.put_reply(&key, resource_version, Packed::new(object))),
                Err(Failure::NotFound(_)) => self.with(|state| state.remove(&key, resource_version)),
                Err(failure) => progress.give_up(&key, format!("{key} cannot be read: {failure}"), None),
            }
        }
    }

    /// A route that was applied just before its Rollout may not have reached the cache. So each fault is put to the
    /// server once. Returns false if the answer needed no such check.
    pub async fn check_fault(&self, progress: &mut CallProgress, answer: &Answer) -> bool {
        let Some(suspicion) = self.with(|state| suspicion(state, progress, answer)) else { return false };
        let Suspicion { reviewed, key, api_version, resource_version, digest } = suspicion;
        let permit = self.access.reserve().await;
        let removals = self.with(|state| state.removals);
        let reply = self.access.request(permit, &key, api_version, Verb::Get).await;
        self.with(|state| {
            match reply {
                // The watch may have seen this very object come and go meanwhile, and would not remove it again.
                Ok(_) if resource_version.is_none() && state.removals != removals => return,
                Ok(object) => state.put(&key, Packed::new(object)),
                Err(Failure::NotFound(_)) => state.remove(&key, resource_version.unwrap_or_default()),
                Err(failure) => return progress.give_up_reading(&reviewed, format!("{key} cannot be read: {failure}")),
            }
            state.claims.learn(&progress.rollout, &reviewed, |lore| lore.confirmed_fault = Some(digest));
        });
        true
    }
}

/// Only the fault that would lead the answer: one that is real makes the verdict, whatever the others are.
fn suspicion<E: RouteEditor>(state: &State<E>, progress: &CallProgress, answer: &Answer) -> Option<Suspicion> {
    let faults = answer
        .reviews
        .iter()
        .filter_map(|review| Some((&review.key, review.source.as_ref().unwrap_or(&review.key), review.problem()?)));
    let invalid = faults.clone().find(|(_, _, problem)| matches!(problem, Problem::Invalid { .. }));
    let (reviewed, key, problem) =
        invalid.or_else(|| faults.clone().find(|(_, key, _)| state.store.get(key).is_none()))?;
    let api_version = state.store.version(key.kind, &key.namespace).ok()?;
    let resource_version = state.store.get(key).map(|header| header.resource_version);
    let uid = &state.claims.get(&progress.rollout)?.uid;
    let digest = BuildHasherDefault::<DefaultHasher>::default().hash_one((resource_version, problem, uid));
    let is_new = state.claims.lore(&progress.rollout, reviewed)?.confirmed_fault != Some(digest);
    (is_new && !progress.has_given_up(reviewed)).then(|| Suspicion {
        reviewed: reviewed.clone(),
        key: key.clone(),
        api_version,
        resource_version,
        digest,
    })
}
