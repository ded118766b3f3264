//! All that a pass produces, before it is put in order.

use std::time::Duration;

use jiff::Timestamp;
use rollweir_api::{PauseCondition, PauseReason, RolloutStatus};

use super::memory::{Failures, after};
use super::view::View;
use crate::plan::{Action, Effect, Event, EventLevel, Kind, Lane, Plan, Write};

pub struct Draft<'a> {
    pub status: RolloutStatus,
    /// Reported once the status is written.
    pub events: Vec<Event>,
    /// The lane of this Rollout's ordinary writes.
    pub lane: Lane,
    pub waits: Vec<Wait>,
    /// Why we aborted, if it was not the user.
    pub abort_cause: Option<String>,
    /// Whether the status cannot be held back although only its weights may have changed.
    pub weights_matter: bool,
    actions: Vec<Action>,
    wake_at: Option<Timestamp>,
    failures: &'a Failures,
    now: Timestamp,
}

pub struct Wait {
    pub cause: Cause,
    pub message: String,
}

/// Sorted by how much it explains.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cause {
    /// The stable ReplicaSet was deleted during an update.
    Stable,
    /// A kind of object that cannot be listed.
    Read,
    /// A write that fails, or cannot be made.
    Write,
    Router,
    /// A plugin's requests are queueing for budget.
    Budget,
    /// A call that is open, with nothing known to be wrong.
    Answer,
    Pods,
    /// A wait that the spec asks for, such as a pause.
    Planned,
}

impl<'a> Draft<'a> {
    pub fn new(view: &View, failures: &'a Failures) -> Self {
        let mut draft = Self {
            status: view.stored.clone(),
            events: Vec::new(),
            lane: Lane::Progress,
            waits: Vec::new(),
            abort_cause: None,
            weights_matter: false,
            actions: Vec::new(),
            wake_at: None,
            failures,
            now: view.now,
        };
        super::status::mend(view, &mut draft);
        draft
    }

    pub fn failures(&self) -> &'a Failures {
        self.failures
    }

    pub fn act(&mut self, lane: Lane, effect: Effect, events: Vec<Event>) {
        self.actions.push(Action { lane, effect, events });
    }

    pub fn write(&mut self, write: Write, events: Vec<Event>) {
        self.write_in(self.lane, write, events);
    }

    pub fn write_in(&mut self, lane: Lane, write: Write, events: Vec<Event>) {
        if self.may_try(lane, &write) {
            self.act(lane, Effect::Write(write), events);
        }
    }

    /// Whether an object of this kind is about to change.
    pub fn writes_to(&self, kind: Kind) -> bool {
        self.actions.iter().any(|action| matches!(&action.effect, Effect::Write(write) if write.kind == kind))
    }

    /// Whether a write is not backing off. One that keeps failing becomes a wait.
    pub fn may_try(&mut self, lane: Lane, write: &Write) -> bool {
        let Some(obstacle) = self.failures.obstacle(lane, write) else { return true };
        if let Some(complaint) = obstacle.complaint {
            self.wait(Cause::Write, complaint);
        }
        obstacle.retry_at.is_some_and(|time| self.has_come(time))
    }

    /// Whether this time has come. If not, the next pass runs when it does.
    pub fn has_come(&mut self, time: Timestamp) -> bool {
        if time > self.now {
            self.wake_at = Some(self.wake_at.map_or(time, |earlier| earlier.min(time)));
        }
        time <= self.now
    }

    pub fn has_passed(&mut self, wait: Duration, since: Timestamp) -> bool {
        self.has_come(after(since, wait))
    }

    pub fn wait(&mut self, cause: Cause, message: impl Into<String>) {
        self.waits.push(Wait { cause, message: message.into() });
    }

    pub fn waits_for(&self, cause: Cause) -> bool {
        self.waits.iter().any(|wait| wait.cause == cause)
    }

    pub fn announce(&mut self, level: EventLevel, reason: &str, message: impl Into<String>) {
        self.events.push(Event::new(level, reason, message));
    }

    pub fn step_index(&self) -> usize {
        self.status.current_step_index.and_then(|index| index.try_into().ok()).unwrap_or(0)
    }

    /// Whether the user has ended our pause.
    pub fn is_resumed(&self) -> bool {
        self.status.controller_pause && self.status.pause_conditions.is_empty()
    }

    /// When the pause for this reason began, which is `now` if there was none.
    pub fn pause(&mut self, reason: PauseReason, now: Timestamp) -> Timestamp {
        self.status.controller_pause = true;
        if let Some(pause) = self.status.pause_condition(&reason) {
            return pause.start_time;
        }
        self.status.pause_conditions.push(PauseCondition { reason, start_time: now });
        now
    }

    pub fn end_pause(&mut self, reason: &PauseReason) {
        self.status.pause_conditions.retain(|pause| pause.reason != *reason);
        self.status.controller_pause &= !self.status.pause_conditions.is_empty();
    }

    pub fn end_all_pauses(&mut self) {
        self.status.pause_conditions.clear();
        self.status.controller_pause = false;
    }

    pub fn into_plan(mut self) -> Plan {
        // Calls run in the background and need no permit, so they never wait behind a write.
        self.actions.sort_by_key(|action| (!matches!(action.effect, Effect::Route(_)), action.lane));
        let waiting = self.waits.into_iter().min_by_key(|wait| wait.cause).map(|wait| wait.message);
        Plan { actions: self.actions, waiting, wake_at: self.wake_at }
    }
}
