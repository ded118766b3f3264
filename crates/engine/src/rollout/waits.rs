//! What a pass waits for (rule C), for how long it has, and when the next one is due.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use jiff::Timestamp;
use rollweir_api::{Condition, ConditionType, RolloutStatus};

use super::clearance::GateKind;
use crate::failures::Failures;
use crate::plan::{Lane, Write};
use crate::time::after;

/// A wait that lasts this long is named in the `Waiting` condition.
pub const PATIENCE: Duration = Duration::from_secs(5);

/// The one reason of a `Waiting` condition, besides the release gates, that is no sign of trouble.
pub const AWAITS_TURN: &str = "ApiBudget";

/// Why a Rollout waits, sorted by how much it explains.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cause {
    /// The stable ReplicaSet was deleted during an update.
    Stable,
    /// A kind of object that cannot be listed.
    Read,
    /// A write that fails, or cannot be made.
    Write,
    Router,
    /// A step plugin that is down, or has answered with an error.
    Step,
    /// A plugin's requests are queueing for budget.
    Budget,
    /// A call that is open, with nothing known to be wrong.
    Answer,
    /// A release gate. It is named at once.
    Gate(GateKind),
    /// An update that has yet to get budget for its first write. It is named at once.
    Turn,
    Pods,
    /// A wait that the spec asks for, such as a pause.
    Planned,
}

/// A cause, and the words for it.
pub type Wait = (Cause, String);

impl Cause {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Stable => "StableMissing",
            Self::Read => "ReadFailed",
            Self::Write => "WriteFailed",
            Self::Router | Self::Answer => "TrafficRouting",
            Self::Step => "StepPlugin",
            Self::Budget => "PluginBudget",
            Self::Turn => AWAITS_TURN,
            Self::Gate(kind) => kind.reason(),
            Self::Pods | Self::Planned => "PodsUnavailable",
        }
    }

    /// The `Waiting` condition, if it names this cause.
    pub fn named_in(self, status: &RolloutStatus) -> Option<&Condition> {
        status.condition(&ConditionType::Waiting).filter(|waiting| waiting.reason == self.reason())
    }
}

/// A message can quote a user's value, and a status that outgrows its object could never be written.
pub fn shortened(message: &str) -> &str {
    const MAX_BYTES: usize = 4096;
    &message[..message.floor_char_boundary(MAX_BYTES)]
}

/// Something whose age matters. Its timer runs for as long as each pass states it.
#[derive(Clone, Copy, Debug, Hash)]
pub enum Fact<'a> {
    Waits(Cause),
    // A slot, known by its Service or else by its role, leads to this hash.
    Points { slot: &'a str, hash: &'a str },
    Idle { slot: &'a str },
    ExperimentServes { service: &'a str },
    ExperimentStarves { uid: &'a str },
    LacksPods { hash: &'a str },
    Orphaned { uid: &'a str },
    NoWeightIsSafe,
    StatusDiffers,
}

/// By each fact's hash, as a Rollout at rest keeps a few of them for ever.
#[derive(Clone, Debug, Default)]
pub struct Timers(Vec<(u64, Timestamp)>);

/// Stages add to it, and none can take anything out.
pub struct Waits<'a> {
    last_pass: &'a Timers,
    failures: &'a Failures,
    now: Timestamp,
    causes: Vec<Wait>,
    wake_at: Option<Timestamp>,
    timers: Timers,
}

impl<'a> Waits<'a> {
    pub fn new(last_pass: &'a Timers, failures: &'a Failures, now: Timestamp) -> Self {
        Self { last_pass, failures, now, causes: Vec::new(), wake_at: None, timers: Timers::default() }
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
        let fact = BuildHasherDefault::<DefaultHasher>::default().hash_one(fact);
        let find = |timers: &Timers| timers.0.iter().find(|(other, _)| *other == fact).map(|(_, since)| *since);
        find(&self.timers).unwrap_or_else(|| self.timers.0.push_mut((fact, find(self.last_pass).unwrap_or(self.now))).1)
    }

    /// States a fact, and waits until it has been so for `span`. True once it has.
    #[must_use]
    pub fn has_lasted(&mut self, fact: Fact, span: Duration) -> bool {
        let since = self.since(fact);
        !self.during(span, since)
    }

    /// Waits out a pause, which without a length lasts until it is promoted. True while it lasts.
    #[must_use]
    pub fn for_pause(&mut self, length: Option<Duration>, start: Timestamp) -> bool {
        let goes_on = length.is_none_or(|length| self.during(length, start));
        if goes_on {
            self.on(Cause::Planned, if length.is_some() { "a timed pause" } else { "paused until promoted" });
        }
        goes_on
    }

    /// Waits for a write that is backing off or still open. True while it may not be tried.
    #[must_use]
    pub fn for_write(&mut self, lane: Lane, write: &Write) -> bool {
        let Some(obstacle) = self.failures.obstacle(lane, write) else { return false };
        self.causes.extend(obstacle.complaint.map(|complaint| (Cause::Write, complaint)));
        obstacle.retry_at.is_none_or(|time| self.until(time))
    }

    pub fn causes(&self) -> &[Wait] {
        &self.causes
    }

    /// The wait that explains most, when to plan again, and the timers of the facts that were stated.
    pub fn finish(self) -> (Option<String>, Option<Timestamp>, Timers) {
        let waiting = self.causes.into_iter().min_by_key(|(cause, _)| *cause).map(|(_, message)| message);
        (waiting, self.wake_at, self.timers)
    }
}
