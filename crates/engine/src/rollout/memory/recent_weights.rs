//! The traffic that each revision has now, or had so recently that requests may still reach it (rule B).

use std::time::Duration;

use jiff::Timestamp;

use crate::time::after;

/// Stands for a selector without a hash, and for traffic whose target we do not know.
pub const ANY_REVISION: &str = "";

#[derive(Clone, Debug, Default)]
pub struct RecentWeights {
    entries: Vec<Load>,
    /// False until we have watched: what went before could have been anything.
    watched: bool,
}

#[derive(Clone, Debug)]
struct Load {
    hash: String,
    /// 0 for a revision that is selected and has no weight.
    weight: i32,
    ended: Option<Timestamp>,
}

impl RecentWeights {
    /// Takes every `(hash, weight)` that may be in force now.
    pub fn record(&mut self, current: &[(&str, i32)], now: Timestamp, drain: Duration) {
        if !std::mem::replace(&mut self.watched, true) {
            self.entries.push(Load { hash: ANY_REVISION.into(), weight: i32::MAX, ended: Some(now) });
        }
        for load in self.entries.iter_mut().filter(|load| load.ended.is_none()) {
            load.ended = (!current.contains(&(&load.hash, load.weight))).then_some(now);
        }
        self.entries.retain(|load| load.ended.is_none_or(|ended| now < after(ended, drain)));
        for &(hash, weight) in current {
            if !self.entries.iter().any(|load| load.ended.is_none() && load.hash == hash && load.weight == weight) {
                self.entries.push(Load { hash: hash.into(), weight, ended: None });
            }
        }
    }

    pub fn forget(&mut self) {
        self.watched = false;
    }

    fn on(&self, hash: &str) -> impl Iterator<Item = &Load> {
        self.entries.iter().filter(move |load| load.hash == hash || load.hash == ANY_REVISION)
    }

    /// The highest weight of this revision within the drain time.
    pub fn peak(&self, hash: &str) -> i32 {
        self.on(hash).map(|load| load.weight).max().unwrap_or(0)
    }

    pub fn may_be_in_use(&self, hash: &str) -> bool {
        self.on(hash).any(|load| load.ended.is_none())
    }

    pub fn is_in_use(&self, hash: &str) -> bool {
        self.on(hash).any(|load| load.ended.is_none() && load.hash == hash)
    }

    /// When each of this revision's weights that are still draining ended.
    pub fn endings(&self, hash: &str) -> impl Iterator<Item = Timestamp> {
        self.on(hash).filter_map(|load| load.ended)
    }
}
