//! The sizes that a strategy wants, and how a revision gives up its pods once traffic has left it (rule B).

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;

use super::{Agenda, Findings};
use crate::rollout::observe::Revision;
use crate::rollout::waits::Cause;
use crate::time::{after, round_up, seconds};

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
pub struct Sizes(BTreeMap<String, Size>);

impl Sizes {
    pub fn set(&mut self, name: &str, size: impl Into<Size>) {
        self.0.insert(name.to_owned(), size.into());
    }

    pub fn get(&self, name: &str) -> Option<Size> {
        self.0.get(name).copied()
    }
}

pub fn delay(configured_seconds: Option<i32>) -> Duration {
    seconds(configured_seconds.unwrap_or(DEFAULT_DELAY_SECONDS))
}

/// The highest weight that a revision has had within the drain time. The next pass runs when that may be less.
pub fn recent_weight(found: Findings, revision: Revision, agenda: &mut Agenda) -> i32 {
    for ended in found.traffic.recent_weights.endings(revision.hash()) {
        agenda.waits.wake_at(after(ended, found.view.settings.drain));
    }
    found.traffic.recent_weights.peak(revision.hash())
}

pub struct Retirement<'a> {
    pub found: Findings<'a>,
    /// How long pods stay after traffic has left. With zero they stay for the drain time.
    pub delay: Duration,
    /// Whether a revision with no deadline yet may be given one, or drained.
    pub may_begin: bool,
}

impl Retirement<'_> {
    /// Retires the old revisions, of which only the newest `limit` may wait out the delay.
    pub fn retire_old(&self, limit: Option<i32>, sizes: &mut Sizes, agenda: &mut Agenda) {
        let mut old: Vec<_> = self.found.view.revisions.old().filter(|old| old.size() > 0).collect();
        old.sort_by_key(|old| Reverse(old.number()));
        let mut places = limit.unwrap_or(i32::MAX);
        for revision in old {
            let size = self.retire(revision, places > 0, agenda);
            places = places.saturating_sub(size.deadline.is_some().into());
            sizes.set(revision.name(), size);
        }
    }

    fn retire(&self, revision: Revision, may_wait: bool, agenda: &mut Agenda) -> Size {
        let (view, recent_weights) = (self.found.view, self.found.traffic.recent_weights);
        let (hash, unchanged) = (revision.hash(), Size::unchanged(revision));
        if revision.size() == 0 || view.replicas() == 0 {
            return 0.into();
        }
        if recent_weights.is_in_use(hash) {
            return revision.size().into();
        }
        let is_held = match unchanged.deadline {
            Some(_) => view.notes.unconfirmed.may_have_lost_deadline(revision.name()),
            None => !self.may_begin,
        };
        if is_held || recent_weights.may_be_in_use(hash) {
            return unchanged;
        }
        let drain = view.settings.drain;
        if may_wait && unchanged.deadline.is_none() && !self.delay.is_zero() {
            return Size { deadline: Some(round_up(after(view.now, self.delay))), ..unchanged };
        }
        // A stored deadline may date from before the revision last had traffic.
        let quiet_time = if self.delay.is_zero() { drain } else { drain.min(self.delay) };
        let drained = recent_weights.endings(hash).max().map(|ended| after(ended, quiet_time));
        let due = drained.max(unchanged.deadline.filter(|_| may_wait));
        if due.is_none_or(|due| !agenda.waits.until(due)) {
            return 0.into();
        }
        let name = revision.name();
        agenda.waits.on(Cause::Planned, format!("ReplicaSet {name} keeps its pods until its delay has run"));
        unchanged
    }
}

/// The new revision of an aborted update begins its delay once the stable one is back in full.
pub fn retire_aborted(found: Findings, new: Revision, delay: Duration, agenda: &mut Agenda) -> Size {
    let may_begin = found.view.revisions.stable.is_some_and(|stable| stable.available >= found.view.replicas());
    Retirement { found, delay, may_begin }.retire(new, true, agenda)
}
