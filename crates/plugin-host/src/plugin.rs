//! One configured plugin as its supervisor and its callers both see it.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use parking_lot::Mutex;
use rollweir_budget::{Account, AccountReport, Needs, PluginBudget, Rate, Refusal, Terms, negotiate};
use rollweir_protocol::v1::{Offer, RolloutRef, Unclaimed};
use tokio::sync::{mpsc, watch};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tonic::transport::Channel;

use crate::PluginConfig;
use crate::loss::Loss;
use crate::metering::OpenCalls;
use crate::stream::Outbox;

/// A wait for budget that was seen this recently still explains a slow call. Each Pong brings a new look.
const WAIT_IS_RECENT: Duration = Duration::from_millis(2500);

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub router: String,
    pub kind: EventKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum EventKind {
    /// The plugin knows nothing yet: apply every wanted state, then call `replay_done`.
    SessionStarted,
    /// The plugin is down, or is down for another reason than before.
    SessionLost {
        reason: String,
    },
    /// A route of this Rollout changed: call again.
    Notice(RolloutRef),
    Unclaimed(Unclaimed),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PluginState {
    /// The controller is not leading.
    Stopped,
    /// Its first session has neither begun nor failed.
    Starting,
    Ready,
    Down,
}

impl PluginState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Stopped => "stopped",
            Self::Starting => "starting",
            Self::Ready => "ready",
            Self::Down => "down",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct PluginReport {
    pub name: String,
    pub state: PluginState,
    /// Why it is down.
    pub message: String,
    /// How often it was spawned or attached to again after a fault.
    pub restarts: u64,
    /// As its offer states it, while it is ready.
    pub version: String,
    /// Whether a rate limiter inside the plugin holds its calls up.
    pub at_own_limiter: bool,
}

/// What the operator asks of one plugin, with the figures that its grant depends on.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Wanted {
    pub config: PluginConfig,
    pub total: Rate,
    pub budgets: Vec<PluginBudget>,
}

impl Wanted {
    pub fn terms(&self, offer: &Offer) -> Result<Terms, Refusal> {
        negotiate(self.total, &self.budgets, &self.config.limits(), &Needs::from(offer))
    }
}

/// A live session, as calls use it.
pub(crate) struct LiveSession {
    pub id: String,
    pub offer: Offer,
    pub channel: Channel,
    pub outbox: Outbox,
    pub ended: CancellationToken,
}

#[derive(Clone)]
pub(crate) enum Status {
    Stopped,
    /// Calls wait for the outcome, where otherwise they would fail.
    Starting,
    Ready(Arc<LiveSession>),
    Down(Loss),
}

pub(crate) struct Plugin {
    pub name: String,
    pub account: Account,
    pub wanted: watch::Sender<Wanted>,
    pub status: watch::Sender<Status>,
    pub restarts: AtomicU64,
    /// One counter serves every Rollout: each one's numbers need only rise.
    pub sequence: AtomicU64,
    pub open_calls: OpenCalls,
    pub stop: CancellationToken,
    events: mpsc::UnboundedSender<Event>,
    /// When a wait was last seen, and its cause unless that is the plugin's own limiter.
    budget_wait: Mutex<Option<(Instant, Option<String>)>>,
}

impl Plugin {
    pub fn new(wanted: Wanted, account: Account, events: mpsc::UnboundedSender<Event>) -> Self {
        Self {
            name: wanted.config.name.clone(),
            account,
            wanted: watch::Sender::new(wanted),
            status: watch::Sender::new(Status::Stopped),
            restarts: AtomicU64::new(0),
            sequence: AtomicU64::new(1),
            open_calls: OpenCalls::default(),
            stop: CancellationToken::new(),
            events,
            budget_wait: Mutex::default(),
        }
    }

    pub fn live_session(&self) -> Option<Arc<LiveSession>> {
        match &*self.status.borrow() {
            Status::Ready(session) => Some(session.clone()),
            _ => None,
        }
    }

    pub fn emit(&self, kind: EventKind) {
        self.emit_for("", kind);
    }

    /// An empty name stands for each of the plugin's routers.
    pub fn emit_for(&self, named: &str, kind: EventKind) {
        for router in self.wanted.borrow().config.served().iter().filter(|it| named.is_empty() || *it == named) {
            // Nobody listens once the controller is shutting down.
            let _ = self.events.send(Event { router: router.clone(), kind: kind.clone() });
        }
    }

    pub fn set_ready(&self, session: LiveSession) {
        self.status.send_replace(Status::Ready(Arc::new(session)));
        self.emit(EventKind::SessionStarted);
    }

    /// A loss that only repeats the last one is not announced.
    pub fn set_down(&self, loss: Loss) {
        if matches!(self.status.send_replace(Status::Down(loss.clone())), Status::Down(last) if last == loss) {
            return;
        }
        tracing::warn!("the plugin is unavailable: {loss}");
        self.emit(EventKind::SessionLost { reason: loss.to_string() });
    }

    /// Called when the plugin has just shown that it is alive: a frozen one is not waiting for budget.
    pub fn note_budget_wait(&self, at_own_limiter: bool) {
        let cause = self.account.report().filter(|account| account.waiting() > 0).map(|it| describe_wait(&it));
        if at_own_limiter || cause.is_some() {
            *self.budget_wait.lock() = Some((Instant::now(), cause.filter(|_| !at_own_limiter)));
        }
    }

    fn recent_wait(&self) -> Option<Option<String>> {
        self.budget_wait.lock().clone().filter(|(seen, _)| seen.elapsed() < WAIT_IS_RECENT).map(|(_, cause)| cause)
    }

    pub fn budget_wait(&self) -> Option<String> {
        let own = || format!("plugin {} is held up by its own client-side rate limiter, not by the budget", self.name);
        Some(self.recent_wait()?.unwrap_or_else(own))
    }

    pub fn report(&self) -> PluginReport {
        let (state, message, version) = match &*self.status.borrow() {
            Status::Stopped => (PluginState::Stopped, String::new(), String::new()),
            Status::Starting => (PluginState::Starting, String::new(), String::new()),
            Status::Ready(session) => (PluginState::Ready, String::new(), session.offer.version.clone()),
            Status::Down(loss) => (PluginState::Down, loss.to_string(), String::new()),
        };
        let restarts = self.restarts.load(std::sync::atomic::Ordering::Relaxed);
        let at_own_limiter = self.recent_wait() == Some(None);
        PluginReport { name: self.name.clone(), state, message, restarts, version, at_own_limiter }
    }
}

fn describe_wait(account: &AccountReport) -> String {
    let name = &account.name;
    match account.grant.filter(|_| account.at_own_limit) {
        Some(grant) => {
            let qps = grant.rate.qps;
            format!("plugin {name} is waiting for its own budget of {qps} QPS (plugins[{name}].budget.maxQps)")
        }
        None => format!("plugin {name} is waiting for the shared budget (budget.qps)"),
    }
}
