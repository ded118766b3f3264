//! What our writes did, or may have done, that the caches do not show yet.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use rollweir_api::Pod;

use super::after;
use crate::plan::{Kind, Verb, Write, WriteError};

/// How long a watch is given to show whether a write that got no answer has happened.
const WATCH_LAG: Duration = Duration::from_secs(3);

#[derive(Clone, Debug, Default)]
pub struct Unseen {
    evictions: Vec<Eviction>,
    /// When the sizes of ReplicaSets can be believed again.
    sizes_doubted_until: Option<Timestamp>,
}

#[derive(Clone, Debug)]
struct Eviction {
    pod_uid: String,
    /// None if it is known to have happened.
    doubted_until: Option<Timestamp>,
}

impl Unseen {
    pub fn record(&mut self, write: &Write, outcome: &Result<(), WriteError>, now: Timestamp) {
        let doubted_until = Some(after(now, WATCH_LAG));
        match (&write.verb, outcome) {
            (Verb::Evict { uid }, Ok(()) | Err(WriteError::NotFound)) => {
                self.evictions.push(Eviction { pod_uid: uid.clone(), doubted_until: None });
            }
            (Verb::Evict { uid }, Err(WriteError::Unavailable(_))) => {
                self.evictions.push(Eviction { pod_uid: uid.clone(), doubted_until });
            }
            (_, Err(WriteError::Unavailable(_))) if write.kind == Kind::ReplicaSet => {
                self.sizes_doubted_until = doubted_until;
            }
            _ => {}
        }
    }

    /// Forgets what the caches show by now.
    pub fn catch_up(&mut self, pods: &[Arc<Pod>], now: Timestamp) {
        self.evictions.retain(|eviction| {
            eviction.doubted_until.is_none_or(|time| now < time)
                && pods.iter().any(|pod| pod.metadata.uid == eviction.pod_uid)
        });
        self.sizes_doubted_until.take_if(|time| *time <= now);
    }

    pub fn may_be_evicted(&self, pod: &Pod) -> bool {
        self.evictions.iter().any(|eviction| eviction.pod_uid == pod.metadata.uid)
    }

    pub fn doubts_sizes(&self) -> bool {
        self.sizes_doubted_until.is_some()
    }

    /// When the next doubt ends, if there is any.
    pub fn doubt_ends_at(&self) -> Option<Timestamp> {
        self.evictions.iter().filter_map(|eviction| eviction.doubted_until).chain(self.sizes_doubted_until).min()
    }
}
