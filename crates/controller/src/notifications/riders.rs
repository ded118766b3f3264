//! What notifications add to a Rollout's writes, and the writes that store what has been told.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use rollweir_api::Rollout;
use rollweir_engine::plan::{Action, Effect, Event, EventLevel, Kind, Lane, Verb, Write};
use rollweir_notify::{Occurrence, Outcome, is_outcome, with_outbox};
use serde_json::{Value, json};

use super::Notifier;
use super::desk::Desk;
use crate::executor::{NextWrite, PassResult, Rider};
use crate::key::Key;

/// Prompt, as a destination's next outcome waits for it. The engine plans none of a Rollout's own writes in it.
const RECORD_LANE: Lane = Lane::Measurement;
const FIRST_RETRY: Duration = Duration::from_millis(100);
const LAST_RETRY: Duration = Duration::from_secs(60);

pub fn is_record(action: &Action) -> bool {
    action.lane == RECORD_LANE
}

/// Marks a write as under way until it is dropped.
struct Writing(Arc<Notifier>, Arc<Desk>);

impl Writing {
    fn begin(notifier: &Arc<Notifier>, desk: &Arc<Desk>) -> Self {
        desk.state.lock().writes += 1;
        Self(notifier.clone(), desk.clone())
    }
}

impl Drop for Writing {
    fn drop(&mut self) {
        let Self(notifier, desk) = self;
        desk.state.lock().writes -= 1;
        if let Some(rollout) = notifier.caches.rollouts.get(&desk.key).filter(|it| it.metadata.uid == desk.uid) {
            notifier.catch_up(desk, &rollout);
        }
        notifier.ask_for_record(desk);
    }
}

impl Notifier {
    /// Puts a record that is due ahead of the pass's next write, unless that is a recovery. Going through the same
    /// worker, it never conflicts with the engine's writes.
    pub fn add_record(&self, key: &Key, rollout: &Rollout, now: Timestamp, pass: &mut PassResult) {
        let Some(desk) = self.desks.lock().get(key).cloned() else { return };
        let mut state = desk.state.lock();
        if state.writes > 0 || pass.next.as_ref().is_some_and(|next| next.action.lane == Lane::Recovery) {
            return;
        }
        state.planned = state.ledger.next_record(rollout, now);
        let Some(record) = &state.planned else { return };
        if let Some(later) = state.record_at.filter(|time| *time > now) {
            pass.wake_at = pass.wake_at.into_iter().chain([later]).min();
            return;
        }
        let verb = if record.is_of_status { Verb::PatchStatus } else { Verb::Patch }(record.patch.clone());
        let write = Write { kind: Kind::Rollout, namespace: key.namespace().into(), name: key.name().into(), verb };
        let action = Action { lane: RECORD_LANE, effect: Effect::Write(write), events: Vec::new() };
        pass.next = Some(NextWrite { action, rank: 0, subject: desk.subject.clone() });
    }

    pub fn rider(self: &Arc<Self>, key: &Key, action: &Action) -> Option<Rider> {
        match &action.effect {
            _ if is_record(action) => self.record_rider(key),
            Effect::Write(write @ Write { kind: Kind::Rollout, verb: Verb::PatchStatus(patch), .. }) => {
                self.status_rider(key, write, patch, &action.events)
            }
            _ => self.plain_rider(key, action.events.iter()),
        }
    }

    /// For a write to another object, whose events are this Rollout's.
    pub fn plain_rider<'a>(self: &Arc<Self>, key: &Key, events: impl Iterator<Item = &'a Event>) -> Option<Rider> {
        let rollout = self.caches.rollouts.get(key)?;
        let (this, desk, events) = (self.clone(), self.desk(&rollout)?, events.map(occurrence).collect::<Vec<_>>());
        let on_success = move || events.into_iter().for_each(|event| this.happened(&desk, &rollout, event, None));
        Some(Rider { write: None, on_success: Box::new(on_success) })
    }

    fn record_rider(self: &Arc<Self>, key: &Key) -> Option<Rider> {
        let desk = self.desks.lock().get(key).cloned()?;
        let writing = Writing::begin(self, &desk);
        let mut state = desk.state.lock();
        let record = state.planned.take();
        // It counts as failed until it has succeeded.
        state.record_at =
            Some(Timestamp::now() + LAST_RETRY.min(FIRST_RETRY * 2_u32.pow(state.failed_records.min(10))));
        state.failed_records += 1;
        let on_success = move || {
            let mut state = writing.1.state.lock();
            record.into_iter().for_each(|record| state.ledger.saved(&record));
            (state.record_at, state.failed_records) = (None, 0);
        };
        Some(Rider { write: None, on_success: Box::new(on_success) })
    }

    fn status_rider(self: &Arc<Self>, key: &Key, write: &Write, patch: &Value, events: &[Event]) -> Option<Rider> {
        let (before, now) = (self.caches.rollouts.get(key)?, Timestamp::now());
        let desk = self.desk(&before)?;
        let mut status = json!(before.status);
        json_patch::merge(&mut status, &patch["status"]);
        let after = Arc::new(Rollout { status: serde_json::from_value(status).ok()?, ..Rollout::clone(&before) });

        let mut events: Vec<Occurrence> =
            weight_change(&before, &after).into_iter().chain(events.iter().map(occurrence)).collect();
        let mut outcomes = Vec::new();
        for (id, event) in (now.as_microsecond()..).zip(&mut events) {
            if is_outcome(&event.reason) && !self.audiences_of(&after, &event.reason).is_empty() {
                event.outcome = Some(id);
                outcomes.push(Outcome::new(id, event, &after));
            }
        }
        let amended = (!outcomes.is_empty()).then(|| {
            let (owed, mut patch) =
                ([desk.state.lock().ledger.owed(&before), outcomes.clone()].concat(), patch.clone());
            patch["status"]["conditions"] = json!(with_outbox(&after.status, &owed, now));
            Write { verb: Verb::PatchStatus(patch), ..write.clone() }
        });
        let writing = Writing::begin(self, &desk);
        let on_success = move || {
            let Writing(this, desk) = &writing;
            outcomes.iter().for_each(|outcome| _ = desk.state.lock().ledger.take_up(outcome));
            events.into_iter().for_each(|event| this.happened(desk, &as_templates_expect(&after, &event), event, None));
        };
        Some(Rider { write: amended, on_success: Box::new(on_success) })
    }
}

fn occurrence(Event { level, reason, message }: &Event) -> Occurrence {
    Occurrence {
        reason: reason.clone(),
        message: message.clone(),
        is_warning: *level == EventLevel::Warning,
        outcome: None,
    }
}

/// Told when the status has it, and not when a router does: templates then see it, and two routers make one message.
fn weight_change(before: &Rollout, after: &Rollout) -> Option<Occurrence> {
    let [from, to] =
        [before, after].map(|it| it.status.canary.weights.as_ref().map_or(0, |weights| weights.canary.weight));
    let message = format!("Traffic weight updated from {from} to {to}");
    (from != to).then(|| Occurrence { reason: "TrafficWeightUpdated".to_owned(), message, ..Occurrence::default() })
}

/// Templates written for Argo add 1 to the step index, which there is still that of the step just completed.
fn as_templates_expect(after: &Arc<Rollout>, event: &Occurrence) -> Arc<Rollout> {
    let mut rollout = after.clone();
    // One write can end two steps, and can come before that of the revision's number.
    let number = || event.message.split([' ', '/']).find_map(|word| word.parse::<i32>().ok());
    match &*event.reason {
        "RolloutStepCompleted" => Arc::make_mut(&mut rollout).status.current_step_index = number().map(|step| step - 1),
        "RolloutUpdated" => {
            let revision = number().map(|number| (rollweir_api::names::REVISION_ANNOTATION, number.to_string()));
            Arc::make_mut(&mut rollout).metadata.annotations.extend(revision);
        }
        _ => {}
    }
    rollout
}
