//! One Rollout's notifications: what waits to be looked at, and the task that turns it into letters.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::Mutex;
use rollweir_api::ObjectMeta;
use rollweir_notify::{Audience, Ending, Ledger, Letter, Parcel, Record, Scene, Sender, Subscription, Ticket};
use tokio_util::task::AbortOnDropHandle;

use super::Notifier;
use super::metrics::Tally;
use super::post::Post;
use super::scene::Sight;
use crate::executor::Subject;
use crate::key::Key;
use crate::metrics::Driven;

const MAX_JOBS: usize = 128;
/// For all letters of one event from one config.
const COMPOSE_TIME: Duration = Duration::from_secs(5);

pub struct Desk {
    pub key: Key,
    pub uid: String,
    pub subject: Subject,
    pub state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    pub ledger: Ledger,
    jobs: VecDeque<Job>,
    pub is_working: bool,
    /// Writes to the Rollout that are under way, and that notifications ride on.
    pub writes: u32,
    /// The record that the last pass planned.
    pub planned: Option<Record>,
    pub record_at: Option<Timestamp>,
    pub failed_records: u32,
    /// For conditions that time alone makes true.
    pub timer: Option<AbortOnDropHandle<()>>,
    pub tally: Tally,
    /// The hash of what was last logged about its annotations.
    pub complained_of: u64,
}

pub struct Job {
    pub sight: Sight,
    pub audiences: Vec<Audience>,
}

type Composed = (Subscription, Ticket, Result<Letter, String>);

impl Desk {
    pub fn new(metadata: &ObjectMeta) -> Self {
        let subject = Subject::new(Driven::Rollout, metadata);
        Self { key: Key::of(metadata), uid: metadata.uid.clone(), subject, state: Mutex::default() }
    }

    /// It blocks, for as long as the user's conditions and templates take.
    fn compose(&self, audience: &Audience, scene: &Scene) -> Vec<Composed> {
        let (began, data) = (Instant::now(), std::cell::LazyCell::new(|| scene.data(&audience.config)));
        let compose = |verdict: rollweir_notify::Verdict| {
            let ticket = self.state.lock().ledger.admit(&verdict, scene.event.as_ref())?;
            let letter = match began.elapsed() < COMPOSE_TIME {
                true => audience.config.compose(
                    &verdict.condition.send,
                    &verdict.subscription.destination,
                    &data,
                    scene.now,
                ),
                false => Err(format!("the templates for this event took more than {COMPOSE_TIME:?} together")),
            };
            Some((verdict.subscription.clone(), ticket, letter))
        };
        audience.verdicts(scene).into_iter().filter_map(compose).collect()
    }
}

impl Notifier {
    pub(super) fn hand_in(self: &Arc<Self>, desk: &Arc<Desk>, job: Job) {
        let mut state = desk.state.lock();
        if state.jobs.len() >= MAX_JOBS {
            // A later change tells what an earlier one would, unless a condition came and went.
            let worth = |job: &Job| job.sight.event.as_ref().map(|event| event.outcome.is_some());
            let least = state.jobs.iter().enumerate().min_by_key(|(_, job)| worth(job)).map(|(index, _)| index);
            if let Some(event) = least.and_then(|index| state.jobs.remove(index)?.sight.event) {
                event.outcome.into_iter().for_each(|id| state.ledger.decided(id));
                self.drops.unrendered.inc();
            }
        }
        state.jobs.push_back(job);
        if !std::mem::replace(&mut state.is_working, true) {
            tokio::spawn(self.clone().work(desk.clone()));
        }
    }

    async fn work(self: Arc<Self>, desk: Arc<Desk>) {
        let next = || {
            let mut state = desk.state.lock();
            let job = state.jobs.pop_front();
            state.jobs.shrink_to_fit();
            state.is_working = job.is_some();
            job
        };
        while let Some(Job { sight, audiences }) = next() {
            let sight = Arc::new(sight);
            for audience in audiences {
                self.tell(&desk, audience, &sight).await;
            }
            if let Some(id) = sight.event.as_ref().and_then(|event| event.outcome) {
                desk.state.lock().ledger.decided(id);
            }
            self.ask_for_record(&desk);
        }
    }

    async fn tell(self: &Arc<Self>, desk: &Arc<Desk>, audience: Audience, sight: &Arc<Sight>) {
        let (namespace, _thread) = (
            audience.config.namespace.clone(),
            self.threads[usize::from(audience.config.is_tenants())].acquire().await,
        );
        let (at_desk, seen) = (desk.clone(), sight.clone());
        let composed = tokio::task::spawn_blocking(move || at_desk.compose(&audience, &seen.scene())).await;
        for (subscription, ticket, letter) in composed.unwrap_or_default() {
            let is_recorded = ticket.is_recorded();
            let post = Arc::new(Post::new(self, desk, &namespace, subscription, ticket, sight.event.as_ref()));
            match letter {
                Ok(letter) => self.courier.post(&namespace, Parcel { letter, is_recorded, sender: post }),
                Err(cause) => post.ended(Ending::Failed(cause)),
            }
        }
    }
}
