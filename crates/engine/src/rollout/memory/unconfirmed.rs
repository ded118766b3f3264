//! What our writes did, or may have done, that the caches do not show yet.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use rollweir_api::{Pod, names};

use crate::failures::OVERDUE;
use crate::plan::{Kind, Verb, Write, WriteError};
use crate::time::after;

/// How long a watch is given to show whether a write that got no answer has happened.
const WATCH_LAG: Duration = Duration::from_secs(3);

#[derive(Clone, Debug, Default)]
pub struct UnconfirmedWrites {
    /// The UIDs of evicted pods.
    evicted: Vec<String>,
    /// Until when a ReplicaSet's status may still count the last of them, even if it looks right.
    pub recounted_at: Option<Timestamp>,
    doubts: Vec<Doubt>,
}

/// A write that got no answer.
#[derive(Clone, Debug)]
struct Doubt {
    change: Change,
    complaint: String,
    /// None while the write is open.
    until: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq)]
enum Change {
    Eviction { pod_uid: String },
    Size { replica_set: String, replicas: i32 },
    DeadlineLifted { replica_set: String },
    Selector { service: String, hash: String },
}

impl UnconfirmedWrites {
    pub fn record(&mut self, write: &Write, outcome: &Result<(), WriteError>, now: Timestamp) {
        for change in Change::all_of(write) {
            self.doubts.retain(|doubt| doubt.until.is_some() || doubt.change != change);
            match (change, outcome) {
                (Change::Eviction { pod_uid }, Ok(()) | Err(WriteError::NotFound)) => {
                    self.evicted.push(pod_uid);
                    self.recounted_at = Some(after(now, WATCH_LAG));
                }
                (change, Err(WriteError::Unavailable(why))) => {
                    let complaint = format!("cannot {write}: {why}");
                    self.doubts.push(Doubt { change, complaint, until: Some(after(now, WATCH_LAG)) });
                }
                _ => {}
            }
        }
    }

    pub fn note_overdue(&mut self, write: &Write) {
        let doubt = |change| Doubt { change, complaint: format!("cannot {write}: {OVERDUE}"), until: None };
        self.doubts.extend(Change::all_of(write).map(doubt));
    }

    /// Forgets what the caches show by now.
    pub fn catch_up(&mut self, pods: &[Arc<Pod>], now: Timestamp) {
        self.evicted.retain(|uid| pods.iter().any(|pod| pod.metadata.uid == *uid));
        self.doubts.retain(|doubt| doubt.until.is_none_or(|until| now < until));
    }

    pub fn may_be_evicted(&self, pod: &Pod) -> bool {
        let uid = &pod.metadata.uid;
        self.evicted.contains(uid)
            || self.doubts.iter().any(|doubt| matches!(&doubt.change, Change::Eviction { pod_uid } if pod_uid == uid))
    }

    /// Each size that a ReplicaSet may have been given, after its name.
    pub fn sizes(&self) -> impl Iterator<Item = (&str, i32)> {
        self.doubts.iter().filter_map(|doubt| match &doubt.change {
            Change::Size { replica_set, replicas } => Some((replica_set.as_str(), *replicas)),
            _ => None,
        })
    }

    pub fn may_be_emptied(&self, replica_set: &str) -> bool {
        self.sizes().any(|size| size == (replica_set, 0))
    }

    pub fn may_have_lost_deadline(&self, name: &str) -> bool {
        self.doubts.iter().any(|it| matches!(&it.change, Change::DeadlineLifted { replica_set } if replica_set == name))
    }

    /// Each revision that this Service may have been pointed at.
    pub fn selections(&self, name: &str) -> impl Iterator<Item = &str> {
        self.doubts.iter().filter_map(move |doubt| match &doubt.change {
            Change::Selector { service, hash } if service == name => Some(hash.as_str()),
            _ => None,
        })
    }

    /// Why the oldest doubt arose.
    pub fn doubt(&self) -> Option<&str> {
        self.doubts.first().map(|doubt| doubt.complaint.as_str())
    }

    pub fn next_doubt_ends_at(&self) -> Option<Timestamp> {
        self.doubts.iter().filter_map(|doubt| doubt.until).min()
    }
}

impl Change {
    fn all_of(write: &Write) -> impl Iterator<Item = Self> {
        Self::of(write).into_iter().chain(Self::deadline_lifted(write))
    }

    /// The scale-down itself removes the deadline too, and may be tried again at once.
    fn deadline_lifted(write: &Write) -> Option<Self> {
        let Verb::Patch(body) = &write.verb else { return None };
        let deadline = body["metadata"]["annotations"].get(names::SCALE_DOWN_DEADLINE_ANNOTATION)?;
        (deadline.is_null() && body["spec"]["replicas"] != 0)
            .then(|| Self::DeadlineLifted { replica_set: write.name.clone() })
    }

    fn of(write: &Write) -> Option<Self> {
        match &write.verb {
            Verb::Evict { uid } => Some(Self::Eviction { pod_uid: uid.clone() }),
            Verb::Create(body) | Verb::Patch(body) if write.kind == Kind::ReplicaSet => {
                let replicas = body["spec"]["replicas"].as_i64()?.try_into().ok()?;
                Some(Self::Size { replica_set: write.name.clone(), replicas })
            }
            Verb::Patch(body) if write.kind == Kind::Service => {
                let hash = body["spec"]["selector"][names::HASH_LABEL].as_str()?.to_owned();
                Some(Self::Selector { service: write.name.clone(), hash })
            }
            _ => None,
        }
    }
}
