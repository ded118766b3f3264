//! Serves Apply and Release: review the Rollout's objects, write what differs, review again.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::answer::{self, Answer};
use super::claims::Claim;
use super::editor::{RouteEditor, Wanted};
use super::errand::{Errand, due_keys};
use super::kind::Key;
use super::limits::{self, Slice};
use super::link::Link;
use super::marks::RolloutName;
use super::preview;
use super::state::State;
use crate::v1::{ApplyRequest, ApplyResponse, Lane, ObjectRef, ReleaseRequest, ReleaseResponse};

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
            state.claims.insert(Claim { uid: reference.uid, wanted, digest, is_recovery, targets });
        });
        let errand = Errand::new(rollout, call.dry_run);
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
            self.with(|state| {
                state.claims.held_by(&rollout).to_vec().iter().for_each(|key| state.let_go(&rollout, key))
            });
        }
        answer.into_release()
    }

    async fn run(&self, mut errand: Errand) -> Answer {
        let mut answer = self.look(&mut errand).await;
        let observed = answer::observe(&answer.reviews);
        if errand.is_dry_run {
            let writes = answer.reviews.iter().filter_map(|review| Some(answer::change(review, review.write()?)));
            let previews = self.with(|state| preview::of(&answer.reviews, &state.store));
            return Answer { changes: writes.collect(), observed, previews, ..answer };
        }
        for round in 1.. {
            let mut due = due_keys(&answer);
            // An object that a webhook holds would use up every call, and the others would never be reached.
            self.with(|state| {
                due.sort_by_cached_key(|key| {
                    state.claims.lore(&errand.rollout, key).is_some_and(|it| it.was_unanswered)
                });
            });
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
            answer = self.survey(&errand).await;
        }
        Answer { changes: errand.changes, observed, ..answer }
    }

    /// Reviews all of the Rollout's objects, which may be thousands.
    async fn survey(&self, errand: &Errand) -> Answer {
        let (keys, problems) = self.with(|state| errand.objects(state));
        let (mut reviews, mut slice) = (Vec::new(), Slice::begin());
        for key in keys {
            slice.yield_if_over().await;
            reviews.push(self.with(|state| state.review(&errand.rollout, &key)));
        }
        self.with(|state| errand.restrain(state, &mut reviews));
        Answer { reviews, problems, ..Answer::default() }
    }

    /// The first survey of a call, with no verdict that rests on the cache alone.
    async fn look(&self, errand: &mut Errand) -> Answer {
        self.dispel_doubts(errand).await;
        let mut answer = self.survey(errand).await;
        for _ in 0..MAX_ROUNDS + answer.reviews.len() {
            if !self.check_fault(errand, &answer).await {
                break;
            }
            answer = self.survey(errand).await;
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
