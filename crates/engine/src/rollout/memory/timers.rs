//! How long something has been so, as seen by consecutive passes.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use jiff::Timestamp;

use crate::rollout::cause::Cause;

#[derive(Clone, Copy, Debug, Hash)]
pub enum Fact<'a> {
    Waits(Cause),
    /// A slot, known by its Service or else by its role, leads to this hash.
    Points {
        slot: &'a str,
        hash: &'a str,
    },
    Idle {
        slot: &'a str,
    },
    ExperimentServes {
        service: &'a str,
    },
    ExperimentStarves {
        uid: &'a str,
    },
    LacksPods {
        hash: &'a str,
    },
    Orphaned {
        uid: &'a str,
    },
    StatusDiffers,
}

/// By each fact's hash, as a Rollout at rest keeps a few of them for ever.
#[derive(Clone, Debug, Default)]
pub struct Timers(Vec<(u64, Timestamp)>);

impl Timers {
    /// Carries a fact's timer over from the last pass, or starts one.
    pub fn restate(&mut self, fact: Fact, last_pass: &Self, now: Timestamp) -> Timestamp {
        let fact = BuildHasherDefault::<DefaultHasher>::default().hash_one(fact);
        let find = |timers: &Self| timers.0.iter().find(|(other, _)| *other == fact).map(|(_, since)| *since);
        find(self).unwrap_or_else(|| self.0.push_mut((fact, find(last_pass).unwrap_or(now))).1)
    }
}
