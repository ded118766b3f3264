//! What a pass waits for, and when the next one is due. Stages add to it, and none can take anything out.

use std::time::Duration;

use jiff::Timestamp;

use super::cause::Cause;
use super::memory::{Fact, Notes, Timers};
use crate::plan::{Lane, Write};
use crate::time::after;

pub struct Waits<'a> {
    notes: &'a Notes,
    now: Timestamp,
    causes: Vec<(Cause, String)>,
    wake_at: Option<Timestamp>,
    timers: Timers,
}

impl<'a> Waits<'a> {
    pub fn new(notes: &'a Notes, now: Timestamp) -> Self {
        Self { notes, now, causes: Vec::new(), wake_at: None, timers: Timers::default() }
    }

    pub fn on(&mut self, cause: Cause, message: impl Into<String>) {
        self.causes.push((cause, message.into()));
    }

    /// Asks for a pass at this time, if it lies ahead.
    pub fn wake_at(&mut self, time: Timestamp) {
        if time > self.now {
            self.wake_at = Some(self.wake_at.map_or(time, |earlier| earlier.min(time)));
        }
    }

    /// Waits until this time. True while it lies ahead.
    #[must_use]
    pub fn until(&mut self, time: Timestamp) -> bool {
        self.wake_at(time);
        time > self.now
    }

    /// Waits out a span that began at `start`. True while it lasts.
    #[must_use]
    pub fn during(&mut self, span: Duration, start: Timestamp) -> bool {
        self.until(after(start, span))
    }

    /// States a fact, and says when an unbroken run of passes first did.
    pub fn since(&mut self, fact: Fact) -> Timestamp {
        self.timers.restate(fact, &self.notes.timers, self.now)
    }

    /// Waits for a write that is backing off or still open. True while it may not be tried.
    #[must_use]
    pub fn for_write(&mut self, lane: Lane, write: &Write) -> bool {
        let Some(obstacle) = self.notes.failures.obstacle(lane, write) else { return false };
        self.causes.extend(obstacle.complaint.map(|complaint| (Cause::Write, complaint)));
        obstacle.retry_at.is_none_or(|time| self.until(time))
    }

    pub fn causes(&self) -> &[(Cause, String)] {
        &self.causes
    }

    /// The wait that explains most, when to plan again, and the timers of the facts that were stated.
    pub fn finish(self) -> (Option<String>, Option<Timestamp>, Timers) {
        let waiting = self.causes.into_iter().min_by_key(|(cause, _)| *cause).map(|(_, message)| message);
        (waiting, self.wake_at, self.timers)
    }
}
