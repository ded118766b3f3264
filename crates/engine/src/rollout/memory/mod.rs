//! What the controller knows of one Rollout beyond the cluster. Losing it costs a short wait, and never safety.

mod aliases;
mod best_counts;
mod recent_weights;
mod router_calls;
mod routes;
mod unconfirmed;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use rollweir_api::ReplicaSet;

pub(super) use self::aliases::{ALIASES_ANNOTATION, Aliases};
use self::best_counts::BestCounts;
pub(super) use self::best_counts::PodCounts;
pub(super) use self::recent_weights::{ANY_REVISION, RecentWeights};
pub(super) use self::router_calls::RouterCalls;
pub(super) use self::routes::Routes;
pub(super) use self::unconfirmed::UnconfirmedWrites;
use crate::failures::Failures;
use crate::plan::{Action, Effect, Kind, Write, WriteError};
use crate::plugins::{StepAnswer, StepCall};
use crate::rollout::waits::Timers;
use crate::traffic::{Answer, RouteCall};

#[derive(Clone, Debug, Default)]
pub struct Memory {
    pub(super) notes: Notes,
    pub(super) traffic: KnownTraffic,
}

/// The part that `locate` keeps up.
#[derive(Clone, Debug, Default)]
pub(super) struct KnownTraffic {
    pub routes: Routes,
    pub recent_weights: RecentWeights,
    /// The UID of the weighted Experiment that was last seen running, and how its traffic fared.
    pub experiment: Option<(String, Feeding)>,
}

/// Whether a weighted Experiment has had its traffic. It can only rise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Feeding {
    Awaited,
    RouterFailed,
    Served,
}

/// The part that `observe` keeps up.
#[derive(Clone, Debug, Default)]
pub(super) struct Notes {
    pub aliases: Aliases,
    pub failures: Failures,
    pub unconfirmed: UnconfirmedWrites,
    pub timers: Timers,
    /// Set from when a new update is seen until the status shows it.
    pub commands_at_start: Option<CommandsAtStart>,
    /// Whether an abort stood when the stored update was last the current one.
    pub has_seen_abort: bool,
    pub waiting_edit: Option<Box<WaitingEdit>>,
    /// The writes of the batch that is open.
    pub batch: Option<Vec<Write>>,
    /// The stable ReplicaSet as it last was during an update, from which to make it again if it is deleted.
    pub last_stable: Option<Arc<ReplicaSet>>,
    /// Whether the last pass found a fault that a lagging cache could explain, and that the status does not name yet.
    pub suspects_lag: bool,
    /// When a write last showed that our view of the Rollout was current. Each is guarded by its version.
    pub rollout_current_at: Option<Timestamp>,
    /// What was waited for before this is lost, so the progress deadline counts from here at the earliest.
    pub first_pass_at: Option<Timestamp>,
    /// The time spent waiting for budget since `last_progress`, which the deadline leaves out.
    pub budget_wait: Duration,
    pub last_progress: Option<Timestamp>,
    pub best_counts: BestCounts,
    pub step_call: Option<Box<LastStepCall>>,
}

/// Kept until the status has its answer, or no longer has a place for it.
#[derive(Clone, Debug)]
pub(super) struct LastStepCall {
    pub call: StepCall,
    pub answer: Option<(StepAnswer, Timestamp)>,
    /// Why the try before this one could not be made.
    pub obstacle: Option<String>,
}

/// An edit that was seen before its update began. A command that is given from then on is meant for it.
#[derive(Clone, Debug, Default)]
pub(super) struct WaitingEdit {
    /// The hashes of its template and its steps, which tell it from the next edit.
    pub hashes: (String, String),
    /// What `abortedAt` was the last time we saw no abort; none if we never did. We stamp our own aborts, so one that
    /// appears with the same stamp is a user's.
    pub stamp_before_abort: Option<Option<Timestamp>>,
    pub is_aborted: bool,
    /// Whether we have seen it without `promoteFull`, so that one which stands now was given for it.
    pub was_unpromoted: bool,
}

/// The commands, meant for an earlier update, that stood when this one was first seen. Any given later is meant for it.
#[derive(Clone, Debug)]
pub(super) struct CommandsAtStart {
    /// Its revision number and hash.
    pub update: (i64, String),
    pub abort: bool,
    pub promote_full: bool,
}

impl Memory {
    /// For a rehearsal, which makes no write that could show its snapshot to be current.
    pub fn trusting() -> Self {
        Self { notes: Notes { rollout_current_at: Some(Timestamp::MAX), ..Notes::default() }, ..Self::default() }
    }

    /// Call this before carrying out an action.
    pub fn started(&mut self, action: &Action) {
        match &action.effect {
            Effect::Write(_) => {}
            Effect::Batch(writes) => self.notes.batch = Some(writes.clone()),
            Effect::Route(call) => self.traffic.routes.called(call),
            Effect::Release { router } => self.traffic.routes.on_router(router, RouterCalls::releasing),
            Effect::Step(call) => {
                let obstacle = self.notes.step_call.take().and_then(|last| last.obstacle);
                self.notes.step_call = Some(Box::new(LastStepCall { call: (**call).clone(), answer: None, obstacle }));
            }
        }
    }

    /// A write has had no answer for a while. Plans go on without it, and without its object, until it has finished.
    pub fn write_is_overdue(&mut self, write: &Write) {
        self.notes.unconfirmed.note_overdue(write);
        self.notes.failures.note_overdue(write);
    }

    /// Whether the objects that the Rollout names should be read from the server. See `Snapshot::may_lag`.
    pub fn suspects_lag(&self) -> bool {
        self.notes.suspects_lag
    }

    /// After `AlreadyExists`, the next snapshot must hold the existing object if it is this Rollout's.
    pub fn write_finished(&mut self, write: &Write, outcome: Result<(), WriteError>, now: Timestamp) {
        if write.kind == Kind::Rollout && outcome.is_ok() {
            self.notes.rollout_current_at = Some(now);
        }
        self.notes.unconfirmed.record(write, &outcome, now);
        self.notes.failures.record(write, outcome, now);
    }

    pub fn batch_finished(&mut self, failures: Vec<(Write, WriteError)>, now: Timestamp) {
        let failed: BTreeSet<_> = failures.iter().map(|(write, _)| &write.name).collect();
        for write in self.notes.batch.take().iter().flatten().filter(|write| !failed.contains(&write.name)) {
            self.notes.failures.record(write, Ok(()), now);
        }
        for (write, error) in failures {
            self.notes.failures.record(&write, Err(error), now);
        }
    }

    /// The answer to a call that a later one has replaced is ignored.
    pub fn answered(&mut self, call: &RouteCall, answer: Answer, now: Timestamp) {
        self.notes.budget_wait += answer.budget_wait;
        if answer.changed && self.traffic.routes.is_confirmed(call) {
            // Someone else had edited the routes, so any revision may have had traffic until now.
            self.traffic.recent_weights.forget();
        }
        self.traffic.routes.on_router(&call.router, |calls| calls.answered(call, answer, now));
    }

    pub fn step_answered(&mut self, call: &StepCall, answer: StepAnswer, now: Timestamp) {
        if let Some(last) = self.notes.step_call.as_mut().filter(|last| last.call == *call) {
            last.obstacle = if let StepAnswer::Unavailable(reason) = &answer { Some(reason.clone()) } else { None };
            last.answer = Some((answer, now));
        }
    }

    pub fn released(&mut self, router: &str, succeeded: bool, now: Timestamp) {
        self.traffic.routes.released(router, succeeded, now);
    }

    /// A router's last answer may no longer hold: it sent a notice, or its session began or ended.
    pub fn route_changed(&mut self, router: &str) {
        self.traffic.routes.on_router(router, RouterCalls::mark_stale);
    }

    /// What holds up a router's open call, if that is known.
    pub fn set_router_note(&mut self, router: &str, note: Option<String>) {
        self.traffic.routes.on_router(router, |calls| calls.note = note);
    }

    pub fn waited_for_budget(&mut self, wait: Duration) {
        self.notes.budget_wait += wait;
    }

    /// The routers that were called and have not been released.
    pub fn routers(&self) -> impl Iterator<Item = &str> {
        self.traffic.routes.routers().iter().map(RouterCalls::router)
    }

    /// Whether a call to this router has ended since the last [`Memory::route_changed`].
    pub fn is_replayed(&self, router: &str) -> bool {
        self.traffic.routes.router(router).is_some_and(RouterCalls::is_fresh)
    }
}
