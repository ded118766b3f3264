//! The sizes that a strategy wants, and how a revision gives up its pods once traffic has left it (rule B).

use std::cmp::Reverse;
use std::time::Duration;

use jiff::Timestamp;

use super::agenda::Agenda;
use crate::rollout::cause::Cause;
use crate::rollout::memory::RecentWeights;
use crate::rollout::observe::{Observation, Revision};
use crate::time::{after, seconds};

/// The default of `scaleDownDelaySeconds` and `abortScaleDownDelaySeconds`.
const DEFAULT_DELAY_SECONDS: i32 = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub replicas: i32,
    pub deadline: Option<Timestamp>,
}

impl From<i32> for Size {
    fn from(replicas: i32) -> Self {
        Self { replicas, deadline: None }
    }
}

impl Size {
    pub fn unchanged(revision: Revision) -> Self {
        Self { replicas: revision.size(), deadline: revision.set.scale_down_deadline() }
    }
}

/// By ReplicaSet name. One that is not listed is left as it is.
#[derive(Clone, Debug, Default)]
pub struct Sizes(Vec<(String, Size)>);

impl Sizes {
    pub fn set(&mut self, name: &str, size: impl Into<Size>) {
        self.0.retain(|(other, _)| other != name);
        self.0.push((name.to_owned(), size.into()));
    }

    pub fn get(&self, name: &str) -> Option<Size> {
        self.0.iter().find(|(other, _)| other == name).map(|(_, size)| *size)
    }
}

pub fn delay(configured_seconds: Option<i32>) -> Duration {
    seconds(configured_seconds.unwrap_or(DEFAULT_DELAY_SECONDS))
}

/// The highest weight that a revision has had within the drain time. The next pass runs when that may be less.
pub fn recent_weight(
    view: &Observation,
    recent_weights: &RecentWeights,
    revision: Revision,
    agenda: &mut Agenda,
) -> i32 {
    for ended in recent_weights.endings(revision.hash()) {
        agenda.waits.wake_at(after(ended, view.settings.drain));
    }
    recent_weights.peak(revision.hash())
}

pub struct Retirement<'a> {
    pub view: &'a Observation<'a>,
    pub recent_weights: &'a RecentWeights,
    /// How long pods stay after traffic has left. With zero they stay for the drain time.
    pub delay: Duration,
    /// Whether a revision with no deadline yet may be given one, or drained.
    pub may_begin: bool,
}

impl Retirement<'_> {
    /// Retires the old revisions, of which only the newest `limit` may wait out the delay.
    pub fn retire_old(&self, limit: Option<i32>, sizes: &mut Sizes, agenda: &mut Agenda) {
        let mut old: Vec<_> = self.view.revisions.old().filter(|old| old.size() > 0).collect();
        old.sort_by_key(|old| Reverse(old.number()));
        let mut places = limit.unwrap_or(i32::MAX);
        for revision in old {
            let size = self.retire(revision, places > 0, agenda);
            places = places.saturating_sub(size.deadline.is_some().into());
            sizes.set(revision.name(), size);
        }
    }

    pub fn retire(&self, revision: Revision, may_wait: bool, agenda: &mut Agenda) -> Size {
        let (hash, unchanged) = (revision.hash(), Size::unchanged(revision));
        if revision.size() == 0 || self.view.replicas() == 0 {
            return 0.into();
        }
        if self.recent_weights.is_in_use(hash) {
            return revision.size().into();
        }
        if self.recent_weights.may_be_in_use(hash) || (unchanged.deadline.is_none() && !self.may_begin) {
            return unchanged;
        }
        let drain = self.view.settings.drain;
        if may_wait && unchanged.deadline.is_none() && !self.delay.is_zero() {
            return Size { deadline: Some(round_up(after(self.view.now, self.delay))), ..unchanged };
        }
        // A stored deadline may date from before the revision last had traffic.
        let quiet_time = if self.delay.is_zero() { drain } else { drain.min(self.delay) };
        let drained = self.recent_weights.endings(hash).max().map(|ended| after(ended, quiet_time));
        let due = drained.max(unchanged.deadline.filter(|_| may_wait));
        if due.is_none_or(|due| !agenda.waits.until(due)) {
            return 0.into();
        }
        agenda
            .waits
            .on(Cause::Planned, format!("ReplicaSet {} keeps its pods until its delay has run", revision.name()));
        unchanged
    }
}

fn round_up(time: Timestamp) -> Timestamp {
    Timestamp::from_second(time.as_second() + i64::from(time.subsec_nanosecond() > 0)).unwrap_or(time)
}
