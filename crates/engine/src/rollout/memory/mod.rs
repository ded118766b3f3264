//! What the controller knows of one Rollout beyond the cluster. Losing it costs a short wait, and never safety.

mod aliases;
mod failures;
mod link;
mod loads;
mod repeats;
mod routes;
mod timers;
mod unseen;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use rollweir_api::ReplicaSet;

pub(super) use self::aliases::{ALIASES_ANNOTATION, Aliases};
pub(super) use self::failures::Failures;
pub(super) use self::link::Link;
pub(super) use self::loads::{ANY_REVISION, Loads};
pub(super) use self::routes::Routes;
pub(super) use self::timers::{Timers, after};
pub(super) use self::unseen::Unseen;
use super::commands::FirstSight;
use crate::plan::{Action, Effect, Kind, Write, WriteError};
use crate::traffic::{Answer, RouteCall};

#[derive(Clone, Debug, Default)]
pub struct Memory {
    pub(super) aliases: Aliases,
    pub(super) failures: Failures,
    pub(super) routes: Routes,
    pub(super) loads: Loads,
    pub(super) timers: Timers,
    pub(super) first_sight: Option<FirstSight>,
    pub(super) unseen: Unseen,
    /// Whether an abort stood when the stored update was last the current one.
    pub(super) has_seen_abort: bool,
    /// The template and step hashes of an edit that was seen, before its update began, with no abort beside it.
    pub(super) unaborted_edit: Option<(String, String)>,
    /// The weighted Experiment that was last seen running, and how its traffic fared.
    pub(super) experiment: Option<(String, Feeding)>,
    /// The writes of the batch that is open.
    pub(super) batch: Option<Vec<Write>>,
    /// The stable ReplicaSet as it last was during an update, from which to make it again if it is deleted.
    pub(super) last_stable: Option<Arc<ReplicaSet>>,
    /// Whether the last pass found a fault that a lagging cache could explain, and that the status does not name yet.
    pub(super) suspects_lag: bool,
    /// What was waited for before this is lost, so the progress deadline counts from here at the earliest.
    pub(super) first_pass_at: Option<Timestamp>,
    /// When a write last showed that our view of the Rollout was current. Each is guarded by its version.
    pub(super) rollout_current_at: Option<Timestamp>,
    /// Time spent waiting for budget since `last_progress`.
    budget_wait: Duration,
    last_progress: Option<Timestamp>,
}

/// Whether a weighted Experiment has had its traffic. It can only rise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Feeding {
    Awaited,
    RouterFailed,
    Served,
}

impl Memory {
    /// For a rehearsal, which makes no write that could show its snapshot to be current.
    pub fn trusting() -> Self {
        Self { rollout_current_at: Some(Timestamp::MAX), ..Self::default() }
    }

    /// Call this before carrying out an action.
    pub fn started(&mut self, action: &Action) {
        match &action.effect {
            Effect::Write(_) => {}
            Effect::Batch(writes) => self.batch = Some(writes.clone()),
            Effect::Route(call) => self.routes.called(call),
            Effect::Release { router } => self.routes.on_link(router, Link::releasing),
        }
    }

    /// A write has had no answer for a while. Plans go on without it, and without its object, until it has finished.
    pub fn write_is_overdue(&mut self, write: &Write) {
        self.unseen.note_overdue(write);
        self.failures.note_overdue(write);
    }

    /// Whether the objects that the Rollout names should be read from the server. See [`super::Snapshot::may_lag`].
    pub fn suspects_lag(&self) -> bool {
        self.suspects_lag
    }

    /// After `AlreadyExists`, the next snapshot must hold the existing object if it is this Rollout's.
    pub fn write_finished(&mut self, write: &Write, outcome: Result<(), WriteError>, now: Timestamp) {
        if write.kind == Kind::Rollout && outcome.is_ok() {
            self.rollout_current_at = Some(now);
        }
        self.unseen.record(write, &outcome, now);
        self.failures.record(write, outcome, now);
    }

    pub fn batch_finished(&mut self, failures: Vec<(Write, WriteError)>, now: Timestamp) {
        let failed: BTreeSet<_> = failures.iter().map(|(write, _)| &write.name).collect();
        for write in self.batch.take().iter().flatten().filter(|write| !failed.contains(&write.name)) {
            self.failures.record(write, Ok(()), now);
        }
        for (write, error) in failures {
            self.failures.record(&write, Err(error), now);
        }
    }

    /// The answer to a call that a later one has replaced is ignored.
    pub fn answered(&mut self, call: &RouteCall, answer: Answer, now: Timestamp) {
        self.budget_wait += answer.budget_wait;
        if answer.changed && self.routes.is_confirmed(call) {
            // Someone else had edited the routes, so any revision may have had traffic until now.
            self.loads.forget();
        }
        self.routes.on_link(&call.router, |link| link.answered(call, answer, now));
    }

    pub fn released(&mut self, router: &str, succeeded: bool, now: Timestamp) {
        self.routes.released(router, succeeded, now);
    }

    /// A router's last answer may no longer hold: it sent a notice, or its session began or ended.
    pub fn route_changed(&mut self, router: &str) {
        self.routes.on_link(router, Link::doubt);
    }

    /// What holds up a router's open call, if that is known.
    pub fn set_router_note(&mut self, router: &str, note: Option<String>) {
        self.routes.on_link(router, |link| link.note = note);
    }

    pub fn waited_for_budget(&mut self, wait: Duration) {
        self.budget_wait += wait;
    }

    /// The routers that were called and have not been released.
    pub fn routers(&self) -> impl Iterator<Item = &str> {
        self.routes.links().iter().map(Link::router)
    }

    /// Whether a call to this router has ended since the last [`Memory::route_changed`].
    pub fn is_replayed(&self, router: &str) -> bool {
        self.routes.link(router).is_some_and(Link::is_fresh)
    }

    /// The time that does not count towards a deadline running from `last_progress`.
    pub(super) fn budget_wait_since(&mut self, last_progress: Timestamp) -> Duration {
        if self.last_progress.replace(last_progress).is_some_and(|earlier| earlier != last_progress) {
            self.budget_wait = Duration::ZERO;
        }
        self.budget_wait
    }
}
