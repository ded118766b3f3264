//! The actions that must not hold up a Rollout's status or an abort: plugin calls and batches of pod writes.

use std::sync::Arc;
use std::time::Instant;

use futures::{StreamExt, stream};
use jiff::Timestamp;
use rollweir_budget::Priority;
use rollweir_engine::plan::{Effect, Write, WriteError};
use rollweir_engine::traffic::{RouteCall, Verdict};
use rollweir_protocol::v1;

use super::state::Rollouts;
use super::tracked::{Tracked, spawn};
use super::whole::WholeRollout;
use super::{step_wire, wire};
use crate::executor::{NextWrite, priority};
use crate::key::Key;
use crate::queue::Urgency;

impl Rollouts {
    pub(super) fn start_in_background(
        self: &Arc<Self>,
        key: &Key,
        tracked: &mut Tracked,
        next: NextWrite,
        whole: Arc<WholeRollout>,
    ) {
        let NextWrite { action, rank, subject } = next;
        let (this, key, priority) = (self.clone(), key.clone(), priority(action.lane, rank));
        let rollout = wire::rollout_ref(&key, &tracked.uid);
        let report = {
            let (this, key) = (self.clone(), key.clone());
            move |succeeded: bool| {
                if succeeded {
                    this.context.executor.events.report(&subject, &action.events);
                }
                this.queue.wake(&key, Urgency::Normal);
            }
        };
        match action.effect {
            Effect::Route(call) => tracked.running.open_call(call.router.clone(), async move {
                report(this.route(&key, rollout, call, whole, priority).await);
            }),
            Effect::Release { router } => tracked.running.open_call(router.clone(), async move {
                report(this.release(&key, rollout, &router, priority).await);
            }),
            Effect::Step(call) => {
                tracked.running.step = Some(spawn(async move {
                    let request = step_wire::request(rollout, &call, whole.json());
                    let answer =
                        step_wire::answer(Box::pin(this.context.host.step(&call.plugin, request, priority)).await);
                    this.update(&key, |tracked| {
                        tracked.memory.step_answered(&call, answer, Timestamp::now());
                        tracked.running.step = None;
                    });
                    report(true);
                }));
            }
            Effect::Batch(writes) => {
                tracked.running.batch =
                    Some(spawn(async move { report(this.write_all(&key, writes, priority).await) }));
            }
            Effect::Write(_) => unreachable!("single writes are the executor's"),
        }
    }

    async fn route(
        &self,
        key: &Key,
        rollout: v1::RolloutRef,
        call: RouteCall,
        whole: Arc<WholeRollout>,
        priority: Priority,
    ) -> bool {
        let began = Instant::now();
        let outcome = self.routers.apply(rollout, &call, move || whole.json(), priority).await;
        for change in outcome.iter().filter(|_| !call.dry_run).flat_map(|response| &response.changes) {
            tracing::debug!(router = call.router, "{}", wire::describe(change));
        }
        let answer = wire::answer(outcome, began.elapsed());
        let held = matches!(answer.verdict, Verdict::Applied { .. } | Verdict::Pending(_));
        let changed = held && answer.changed;
        self.update(key, |tracked| {
            tracked.memory.answered(&call, answer, Timestamp::now());
            tracked.running.close_call(&call.router, held);
        });
        changed
    }

    async fn release(&self, key: &Key, rollout: v1::RolloutRef, router: &str, priority: Priority) -> bool {
        let request = v1::ReleaseRequest { call: wire::call(false), rollout: Some(rollout), objects: Vec::new() };
        let released = self.routers.release(router, request, priority).await;
        self.update(key, |tracked| {
            tracked.memory.released(router, released, Timestamp::now());
            tracked.running.close_call(router, false);
        });
        released
    }

    async fn write_all(&self, key: &Key, writes: Vec<Write>, priority: Priority) -> bool {
        let attempts = stream::iter(writes).map(|write| async move {
            let error = self.write_patiently(&write, priority).await.err()?;
            if error != WriteError::NotFound {
                tracing::warn!("cannot {write}: {error}");
            }
            Some((write, error))
        });
        let failures: Vec<_> =
            attempts.buffer_unordered(self.relabelling.concurrency).filter_map(std::future::ready).collect().await;
        let succeeded = failures.is_empty();
        self.update(key, |tracked| {
            tracked.memory.batch_finished(failures, Timestamp::now());
            tracked.running.batch = None;
        });
        succeeded
    }

    async fn write_patiently(&self, write: &Write, priority: Priority) -> Result<(), WriteError> {
        let mut tries = 1;
        loop {
            match self.context.executor.writer.write(priority, write).await {
                Err(WriteError::Unavailable(_)) if tries < self.relabelling.tries => tries += 1,
                outcome => return outcome,
            }
        }
    }
}
