//! Serves Apply and Release: review the Rollout's objects, write what differs, review again.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::access::ApiAccess;
use super::answer::{self, Answer};
use super::claims::Claim;
use super::editor::{RouteEditor, Wanted};
use super::kind::Key;
use super::limits::{self, Slice};
use super::marks::RolloutName;
use super::progress::{CallProgress, due_keys};
use super::state::State;
use super::{owned, preview};
use crate::v1::{ApplyRequest, ApplyResponse, Lane, ObjectRef, ReleaseRequest, ReleaseResponse};

/// A conflict costs a round or two. A call that still has work after this many is blocked.
const MAX_ROUNDS: usize = 10;

pub(super) struct RouteReconciler<E: RouteEditor, A> {
    pub access: A,
    state: Mutex<State<E>>,
    state_changed: Notify,
}

impl<E: RouteEditor, A: ApiAccess> RouteReconciler<E, A> {
    pub fn new(access: A, scope: Option<String>) -> Self {
        Self { access, state: Mutex::new(State::new(scope)), state_changed: Notify::new() }
    }

    /// Works on the state, and then passes on what came of that.
    pub fn with<T>(&self, work: impl FnOnce(&mut State<E>) -> T) -> T {
        let mut state = self.state.lock();
        let result = work(&mut state);
        let messages = std::mem::take(&mut state.outbox);
        drop(state);
        messages.into_iter().for_each(|message| self.access.tell(message));
        self.state_changed.notify_waiters();
        result
    }

    pub async fn apply(&self, request: ApplyRequest) -> ApplyResponse {
        let reference = request.rollout.unwrap_or_default();
        let rollout = RolloutName::new(&reference.namespace, &reference.name);
        let wanted = Wanted::new(rollout.clone(), request.traffic.unwrap_or_default());
        let mut targets = match limits::check(&request.config_json, &wanted)
            .and_then(|()| E::targets(&request.config_json, &wanted))
        {
            Ok(targets) => targets,
            Err(problem) => return Answer::of_problem(problem).into_apply(),
        };
        targets.shrink_to_fit();
        if E::consults(&wanted) {
            self.with(|state| state.is_consulting = true);
            self.until(|state| state.has_tried(E::CONSULTED_KINDS)).await;
        }
        self.until(State::is_loaded).await;
        let call = request.call.unwrap_or_default();
        let is_recovery = call.priority.is_some_and(|priority| priority.lane() == Lane::Recovery);
        let digest =
            BuildHasherDefault::<DefaultHasher>::default().hash_one((&request.config_json, format!("{wanted:?}")));
        self.with(|state| {
            let wants_a_share = wanted.partial_mirror().is_some();
            for key in state.claims.held_by(&rollout).to_vec() {
                state.claims.learn(&rollout, &key, |lore| lore.shares = lore.shares.for_next_call(wants_a_share));
            }
            let sources = targets.iter().filter_map(owned::source_and_copy::<E>).collect();
            state.claims.insert(Claim { uid: reference.uid, wanted, digest, is_recovery, targets, sources });
        });
        let progress = CallProgress::new(rollout, call.dry_run);
        self.run(progress).await.into_apply()
    }

    pub async fn release(&self, request: ReleaseRequest) -> ReleaseResponse {
        let reference = request.rollout.unwrap_or_default();
        let rollout = RolloutName::new(&reference.namespace, &reference.name);
        let mut progress = CallProgress::new(rollout.clone(), request.call.is_some_and(|call| call.dry_run));
        progress.only = request.objects.iter().filter_map(key_of::<E>).collect();
        progress.is_release = true;
        if progress.only.is_empty() && !request.objects.is_empty() {
            return Answer::default().into_release();
        }
        self.until(State::is_loaded).await;
        // A Rollout that has since been created under the same name keeps its objects.
        let is_withdrawn =
            progress.only.is_empty() && self.with(|state| state.claims.withdraw(&rollout, &reference.uid));
        let is_handed_over = is_withdrawn && progress.is_dry_run;
        let answer = self.run(progress).await;
        if is_handed_over {
            self.with(|state| {
                state.claims.held_by(&rollout).to_vec().iter().for_each(|key| state.let_go(&rollout, key))
            });
        }
        answer.into_release()
    }

    async fn run(&self, mut progress: CallProgress) -> Answer {
        let mut answer = self.look(&mut progress).await;
        let observed = answer::observe(&answer.reviews);
        if progress.is_dry_run {
            let writes = answer.reviews.iter().filter_map(|review| Some(answer::change(review, review.write()?)));
            let previews = self.with(|state| preview::of(&answer.reviews, &state.store));
            return Answer { changes: writes.collect(), observed, previews, ..answer };
        }
        for round in 1.. {
            let mut due = due_keys(&answer);
            // An object that a webhook holds would use up every call, and the others would never be reached.
            self.with(|state| {
                due.sort_by_cached_key(|key| {
                    state.claims.lore(&progress.rollout, key).is_some_and(|it| it.was_unanswered)
                });
            });
            if due.is_empty() {
                break;
            }
            for key in due {
                if round < MAX_ROUNDS {
                    self.write(&mut progress, &key).await;
                } else {
                    progress.give_up(&key, format!("{key} keeps changing while it is being written"), None);
                }
            }
            self.dispel_doubts(&mut progress).await;
            answer = self.survey(&progress).await;
        }
        Answer { changes: progress.changes, observed, ..answer }
    }

    /// Reviews all of the Rollout's objects, which may be thousands.
    async fn survey(&self, progress: &CallProgress) -> Answer {
        let (keys, problems) = self.with(|state| progress.objects(state));
        let (mut reviews, mut slice) = (Vec::new(), Slice::begin());
        for key in keys {
            slice.yield_if_over().await;
            reviews.push(self.with(|state| state.review(&progress.rollout, &key)));
        }
        self.with(|state| progress.restrain(state, &mut reviews));
        Answer { reviews, problems, ..Answer::default() }
    }

    /// The first survey of a call, with no verdict that rests on the cache alone.
    async fn look(&self, progress: &mut CallProgress) -> Answer {
        self.dispel_doubts(progress).await;
        let mut answer = self.survey(progress).await;
        for _ in 0..MAX_ROUNDS + answer.reviews.len() {
            if !self.check_fault(progress, &answer).await {
                break;
            }
            answer = self.survey(progress).await;
        }
        answer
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
