//! Writes that failed. Each backs off alone, so that it holds up no other.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;

use super::timers::{after, back_off};
use crate::plan::{Kind, Lane, Verb, Write, WriteError};

const RECOVERY_LIMIT: Duration = Duration::from_secs(5);
const USUAL_LIMIT: Duration = Duration::from_secs(30);
/// An invalid object rarely turns valid, but an admission policy can change.
const INVALID_OBJECT_WAIT: Duration = Duration::from_secs(300);
const FORGET_AFTER: Duration = Duration::from_secs(3600);

#[derive(Clone, Debug, Default)]
pub struct Failures {
    all: BTreeMap<(Kind, Attempt), Failure>,
    /// The generation of the Rollout that these writes were made for.
    generation: i64,
}

/// A verb, with its object's name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Attempt {
    Create(String),
    Patch(String),
    PatchStatus(String),
    Delete(String),
    /// A disruption budget that refuses one pod would refuse the next.
    Evict,
}

#[derive(Clone, Debug)]
pub struct Failure {
    is_create: bool,
    pub error: WriteError,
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
        let count = self.all.remove(&key(write)).map_or(0, |failure| failure.count).saturating_add(1);
        if let Err(error) = outcome {
            let is_create = matches!(write.verb, Verb::Create(_));
            self.all.insert(key(write), Failure { is_create, error, count, at: now });
        }
    }

    /// Forgets old failures. An edit of the Rollout may also have mended what the API server found invalid.
    pub fn follow(&mut self, generation: i64, now: Timestamp) {
        let is_edited = std::mem::replace(&mut self.generation, generation) != generation;
        self.all.retain(|_, failure| {
            now < after(failure.at, FORGET_AFTER) && !(is_edited && matches!(failure.error, WriteError::Invalid(_)))
        });
    }

    pub fn of(&self, write: &Write) -> Option<&Failure> {
        self.all.get(&key(write))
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
    pub fn retry_at(&self, lane: Lane) -> Timestamp {
        let limit = if lane == Lane::Recovery { RECOVERY_LIMIT } else { USUAL_LIMIT };
        let wait = match self.error {
            WriteError::Conflict => back_off(self.count / 3, limit) * u32::from(self.count >= 3),
            WriteError::Invalid(_) if self.is_create => INVALID_OBJECT_WAIT,
            _ => back_off(self.count, limit),
        };
        after(self.at, wait)
    }
}
