//! What the courier asks and tells about one letter.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use rollweir_api::admin::Delivery;
use rollweir_engine::plan::{Event, EventLevel};
use rollweir_notify::{Config, Ending, Ledger, Occurrence, Sender, Subscription, Threads, Ticket};
use rollweir_process::logs::object_span;

use super::desk::Desk;
use super::{Notifier, until};

/// How long a record waits for the other destinations of the same event, to cover them with one request.
const RECORD_GRACE: Duration = Duration::from_millis(250);
/// A Rollout that cannot be written to holds up a destination no longer than this.
const RECORD_PATIENCE: Duration = Duration::from_secs(5);

pub struct Post {
    notifier: Arc<Notifier>,
    desk: Arc<Desk>,
    /// That of the config.
    namespace: String,
    subscription: Subscription,
    ticket: Ticket,
    /// The event's, or else the trigger's name.
    reason: String,
    is_warning: bool,
}

impl Post {
    pub fn new(
        notifier: &Arc<Notifier>,
        desk: &Arc<Desk>,
        namespace: &str,
        subscription: Subscription,
        ticket: Ticket,
        event: Option<&Occurrence>,
    ) -> Self {
        let (reason, is_warning) = event.map_or((&subscription.trigger, false), |it| (&it.reason, it.is_warning));
        let (notifier, desk, namespace, reason) =
            (notifier.clone(), desk.clone(), namespace.to_owned(), reason.clone());
        Self { notifier, desk, namespace, subscription, ticket, reason, is_warning }
    }

    fn is_rollout_there(&self) -> bool {
        self.notifier.caches.rollouts.get(&self.desk.key).is_some_and(|it| it.metadata.uid == self.desk.uid)
    }

    fn warn(&self, cause: &str) {
        let Subscription { trigger, destination } = &self.subscription;
        let message = format!("Could not tell {destination} of {trigger}: {cause}");
        if self.is_rollout_there() {
            self.notifier
                .executor
                .events
                .report(&self.desk.subject, &[Event::new(EventLevel::Warning, "NotificationFailed", message)]);
        } else {
            tracing::warn!("{message}");
        }
    }
}

#[async_trait]
impl Sender for Post {
    fn config(&self) -> Option<Arc<Config>> {
        self.notifier.configs.read().get(&self.namespace)
    }

    fn ended(&self, ending: Ending) {
        let (now, mut state) = (Timestamp::now(), self.desk.state.lock());
        let took = if let Ending::Arrived(took) = ending { Some(took) } else { None };
        state.ledger.settle(&self.ticket, took.is_some(), now);
        state.tally.add(&self.reason, self.is_warning, took);
        if self.ticket.is_recorded() && state.failed_records == 0 {
            let grace = state.record_at.unwrap_or(now + RECORD_GRACE);
            state.record_at = Some(grace).filter(|_| state.ledger.expects_more());
        }
        drop(state);
        self.notifier.ask_for_record(&self.desk);
        self.notifier.note_delivery(Delivery {
            namespace: self.desk.key.namespace().to_owned(),
            name: self.desk.key.name().to_owned(),
            at: now,
            trigger: self.subscription.trigger.clone(),
            service: self.subscription.destination.service.clone(),
            arrived: took.is_some(),
        });

        let _in_span = object_span("Rollout", self.desk.key.namespace(), self.desk.key.name()).entered();
        match ending {
            Ending::Arrived(_) => {
                tracing::info!("told {} of {}", self.subscription.destination, self.subscription.trigger)
            }
            Ending::Failed(cause) => {
                self.notifier.drops.failed.inc();
                self.warn(&cause);
            }
            Ending::Dropped => {
                self.notifier.drops.overflowed.inc();
                self.warn("the queues are full");
            }
        }
    }

    async fn until_recorded(&self) {
        until(RECORD_PATIENCE, || self.desk.state.lock().ledger.is_saved() || !self.is_rollout_there()).await;
    }
}

impl Threads for Post {
    /// Rollouts whose messages have the same `groupingKey` share a thread, so any of them may have begun it.
    fn thread(&self, key: &str) -> Option<String> {
        let recent = || self.notifier.all_desks().iter().find_map(|desk| desk.state.lock().ledger.thread(key));
        let stored =
            || self.notifier.caches.rollouts.all().iter().find_map(|it| Ledger::stored_thread(&it.metadata, key));
        let own = self.desk.state.lock().ledger.thread(key);
        own.or_else(recent).or_else(stored)
    }

    fn began_thread(&self, key: &str, thread: &str) {
        self.desk.state.lock().ledger.began_thread(key, thread);
    }
}
