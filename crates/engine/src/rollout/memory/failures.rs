//! Writes that failed. Each backs off alone, so that it holds up no other.

use std::mem::{Discriminant, discriminant};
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
    all: Vec<Failure>,
    /// The generation of the Rollout that these writes were made for.
    generation: i64,
}

#[derive(Clone, Debug)]
pub struct Failure {
    kind: Kind,
    name: String,
    verb: Discriminant<Verb>,
    is_create: bool,
    pub error: WriteError,
    count: u32,
    at: Timestamp,
}

impl Failures {
    pub fn record(&mut self, write: &Write, outcome: Result<(), WriteError>, now: Timestamp) {
        let count = self.of(write).map_or(0, |failure| failure.count).saturating_add(1);
        self.all.retain(|failure| !failure.concerns(write) && now < after(failure.at, FORGET_AFTER));
        if let Err(error) = outcome {
            let (kind, name, verb) = (write.kind, write.name.clone(), discriminant(&write.verb));
            let is_create = matches!(write.verb, Verb::Create(_));
            self.all.push(Failure { kind, name, verb, is_create, error, count, at: now });
        }
    }

    /// An edit of the Rollout may have mended what the API server found invalid.
    pub fn follow(&mut self, generation: i64) {
        if std::mem::replace(&mut self.generation, generation) != generation {
            self.all.retain(|failure| !matches!(failure.error, WriteError::Invalid(_)));
        }
    }

    pub fn of(&self, write: &Write) -> Option<&Failure> {
        self.all.iter().find(|failure| failure.concerns(write))
    }

    /// Why the last attempt to create this object failed.
    pub fn to_create(&self, kind: Kind, name: &str) -> Option<&WriteError> {
        let mut creates = self.all.iter().filter(|failure| failure.is_create && failure.kind == kind);
        creates.find(|failure| failure.name == name).map(|failure| &failure.error)
    }

    pub fn is_taken(&self, kind: Kind, name: &str) -> bool {
        self.to_create(kind, name) == Some(&WriteError::AlreadyExists)
    }

    /// The object is ours after all: the reply to an earlier attempt was lost.
    pub fn created(&mut self, kind: Kind, name: &str) {
        self.all.retain(|failure| !(failure.is_create && failure.kind == kind && failure.name == name));
    }
}

impl Failure {
    fn concerns(&self, write: &Write) -> bool {
        // A disruption budget that refuses one pod would refuse the next.
        let same_object = self.name == write.name || matches!(write.verb, Verb::Evict { .. });
        self.kind == write.kind && self.verb == discriminant(&write.verb) && same_object
    }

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
