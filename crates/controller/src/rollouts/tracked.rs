//! What we keep about one Rollout between passes, and after it has gone.

use std::sync::Arc;

use rollweir_engine::plan::Action;
use rollweir_engine::rollout::Memory;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use super::thrift::Thrift;
use crate::executor::Edition;
use crate::queue::Turn;

/// What we remember of a live Rollout. A restart may lose all of it.
#[derive(Default)]
pub struct Tracked {
    pub uid: String,
    pub memory: Memory,
    /// Held from an update's first action until the Rollout is at rest.
    pub turn: Option<Turn>,
    pub thrift: Thrift,
    /// Whether its next write goes ahead of its turn.
    pub is_acknowledging: bool,
    pub running: Running,
    /// Releases the routes of an earlier Rollout with this name.
    pub _predecessor_cleanup: Option<AbortOnDropHandle<()>>,
    /// Why a cache could not be opened for the pass that follows.
    pub unreadable: Option<Box<str>>,
    pub second_look: Option<SecondLook>,
}

/// A Rollout's background tasks. One that is replaced or dropped is cancelled, and reports nothing.
#[derive(Default)]
pub struct Running {
    calls: Vec<(String, AbortOnDropHandle<()>)>,
    pub batch: Option<AbortOnDropHandle<()>>,
    pub step: Option<AbortOnDropHandle<()>>,
    pub overdue: Vec<Overdue>,
    /// The routers whose last answer, still current, shows that they hold this Rollout's routes.
    pub claimed: Vec<String>,
}

impl Running {
    /// The routers that have yet to answer.
    pub fn routers(&self) -> impl Iterator<Item = &str> {
        self.calls.iter().map(|(router, _)| router.as_str())
    }

    pub fn is_idle(&self) -> bool {
        self.calls.is_empty() && self.batch.is_none() && self.step.is_none() && self.overdue.is_empty()
    }

    pub fn open_call(&mut self, router: String, call: impl Future<Output = ()> + Send + 'static) {
        self.calls.retain(|(open, _)| *open != router);
        self.calls.push((router, spawn(call)));
    }

    pub fn close_call(&mut self, router: &str, claimed: bool) {
        self.calls.retain(|(open, _)| open != router);
        self.calls.shrink_to_fit();
        self.claimed.retain(|other| other != router);
        self.claimed.extend(claimed.then(|| router.to_owned()));
    }
}

pub fn spawn(task: impl Future<Output = ()> + Send + 'static) -> AbortOnDropHandle<()> {
    AbortOnDropHandle::new(tokio::spawn(task.in_current_span()))
}

/// A write that is slow to be answered.
pub struct Overdue {
    pub action: Arc<Action>,
    pub edition: Option<Edition>,
    pub _task: AbortOnDropHandle<()>,
}

/// A check with the API server of objects that the caches may lack.
pub struct SecondLook {
    pub generation: i64,
    /// None once it has ended.
    pub task: Option<AbortOnDropHandle<()>>,
}

pub enum Departure {
    /// Dropping it ends the clean-up, as when the Rollout comes back.
    Cleaning { _task: AbortOnDropHandle<()>, claims: Claims },
    /// Remembered while Services bear its name, so that its controller's work on them costs us no request.
    Foreign,
}

/// The routers that hold routes for the Rollout with this UID.
#[derive(Clone, Default)]
pub struct Claims {
    pub uid: String,
    pub routers: Vec<String>,
}

impl Claims {
    pub fn of(tracked: &Tracked) -> Self {
        Self { uid: tracked.uid.clone(), routers: tracked.memory.routers().map(str::to_owned).collect() }
    }
}
