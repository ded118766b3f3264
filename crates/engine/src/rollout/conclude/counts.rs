//! The numbers of pods that the status gives.

use crate::rollout::decisions::Decisions;
use crate::rollout::observe::{Observation, Revision};
use crate::rollout::settings::autoscales_by_stable;

/// The pods that are ready or available are the active revision's, if there is one.
pub struct Counts {
    pub all: i32,
    pub updated: i32,
    /// What an autoscaler sees, by `selector`.
    pub scaled: i32,
    pub ready: i32,
    pub available: i32,
    pub selector: Option<String>,
}

impl Counts {
    pub(super) fn of(view: &Observation, decisions: &Decisions) -> Self {
        let revisions = &view.revisions;
        let active = view.spec.blue_green().and_then(|_| revisions.with_hash(&decisions.active_hash));
        let serving = if active.is_some() { active.as_slice() } else { &revisions.all };
        let scaled = active.or(revisions.stable.filter(|_| autoscales_by_stable(&view.snapshot.rollout) == Ok(true)));
        let scaled_sets = if scaled.is_some() { scaled.as_slice() } else { &revisions.all };
        let sum = |revisions: &[Revision], count: fn(&Revision) -> i32| {
            revisions.iter().map(count).fold(0, i32::saturating_add)
        };
        Self {
            all: sum(&revisions.all, |revision| revision.set.status.replicas),
            updated: revisions.new.map_or(0, |new| new.set.status.replicas),
            scaled: sum(scaled_sets, |revision| revision.set.status.replicas),
            ready: sum(serving, |revision| revision.set.status.ready_replicas),
            available: sum(serving, |revision| revision.set.status.available_replicas),
            selector: scaled.map(|it| &it.set.spec.selector).or(view.snapshot.selector()).map(ToString::to_string),
        }
    }

    /// Blue-green leaves old pods out of account.
    pub(super) fn are_complete(&self, view: &Observation) -> bool {
        let all = if view.spec.blue_green().is_some() { self.updated } else { self.all };
        [self.updated, self.available, all] == [view.replicas(); 3]
    }
}
