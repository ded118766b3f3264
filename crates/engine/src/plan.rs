//! What a decision looks like: data that an executor, a dry run or a simulator carries out.

use std::fmt;

use jiff::Timestamp;
use serde_json::Value;

use crate::plugins::StepCall;
use crate::traffic::RouteCall;

/// The result of one pass over one object.
///
/// An executor carries out the first action only, records its outcome, and plans again. So every prefix of a plan
/// must be safe to stop after, and a status write that stands last merges all that came before it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    pub actions: Vec<Action>,
    /// What the object waits for once the actions are done, in words for people.
    pub waiting: Option<String>,
    /// When to plan again even if nothing changes.
    pub wake_at: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Action {
    pub lane: Lane,
    pub effect: Effect,
    /// Reported once the effect has succeeded.
    pub events: Vec<Event>,
}

/// How urgent an action is; the most urgent sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    Recovery,
    /// Leads the progress lane: a late measurement is worse than a late step.
    Measurement,
    Progress,
    Bulk,
    Housekeeping,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Write(Write),
    /// Independent writes, made in parallel and in the background. One that fails does not stop the others.
    Batch(Vec<Write>),
    /// A call to a traffic plugin, made in the background. It cancels an unanswered call to the same router.
    Route(RouteCall),
    /// Lets go of the routes of a router that the Rollout no longer names, in the background.
    Release {
        router: String,
    },
    /// A call to a step plugin, made in the background. It cancels an unanswered one.
    Step(Box<StepCall>),
}

/// One request that changes the cluster.
#[derive(Clone, Debug, PartialEq)]
pub struct Write {
    pub kind: Kind,
    pub namespace: String,
    pub name: String,
    pub verb: Verb,
}

impl fmt::Display for Write {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match self.verb {
            Verb::Create(_) => "create",
            Verb::Patch(_) => "patch",
            Verb::PatchStatus(_) => "patch the status of",
            Verb::Delete { .. } => "delete",
            Verb::Evict { .. } => "evict",
        };
        write!(formatter, "{verb} {:?} {}", self.kind, self.name)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verb {
    /// The whole object.
    Create(Value),
    /// A JSON merge patch. It carries its own guard in `metadata.resourceVersion` or `metadata.uid`.
    Patch(Value),
    /// The same, sent to the status subresource.
    PatchStatus(Value),
    Delete {
        uid: String,
    },
    /// Evicts a pod, which a disruption budget may refuse.
    Evict {
        uid: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Rollout,
    ReplicaSet,
    Service,
    Pod,
    Deployment,
    Job,
    AnalysisRun,
    Experiment,
}

/// Why a write did not happen.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WriteError {
    /// The object changed after we read it. Never a verdict: plan again from the newer one.
    #[error("it has changed since it was read")]
    Conflict,
    #[error("it already exists")]
    AlreadyExists,
    #[error("it does not exist")]
    NotFound,
    /// The server's validation refused the object, in these words.
    #[error("{0}")]
    Invalid(String),
    /// Admission, a quota, RBAC or a disruption budget said no.
    #[error("{0}")]
    Refused(String),
    /// No answer, or the server is overloaded. The write may or may not have happened.
    #[error("{0}")]
    Unavailable(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub level: EventLevel,
    pub reason: String,
    pub message: String,
}

impl Event {
    pub fn new(level: EventLevel, reason: impl Into<String>, message: impl Into<String>) -> Self {
        Self { level, reason: reason.into(), message: message.into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventLevel {
    /// Goes to the log and the event counter only.
    Detail,
    /// A Normal event, shed under a backlog.
    Milestone,
    Warning,
}
