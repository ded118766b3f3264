//! Serves Apply and Release: review the Rollout's objects, write what differs, review again.

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::answer::{self, Answer};
use super::claims::Claim;
use super::editor::{RouteEditor, Wanted};
use super::errand::{Errand, due_keys};
use super::kind::Key;
use super::link::{Failure, Link};
use super::marks::RolloutName;
use super::object::Packed;
use super::review::Write;
use super::state::State;
use crate::v1::{ApplyRequest, ApplyResponse, ObjectRef, ReleaseRequest, ReleaseResponse};

/// A conflict costs a round or two. A call that still has work after this many is blocked.
const MAX_ROUNDS: usize = 10;

pub(super) struct Keeper<E: RouteEditor, L> {
    pub link: L,
    state: Mutex<State<E>>,
    state_changed: Notify,
}

impl<E: RouteEditor, L: Link> Keeper<E, L> {
    pub fn new(link: L, scope: Option<String>) -> Self {
        Self { link, state: Mutex::new(State::new(scope)), state_changed: Notify::new() }
    }

    /// Works on the state, and then passes on what came of that.
    pub fn with<T>(&self, work: impl FnOnce(&mut State<E>) -> T) -> T {
        let mut state = self.state.lock();
        let result = work(&mut state);
        let messages = std::mem::take(&mut state.outbox);
        drop(state);
        messages.into_iter().for_each(|message| self.link.tell(message));
        self.state_changed.notify_waiters();
        result
    }

    pub async fn apply(&self, request: ApplyRequest) -> ApplyResponse {
        let reference = request.rollout.unwrap_or_default();
        let rollout = RolloutName::new(&reference.namespace, &reference.name);
        let wanted = Wanted::new(rollout.clone(), request.traffic.unwrap_or_default());
        let mut targets = match E::targets(&request.config_json, &wanted) {
            Ok(targets) => targets,
            Err(problem) => return Answer::of_problem(problem).into_apply(),
        };
        targets.shrink_to_fit();
        if E::consults(&wanted) {
            self.with(|state| state.is_consulting = true);
            self.until(|state| state.has_tried(E::CONSULTED_KINDS)).await;
        }
        self.until(State::is_loaded).await;
        self.with(|state| state.claims.insert(Claim { uid: reference.uid, wanted, targets }));
        let errand = Errand::new(rollout, request.call.is_some_and(|call| call.dry_run));
        self.run(errand).await.into_apply()
    }

    pub async fn release(&self, request: ReleaseRequest) -> ReleaseResponse {
        let reference = request.rollout.unwrap_or_default();
        let rollout = RolloutName::new(&reference.namespace, &reference.name);
        let mut errand = Errand::new(rollout.clone(), request.call.is_some_and(|call| call.dry_run));
        errand.only = request.objects.iter().filter_map(key_of::<E>).collect();
        errand.is_release = true;
        if errand.only.is_empty() && !request.objects.is_empty() {
            return Answer::default().into_release();
        }
        self.until(State::is_loaded).await;
        // A Rollout that has since been created under the same name keeps its objects.
        let is_withdrawn = errand.only.is_empty() && self.with(|state| state.claims.withdraw(&rollout, &reference.uid));
        let is_handed_over = is_withdrawn && errand.is_dry_run;
        let answer = self.run(errand).await;
        if is_handed_over {
            self.with(|state| state.claims.drop_holds(&rollout));
        }
        answer.into_release()
    }

    async fn run(&self, mut errand: Errand) -> Answer {
        self.dispel_doubts(&mut errand).await;
        let mut answer = self.with(|state| errand.survey(state));
        let observed = answer::observe(&answer.reviews);
        if errand.is_dry_run {
            let writes = answer.reviews.iter().filter_map(|review| Some(answer::change(review, review.write()?)));
            return Answer { changes: writes.collect(), observed, ..answer };
        }
        for round in 1.. {
            let due = due_keys(&answer);
            if due.is_empty() {
                break;
            }
            for key in due {
                if round < MAX_ROUNDS {
                    self.write(&mut errand, &key).await;
                } else {
                    errand.give_up(&key, format!("{key} keeps changing while it is being written"), None);
                }
            }
            self.dispel_doubts(&mut errand).await;
            answer = self.with(|state| errand.survey(state));
        }
        Answer { changes: errand.changes, observed, ..answer }
    }

    /// One attempt. The patch is worked out after the wait for budget, which can be long.
    async fn write(&self, errand: &mut Errand, key: &Key) {
        let (permit, mut flight) = self.take_turn(&errand.rollout, key).await;
        let review = self.with(|state| state.review(&errand.rollout, key));
        let Some(write) = review.write() else { return };
        flight.is_in_doubt = true;
        let reply = self.link.request(permit, key, write.api_version, Some(&write.patch)).await;
        flight.is_in_doubt = match reply {
            Ok(object) => {
                let packed = Packed::new(object);
                let reason = format!("{key} did not keep our change: its schema or a webhook altered it");
                errand.give_up(key, reason, Some(packed.header.resource_version));
                errand.record(&review, write);
                self.with(|state| state.put_reply(key, packed));
                false
            }
            Err(failure) => self.note_failure(errand, key, write, &failure),
        };
    }

    /// Returns whether the cached object is now in doubt.
    fn note_failure(&self, errand: &mut Errand, key: &Key, write: &Write, failure: &Failure) -> bool {
        let reason = format!("{key} could not be written: {failure}");
        if matches!(failure, Failure::NotFound(_) | Failure::Conflict(_)) {
            errand.give_up(key, reason, Some(write.resource_version));
            return self.state.lock().store.get(key).is_some_and(|now| now.resource_version == write.resource_version);
        }
        tracing::warn!(object = %key, "write failed: {failure}");
        errand.give_up(key, reason, None);
        matches!(failure, Failure::Unanswered(_))
    }

    /// Waits for budget and for a sharer's write to end. Waiting for budget holds up no one.
    async fn take_turn<'a>(&'a self, rollout: &RolloutName, key: &'a Key) -> (L::Permit, Flight<'a, E, L>) {
        loop {
            self.until(|state| !state.writing.contains_key(key)).await;
            let permit = self.link.reserve().await;
            let mut state = self.state.lock();
            if !state.writing.contains_key(key) {
                state.writing.insert(key.clone(), rollout.clone());
                return (permit, Flight { keeper: self, key, is_in_doubt: false });
            }
        }
    }

    /// Reads the objects whose cached state cannot be trusted. In a steady state there are none.
    async fn dispel_doubts(&self, errand: &mut Errand) {
        for (key, api_version, resource_version) in self.with(|state| state.doubts_of(&errand.rollout)) {
            let permit = self.link.reserve().await;
            match self.link.request(permit, &key, api_version, None).await {
                Ok(object) => self.with(|state| state.put_reply(&key, Packed::new(object))),
                Err(Failure::NotFound(_)) => self.with(|state| state.remove(&key, resource_version)),
                Err(failure) => errand.give_up(&key, format!("{key} cannot be read: {failure}"), None),
            }
        }
    }

    pub async fn until(&self, condition: impl Fn(&State<E>) -> bool) {
        loop {
            let changed = self.state_changed.notified();
            if condition(&self.state.lock()) {
                return;
            }
            changed.await;
        }
    }
}

fn key_of<E: RouteEditor>(object: &ObjectRef) -> Option<Key> {
    let kind = E::KINDS.iter().find(|kind| kind.name == object.kind)?;
    Some(Key::new(kind, &object.namespace, &object.name))
}

/// The right to write one object. A call can be dropped at any moment, so the end is noted on drop.
struct Flight<'a, E: RouteEditor, L: Link> {
    keeper: &'a Keeper<E, L>,
    key: &'a Key,
    is_in_doubt: bool,
}

impl<E: RouteEditor, L: Link> Drop for Flight<'_, E, L> {
    fn drop(&mut self) {
        self.keeper.with(|state| {
            state.writing.remove(self.key);
            if self.is_in_doubt {
                state.in_doubt.insert(self.key.clone());
            }
        });
    }
}
