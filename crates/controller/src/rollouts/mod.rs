//! Drives Rollouts: joins the caches, the engine, the executor and the traffic plugins.

mod background;
mod departed;
mod overdue;
mod routers;
mod second_look;
mod sessions;
pub mod snapshot;
mod state;
mod step_wire;
mod thrift;
mod tracked;
mod wake;
pub mod whole;
pub mod wire;

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::Mutex;
use rollweir_api::Rollout;
use rollweir_engine::plan::{Action, Effect, Lane, WriteError};
use rollweir_engine::rollout::{RolloutPlan, Snapshot, is_at_gate, plan_up_to_a_write};
use rollweir_plugin_host::Event;
use tokio::sync::mpsc::UnboundedReceiver;

use self::routers::Routers;
pub use self::state::Relabelling;
use self::state::Rollouts;
use self::tracked::{Claims, Running, Tracked};
use self::whole::WholeRollout;
use crate::cache::WatchError;
use crate::context::Context;
use crate::executor::{Driver, Edition, NextWrite, Outcome, PassResult, Rider, Subject};
use crate::key::Key;
use crate::metrics::Driven;
use crate::notifications::is_record;
use crate::queue::{Queue, Urgency};

/// The rank that comes after measurements, and before every turn.
const ACKNOWLEDGING: u64 = 1;

pub async fn serve(context: &Context, plugin_events: UnboundedReceiver<Event>, relabelling: Relabelling) {
    let queue = Queue::new(context.executor.metrics.queue(Driven::Rollout));
    context.releases.start(queue.clone()).await;
    let rollouts = Arc::new(Rollouts {
        context: context.clone(),
        queue: queue.clone(),
        routers: Routers::new(context.host.clone()),
        relabelling,
        tracked: Mutex::default(),
        departures: Mutex::default(),
        turns: Mutex::default(),
    });
    rollouts.follow_caches();
    context.notifier.follow_rollouts(queue.clone());
    let wake_all = || context.caches.rollouts.keys().iter().for_each(|key| queue.wake(key, Urgency::Low));
    tokio::join!(
        context.executor.serve(&queue, &rollouts),
        rollouts.follow_plugins(plugin_events),
        context.follow_plugins(wake_all),
        context.releases.follow(),
    );
}

impl Rollouts {
    fn pass_over(self: &Arc<Self>, key: &Key, rollout: Arc<Rollout>, now: Timestamp) -> PassResult {
        let mut snapshot = snapshot::gather(&self.context, key, rollout);
        snapshot.clearance = self.context.releases.clearance(&snapshot.rollout, now);
        let mut all = self.tracked.lock();
        let tracked = all.entry(key.clone()).or_default();
        snapshot.unreadable = tracked.unreadable.take().map(String::from);
        if tracked.uid != snapshot.rollout.metadata.uid {
            let _predecessor_cleanup = self.replace_predecessor(&snapshot.rollout, Claims::of(tracked));
            **tracked =
                Tracked { uid: snapshot.rollout.metadata.uid.clone(), _predecessor_cleanup, ..Tracked::default() };
        }
        for router in tracked.running.routers() {
            tracked.memory.set_router_note(router, self.routers.host.budget_wait(router));
        }
        overdue::cancel_outdated(tracked, Edition::of(&self.context.caches, Self::KIND, key), now);
        snapshot.backlog = tracked.thrift.applies(snapshot.backlog, tracked.turn.is_some(), now);
        snapshot.may_lag = !second_look::has_ended(tracked, snapshot.rollout.metadata.generation);
        let pass = self.start_what_is_due(key, &snapshot, tracked, now);
        self.look_again_if_needed(key, &snapshot, tracked);
        self.routers.note_replayed(key, &tracked.running);
        pass
    }

    fn start_what_is_due(
        self: &Arc<Self>,
        key: &Key,
        snapshot: &Snapshot,
        tracked: &mut Tracked,
        now: Timestamp,
    ) -> PassResult {
        let (started, RolloutPlan { plan, status, asks, acknowledges, .. }) =
            plan_up_to_a_write(snapshot, &mut tracked.memory, now);
        self.context.releases.hear(&snapshot.rollout, asks, now);
        let subject = Subject::new(Driven::Rollout, &snapshot.rollout.metadata).sparing(snapshot.backlog);
        let ranked = |tracked: &mut Tracked, action| NextWrite {
            rank: self.rank(key, tracked, &action),
            action,
            subject: subject.clone(),
        };
        if !started.is_empty() {
            let whole = Arc::new(WholeRollout::of(snapshot, status));
            for action in started {
                let next = ranked(tracked, action);
                self.start_in_background(key, tracked, next, whole.clone());
            }
        }
        let mut next = plan.actions.into_iter().next().map(|action| ranked(tracked, action));
        tracked.is_acknowledging = acknowledges;
        next.iter_mut().filter(|_| acknowledges).for_each(|next| next.rank = next.rank.min(ACKNOWLEDGING));
        let status = &snapshot.rollout.status;
        let is_over = next.is_none()
            && plan.wake_at.is_none()
            && (status.abort || status.is_fully_promoted() || is_at_gate(status));
        tracked.turn.take_if(|_| is_over && tracked.running.is_idle());
        PassResult { next, wake_at: plan.wake_at }
    }

    /// Only the progress lane has turns; the others are first come, first served.
    fn rank(&self, key: &Key, tracked: &mut Tracked, action: &Action) -> u64 {
        let costs_nothing = matches!(&action.effect, Effect::Route(call) if call.dry_run);
        if action.lane == Lane::Progress && !costs_nothing {
            tracked.turn.get_or_insert_with(|| self.turns.lock().book(key.namespace())).rank()
        } else {
            0
        }
    }
}

impl Driver for Rollouts {
    const KIND: Driven = Driven::Rollout;

    async fn prepare(&self, key: &Key) -> Result<(), WatchError> {
        if let Err(cause) = snapshot::open_caches_or_abort(&self.context.caches, key).await {
            self.context.executor.metrics.pass_failed(Self::KIND, key);
            self.tracked.lock().entry(key.clone()).or_default().unreadable = Some(cause.into());
        }
        // The pass runs all the same, to say so in the status.
        Ok(())
    }

    fn pass(self: &Arc<Self>, key: &Key, now: Timestamp) -> PassResult {
        let began = Instant::now();
        match self.context.caches.rollouts.decoded(key) {
            Some(Ok(rollout)) => {
                let mut pass = self.pass_over(key, rollout.clone(), now);
                self.context.notifier.add_record(key, &rollout, now, &mut pass);
                self.context.executor.metrics.pass(Self::KIND, key, began.elapsed());
                pass
            }
            Some(Err(_)) => {
                self.routers.note_replayed(key, &Running::default());
                PassResult::default()
            }
            None => {
                self.begin_cleanup(key);
                PassResult::default()
            }
        }
    }

    fn waited(&self, key: &Key, time: Duration) {
        self.update(key, |tracked| tracked.memory.waited_for_budget(time));
    }

    fn sending(&self, key: &Key, action: &Action) {
        if is_record(action) {
            return;
        }
        self.update(key, |tracked| {
            tracked.memory.started(action);
            if let Some(turn) = tracked.turn.filter(|_| action.lane == Lane::Progress && !tracked.is_acknowledging) {
                self.turns.lock().served(turn);
            }
        });
    }

    fn rider(&self, key: &Key, action: &Action) -> Option<Rider> {
        self.context.notifier.rider(key, action)
    }

    fn finished(&self, key: &Key, action: &Action, outcome: Result<(), WriteError>) {
        self.write_finished(key, action, outcome);
    }

    async fn overdue(self: &Arc<Self>, key: &Key, action: Arc<Action>, edition: Option<Edition>, outcome: Outcome) {
        self.go_on_without(key, action, edition, outcome);
    }
}
