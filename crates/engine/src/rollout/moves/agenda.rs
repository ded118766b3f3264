//! The actions of one pass, as they are gathered.

use crate::plan::{Action, Effect, Event, Kind, Lane, Write};
use crate::rollout::waits::Waits;

pub struct Agenda<'w, 'a> {
    /// For ordinary writes.
    pub lane: Lane,
    pub waits: &'w mut Waits<'a>,
    pub actions: Vec<Action>,
}

impl Agenda<'_, '_> {
    pub fn act(&mut self, lane: Lane, effect: Effect, events: Vec<Event>) {
        self.actions.push(Action { lane, effect, events });
    }

    pub fn write(&mut self, write: Write, events: Vec<Event>) {
        self.write_in(self.lane, write, events);
    }

    pub fn write_in(&mut self, lane: Lane, write: Write, events: Vec<Event>) {
        if !self.waits.for_write(lane, &write) {
            self.act(lane, Effect::Write(write), events);
        }
    }

    /// Whether an object of this kind is about to change.
    pub fn writes_to(&self, kind: Kind) -> bool {
        self.actions.iter().any(|action| matches!(&action.effect, Effect::Write(write) if write.kind == kind))
    }
}
