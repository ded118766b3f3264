//! Writes that failed, did not stick, or have no answer yet. Each waits alone, so that it holds up no other.

mod repeats;

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;

use self::repeats::Repeats;
use crate::plan::{Kind, Lane, Verb, Write, WriteError};
use crate::time::{after, back_off};

const RECOVERY_LIMIT: Duration = Duration::from_secs(5);
const USUAL_LIMIT: Duration = Duration::from_secs(30);
/// An invalid object rarely turns valid, but an admission policy can change.
const INVALID_OBJECT_WAIT: Duration = Duration::from_secs(300);
const FORGET_AFTER: Duration = Duration::from_secs(3600);
/// With this many writes unanswered, only the Rollout itself is written to.
const MAX_OVERDUE: usize = 3;
pub const OVERDUE: &str = "the API server has not answered yet; an admission webhook may be holding the write";
const DISOWNED: &str =
    "it was created, but an admission webhook or another controller took its owner or hash label away";

#[derive(Clone, Debug, Default)]
pub struct Failures {
    all: BTreeMap<(Kind, Attempt), Failure>,
    /// The generation of the Rollout that these writes were made for.
    generation: i64,
    repeats: Repeats,
    /// Sent long ago, and still open. They have no bodies.
    overdue: Vec<Write>,
    /// The pod whose eviction was last refused.
    pub refused_pod: Option<String>,
}

/// What stands in the way of a write.
pub struct Obstacle {
    /// None if it is no fault, as with a conflict.
    pub complaint: Option<String>,
    /// None while an earlier write is open.
    pub retry_at: Option<Timestamp>,
}

/// A verb, with its object's name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Attempt {
    Create(String),
    Patch(String),
    PatchStatus(String),
    Delete(String),
    /// Pods share one back-off, as a disruption budget that refuses one is likely to refuse the next.
    Evict,
}

#[derive(Clone, Debug)]
struct Failure {
    error: WriteError,
    count: u32,
    at: Timestamp,
}

fn key(write: &Write) -> (Kind, Attempt) {
    let name = write.name.clone();
    let attempt = match write.verb {
        Verb::Create(_) => Attempt::Create(name),
        Verb::Patch(_) => Attempt::Patch(name),
        Verb::PatchStatus(_) => Attempt::PatchStatus(name),
        Verb::Delete { .. } => Attempt::Delete(name),
        Verb::Evict { .. } => Attempt::Evict,
    };
    (write.kind, attempt)
}

impl Failures {
    pub fn record(&mut self, write: &Write, outcome: Result<(), WriteError>, now: Timestamp) {
        self.overdue.retain(|open| key(open) != key(write));
        let count = self.all.remove(&key(write)).map_or(0, |failure| failure.count).saturating_add(1);
        if matches!(
            (&write.verb, &outcome),
            (Verb::Evict { .. }, Err(WriteError::Refused(_) | WriteError::Unavailable(_)))
        ) {
            self.refused_pod = Some(write.name.clone());
        }
        let error = match outcome {
            Ok(()) => return self.repeats.record(write, now),
            // Taking the name for someone else's would make another object, and so on without end.
            Err(WriteError::AlreadyExists) if self.repeats.has_succeeded(write) => {
                self.repeats.record(write, now);
                WriteError::Refused(DISOWNED.to_owned())
            }
            Err(error) => error,
        };
        self.all.insert(key(write), Failure { error, count, at: now });
    }

    pub fn note_overdue(&mut self, write: &Write) {
        let mut open = write.clone();
        // A slow API server leaves hundreds of writes open, and only their names are needed.
        if let Verb::Create(body) | Verb::Patch(body) | Verb::PatchStatus(body) = &mut open.verb {
            body.take();
        }
        self.overdue.push(open);
    }

    pub fn has_overdue(&self) -> bool {
        !self.overdue.is_empty()
    }

    /// Forgets old failures. An edit of the Rollout may also have mended what the API server found invalid.
    pub fn follow(&mut self, generation: i64, now: Timestamp) {
        let is_edited = std::mem::replace(&mut self.generation, generation) != generation;
        self.repeats.forget_old(now);
        self.all.retain(|_, failure| {
            now < after(failure.at, FORGET_AFTER) && !(is_edited && matches!(failure.error, WriteError::Invalid(_)))
        });
    }

    pub fn has_failed(&self, write: &Write) -> bool {
        self.all.contains_key(&key(write))
    }

    pub fn obstacle(&self, lane: Lane, write: &Write) -> Option<Obstacle> {
        let complaint = |write: &Write, why: &str| Some(format!("cannot {write}: {why}"));
        let is_crowded = self.overdue.len() >= MAX_OVERDUE && write.kind != Kind::Rollout;
        let is_in_the_way = |open: &&Write| is_crowded || (open.kind, &open.name) == (write.kind, &write.name);
        if let Some(open) = self.overdue.iter().find(is_in_the_way) {
            return Some(Obstacle { complaint: complaint(open, OVERDUE), retry_at: None });
        }
        if let Some(failure) = self.all.get(&key(write)) {
            let complaint = match &failure.error {
                WriteError::Invalid(why) | WriteError::Refused(why) | WriteError::Unavailable(why) => {
                    complaint(write, why)
                }
                WriteError::Conflict | WriteError::AlreadyExists | WriteError::NotFound => None,
            };
            return Some(Obstacle { complaint, retry_at: Some(failure.retry_at(lane, write)) });
        }
        let retry_at = Some(self.repeats.retry_at(lane, write)?);
        Some(Obstacle { complaint: complaint(write, &repeats::complaint(write)), retry_at })
    }

    /// Why the last attempt to create this object failed.
    pub fn to_create(&self, kind: Kind, name: &str) -> Option<&WriteError> {
        self.all.get(&(kind, Attempt::Create(name.to_owned()))).map(|failure| &failure.error)
    }

    pub fn is_taken(&self, kind: Kind, name: &str) -> bool {
        self.to_create(kind, name) == Some(&WriteError::AlreadyExists)
    }

    /// The object is ours after all: the reply to an earlier attempt was lost.
    pub fn created(&mut self, kind: Kind, name: &str) {
        self.all.remove(&(kind, Attempt::Create(name.to_owned())));
    }
}

impl Failure {
    fn retry_at(&self, lane: Lane, write: &Write) -> Timestamp {
        let limit = if lane == Lane::Recovery { RECOVERY_LIMIT } else { USUAL_LIMIT };
        let wait = match self.error {
            WriteError::Conflict => back_off(self.count / 3, limit) * u32::from(self.count >= 3),
            WriteError::Invalid(_) if matches!(write.verb, Verb::Create(_)) => INVALID_OBJECT_WAIT,
            _ => back_off(self.count, limit),
        };
        after(self.at, wait)
    }
}
