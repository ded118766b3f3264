//! What has been told of one Rollout, what is on its way, and what of that the Rollout has yet to store.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use rollweir_api::names::{NOTIFIED_ANNOTATION, THREADS_ANNOTATION};
use rollweir_api::{ObjectMeta, Rollout};
use serde_json::{Value, json};

use crate::outbox::{Outcome, outbox, with_outbox};
use crate::scene::Occurrence;
use crate::trigger::{Verdict, short_hash};

/// As many as Argo keeps.
const MAX_STORED_KEYS: usize = 100;
/// More than can hold at once, so that none that does is forgotten and sent again.
const MAX_KNOWN_KEYS: usize = 5000;
const MAX_THREADS: usize = 20;

#[derive(Default)]
pub struct Ledger {
    /// Argo's `notified` annotation: when each key was sent.
    notified: BTreeMap<String, i64>,
    /// The hash of the annotation's text when it was last read.
    seen: String,
    in_flight: BTreeSet<String>,
    /// Not tried again until the config changes.
    failed: BTreeSet<String>,
    /// Sent because the state changed, so the event that comes with that change sends nothing.
    ahead_of_event: BTreeSet<String>,
    outcomes: BTreeMap<i64, Telling>,
    /// Those begun since the Rollout last stored any.
    threads: Vec<(String, String)>,
    annotations: Edits,
    outbox: Edits,
}

struct Telling {
    told: BTreeSet<String>,
    /// The messages on their way, and one more until all have been decided on.
    open: usize,
}

/// Each edit is written once, so one that a webhook undoes starts no loop.
#[derive(Default)]
struct Edits {
    made: u64,
    saved: u64,
}

/// The right to send one message. It is given back with [`Ledger::settle`].
#[derive(Debug, Default)]
pub struct Ticket {
    key: Option<String>,
    outcome: Option<(i64, String)>,
}

/// A merge patch that stores what has been told.
#[derive(Clone, Debug)]
pub struct Record {
    pub patch: Value,
    pub is_of_status: bool,
    edits: u64,
}

impl Ticket {
    /// Whether a restart would send the message again until it has been recorded.
    pub fn is_recorded(&self) -> bool {
        self.key.is_some() || self.outcome.is_some()
    }
}

impl Ledger {
    /// Takes in the Rollout as it is now. Returns its outcomes that are news.
    pub fn follow(&mut self, rollout: &Rollout) -> Vec<Outcome> {
        let text = rollout.metadata.annotations.get(NOTIFIED_ANNOTATION).unwrap_or_default();
        let is_edited = std::mem::replace(&mut self.seen, short_hash(text)) != self.seen;
        if is_edited && !self.annotations.are_unsaved() && self.notified_text().unwrap_or_default() != text {
            self.notified = serde_json::from_str(text).unwrap_or_default();
        }
        let mut stored = outbox(&rollout.status);
        self.outcomes.retain(|id, telling| telling.open > 0 || stored.iter().any(|it| it.id == *id));
        stored.retain(|outcome| self.take_up(outcome));
        stored
    }

    /// False if it has been taken up before. Otherwise [`Ledger::decided`] must follow.
    pub fn take_up(&mut self, outcome: &Outcome) -> bool {
        let is_new = !self.outcomes.contains_key(&outcome.id);
        self.outcomes.entry(outcome.id).or_insert_with(|| Telling { told: outcome.told.clone(), open: 1 });
        is_new
    }

    /// Says whether a message is due, once for each time that it is.
    pub fn admit(&mut self, verdict: &Verdict, event: Option<&Occurrence>) -> Option<Ticket> {
        if !verdict.holds {
            self.rearm(&verdict.key);
            return None;
        }
        let outcome = event.and_then(|it| it.outcome).map(|id| (id, short_hash(&verdict.key)));
        if outcome.as_ref().is_some_and(|(id, mark)| self.outcomes.get(id).is_none_or(|it| it.told.contains(mark))) {
            return None;
        }
        let key = match &verdict.once_per {
            Some(value) => Some(format!("{value}:{}", verdict.key)),
            None => verdict.condition.follows_state.then(|| verdict.key.clone()),
        };
        let key = match key {
            Some(key) if self.claim(&key) => {
                self.ahead_of_event.extend((event.is_none() && verdict.once_per.is_none()).then(|| key.clone()));
                Some(key)
            }
            Some(key) if event.is_none() || verdict.once_per.is_some() || self.ahead_of_event.remove(&key) => {
                return None;
            }
            _ => None,
        };
        if let Some(telling) = outcome.as_ref().and_then(|(id, _)| self.outcomes.get_mut(id)) {
            telling.open += 1;
        }
        Some(Ticket { key, outcome })
    }

    fn claim(&mut self, key: &str) -> bool {
        !self.notified.contains_key(key) && !self.failed.contains(key) && self.in_flight.insert(key.to_owned())
    }

    fn rearm(&mut self, key: &str) {
        [&mut self.in_flight, &mut self.failed, &mut self.ahead_of_event]
            .into_iter()
            .for_each(|keys| _ = keys.remove(key));
        self.annotations.made += u64::from(self.notified.remove(key).is_some());
    }

    /// All of an outcome's messages have their tickets.
    pub fn decided(&mut self, id: i64) {
        if let Some(telling) = self.outcomes.get_mut(&id) {
            telling.open -= 1;
            self.outbox.made += u64::from(telling.open == 0);
        }
    }

    /// The message has arrived, or has been given up.
    pub fn settle(&mut self, ticket: &Ticket, has_arrived: bool, now: Timestamp) {
        if let Some(key) = ticket.key.as_ref().and_then(|key| self.in_flight.take(key)) {
            if has_arrived {
                self.notified.insert(key, now.as_second());
                self.annotations.made += 1;
            } else {
                self.failed.insert(key);
            }
        }
        if self.notified.len() + self.failed.len() > MAX_KNOWN_KEYS {
            (self.notified, self.failed) = (self.newest(MAX_KNOWN_KEYS - MAX_STORED_KEYS), BTreeSet::new());
        }
        if let Some((telling, mark)) =
            ticket.outcome.as_ref().and_then(|(id, mark)| Some((self.outcomes.get_mut(id)?, mark)))
        {
            telling.told.insert(mark.clone());
            telling.open -= 1;
            self.outbox.made += 1;
        }
    }

    pub fn forget_failures(&mut self) {
        self.failed.clear();
    }

    pub fn began_thread(&mut self, key: &str, thread: &str) {
        self.threads.push((key.to_owned(), thread.to_owned()));
        self.threads.drain(..self.threads.len().saturating_sub(MAX_THREADS));
        self.annotations.made += 1;
    }

    /// One that this Rollout has begun since the controller started.
    pub fn thread(&self, key: &str) -> Option<String> {
        self.threads.iter().find(|(other, _)| other == key).map(|(_, thread)| thread.clone())
    }

    pub fn stored_thread(metadata: &ObjectMeta, key: &str) -> Option<String> {
        metadata.annotations.get(THREADS_ANNOTATION).filter(|text| text.contains(key))?;
        stored_threads(metadata).into_iter().find(|(other, _)| other == key).map(|(_, thread)| thread)
    }

    pub fn is_saved(&self) -> bool {
        !self.annotations.are_unsaved() && !self.outbox.are_unsaved()
    }

    /// Whether more is about to need a record, which could share the request.
    pub fn expects_more(&self) -> bool {
        !self.in_flight.is_empty() || self.outcomes.values().any(|telling| telling.open > 0)
    }

    /// The stored outcomes, less what has been told since.
    pub fn owed(&self, rollout: &Rollout) -> Vec<Outcome> {
        let remaining = |outcome: Outcome| match self.outcomes.get(&outcome.id) {
            Some(telling) => (telling.open > 0).then(|| Outcome { told: telling.told.clone(), ..outcome }),
            None => Some(outcome),
        };
        outbox(&rollout.status).into_iter().filter_map(remaining).collect()
    }

    pub fn next_record(&mut self, rollout: &Rollout, now: Timestamp) -> Option<Record> {
        let metadata = &rollout.metadata;
        if self.annotations.are_unsaved() {
            let wanted =
                [(NOTIFIED_ANNOTATION, self.notified_text()), (THREADS_ANNOTATION, self.threads_text(metadata))];
            let changes: BTreeMap<_, _> =
                wanted.into_iter().filter(|(key, text)| metadata.annotations.get(key) != text.as_deref()).collect();
            if !changes.is_empty() {
                let patch = json!({"metadata": {"uid": metadata.uid, "annotations": changes}});
                return Some(Record { patch, is_of_status: false, edits: self.annotations.made });
            }
            self.annotations.saved = self.annotations.made;
        }
        if self.outbox.are_unsaved() {
            let owed = self.owed(rollout);
            if owed != outbox(&rollout.status) {
                let status = json!({"conditions": with_outbox(&rollout.status, &owed, now)});
                let patch = json!({"metadata": {"resourceVersion": metadata.resource_version}, "status": status});
                return Some(Record { patch, is_of_status: true, edits: self.outbox.made });
            }
            self.outbox.saved = self.outbox.made;
        }
        None
    }

    pub fn saved(&mut self, record: &Record) {
        (if record.is_of_status { &mut self.outbox } else { &mut self.annotations }).saved = record.edits;
    }

    fn newest(&self, count: usize) -> BTreeMap<String, i64> {
        let mut keys: Vec<_> = self.notified.iter().collect();
        keys.sort_by_key(|(_, time)| std::cmp::Reverse(**time));
        keys.into_iter().take(count).map(|(key, time)| (key.clone(), *time)).collect()
    }

    fn notified_text(&self) -> Option<String> {
        (!self.notified.is_empty()).then(|| json!(self.newest(MAX_STORED_KEYS)).to_string())
    }

    fn threads_text(&self, metadata: &ObjectMeta) -> Option<String> {
        let mut all = stored_threads(metadata);
        all.retain(|(key, _)| self.thread(key).is_none());
        all.extend(self.threads.iter().cloned());
        (!all.is_empty()).then(|| json!(all[all.len().saturating_sub(MAX_THREADS)..]).to_string())
    }
}

fn stored_threads(metadata: &ObjectMeta) -> Vec<(String, String)> {
    metadata.annotations.get(THREADS_ANNOTATION).and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
}

impl Edits {
    fn are_unsaved(&self) -> bool {
        self.made != self.saved
    }
}
