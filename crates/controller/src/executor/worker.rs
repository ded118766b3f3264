//! The task of one busy object: plan, wait for a permit, plan again, write, and so on until nothing is left.

use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use jiff::Timestamp;
use parking_lot::Mutex;
use rollweir_budget::{Permit, Priority};
use rollweir_engine::plan::{Effect, Event, EventLevel, Lane, WriteError};
use tokio::time::Instant;

use super::conduct::{Conduct, Fault, Standing};
use super::{Driver, Edition, Executor, NextWrite, PassResult, cpu, objects, priority};
use crate::queue::{WorkItem, sleep_until};

/// How soon to look again at an object whose pass could not be run.
const FAILED_PASS_RETRY: Duration = Duration::from_secs(5);
/// A write that takes longer is held by something, such as a webhook, and need not be waited for.
const WRITE_PATIENCE: Duration = Duration::from_secs(1);

pub struct Worker<D> {
    pub executor: Executor,
    pub driver: Arc<D>,
    pub conduct: Arc<Mutex<Conduct>>,
    pub item: WorkItem,
}

/// A place in the pool's line, kept across passes while the priority stays the same.
type Reservation<'a> = (Priority, BoxFuture<'a, Permit>);

impl<D: Driver> Worker<D> {
    pub async fn run(self) {
        let due = AssertUnwindSafe(self.write_until_settled()).catch_unwind().await.unwrap_or_else(|_| {
            tracing::error!("a pass over this object has panicked");
            self.strike(Fault::Panic);
            Some(Instant::now())
        });
        self.item.rest_until(due);
    }

    /// Returns when to come back. What it awaits only briefly is boxed, or every task that waits would carry its space.
    async fn write_until_settled(&self) -> Option<Instant> {
        let (key, driver) = (self.item.key(), &self.driver);
        let mut permit: Option<Permit> = None;
        let mut reservation: Option<Reservation> = None;
        loop {
            let mut woken = pin!(self.item.next_wake());
            let standing = self.conduct.lock().standing(key, self.edition(), Instant::now());
            match standing {
                Standing::MayPass => {}
                Standing::Resting { until } => {
                    (permit, reservation) = (None, None);
                    tokio::time::sleep_until(until).await;
                    continue;
                }
                Standing::SetAside { cause, trial_at } => {
                    return Some(Box::pin(self.tell_of_setting_aside(&cause, trial_at)).await);
                }
            }
            let pass = async { Box::pin(driver.prepare(key)).await.map(|()| (Instant::now(), Timestamp::now())) };
            let pass = pass.map(|prepared| prepared.map(|(began, now)| (began, now, driver.pass(key, now))));
            let (planned, cost) = tokio::select! {
                biased;
                planned = cpu::metered(pass) => planned,
                // A long list must not keep the object's news, such as an abort, waiting.
                () = &mut woken => continue,
            };
            let (began, now, PassResult { next, wake_at }) = match planned {
                Ok(planned) => planned,
                Err(error) => {
                    tracing::warn!("{error}");
                    self.executor.metrics.pass_failed(D::KIND, key);
                    return Some(Instant::now() + FAILED_PASS_RETRY);
                }
            };
            if self.is_set_aside_for(cost, next.as_ref()) {
                continue;
            }
            let due = wake_at.map(|at| began + Duration::try_from(at.duration_since(now)).unwrap_or_default());
            let Some(next) = next else { return due };
            let is_second_try = permit.is_some();
            if let Some(permit) = permit.take().filter(|permit| !permit.time_left().is_zero()) {
                Box::pin(self.write(next, permit)).await;
                continue;
            }
            let priority = priority(next.action.lane, next.rank);
            // A pass that outlived its permit would outlive the next, so its plan stands for as long as nothing changes.
            let standing_plan = Some(next).filter(|_| is_second_try || cost > self.executor.pass_limit);
            reservation.take_if(|(reserved, _)| *reserved != priority);
            let (_, granted) =
                reservation.get_or_insert_with(|| (priority, self.executor.writer.reserve(priority).boxed()));
            permit = tokio::select! {
                biased;
                () = woken => None,
                permit = granted => Some(permit),
                () = sleep_until(due.filter(|due| *due > began)) => None,
            };
            reservation.take_if(|_| permit.is_some());
            driver.waited(key, began.elapsed());
            if permit.is_none() {
                tokio::task::yield_now().await;
            } else if let Some(next) = standing_plan {
                Box::pin(self.write(next, permit.take()?)).await;
            }
        }
    }

    fn edition(&self) -> Option<Edition> {
        Edition::of(&self.executor.caches, D::KIND, self.item.key())
    }

    fn is_set_aside_for(&self, cost: Duration, next: Option<&NextWrite>) -> bool {
        let edition = self.edition();
        if cost <= self.executor.pass_limit || edition.is_none() {
            self.conduct.lock().clear(self.item.key());
            return false;
        }
        tracing::warn!("a pass over this object took {cost:.0?} of CPU");
        let is_aborting =
            edition.is_some_and(|it| it.is_aborted) || next.is_some_and(|it| it.action.lane == Lane::Recovery);
        self.strike(Fault::Slow { cost, is_aborting })
    }

    fn strike(&self, fault: Fault) -> bool {
        self.executor.metrics.pass_failed(D::KIND, self.item.key());
        self.conduct.lock().strike(self.item.key(), fault, self.edition(), Instant::now())
    }

    async fn tell_of_setting_aside(&self, cause: &str, trial_at: Instant) -> Instant {
        let Executor { caches, writer, events, .. } = &self.executor;
        let Some((write, subject)) = objects::set_aside(caches, D::KIND, self.item.key(), cause) else {
            return trial_at;
        };
        if writer.write(priority(Lane::Progress, 0), &write).await.is_err() {
            return trial_at.min(Instant::now() + FAILED_PASS_RETRY);
        }
        events.report(&subject, &[Event::new(EventLevel::Warning, "SetAside", cause)]);
        trial_at
    }

    async fn write(&self, next: NextWrite, permit: Permit) {
        let (key, edition, NextWrite { action, subject, .. }) = (self.item.key(), self.edition(), next);
        let action = Arc::new(action);
        self.driver.sending(key, &action);
        let (amended, on_success) = self.driver.rider(key, &action).map(|it| (it.write, it.on_success)).unzip();
        let (executor, sent, object) = (self.executor.clone(), action.clone(), key.clone());
        let mut outcome = Box::pin(async move {
            let Effect::Write(write) = &sent.effect else { return Ok(()) };
            let outcome = executor.writer.send(permit, amended.flatten().as_ref().unwrap_or(write)).await;
            match &outcome {
                Ok(()) => {
                    executor.events.report(&subject, &sent.events);
                    on_success.into_iter().for_each(|tell| tell());
                }
                Err(error @ (WriteError::Conflict | WriteError::AlreadyExists | WriteError::NotFound)) => {
                    tracing::debug!("cannot {write}: {error}");
                }
                Err(error) => {
                    tracing::warn!("cannot {write}: {error}");
                    executor.metrics.pass_failed(D::KIND, &object);
                }
            }
            outcome
        });
        tokio::select! {
            biased;
            outcome = &mut outcome => return self.driver.finished(key, &action, outcome),
            () = tokio::time::sleep(WRITE_PATIENCE) => {}
            () = self.until_aborted(edition) => {}
        }
        self.driver.overdue(key, action, edition, outcome).await;
    }

    /// The wakes that this swallows are not lost, as a pass follows every write.
    async fn until_aborted(&self, since: Option<Edition>) {
        let is_aborted = |edition: Option<Edition>| edition.is_some_and(|edition| edition.is_aborted);
        loop {
            let woken = self.item.next_wake();
            if is_aborted(self.edition()) && !is_aborted(since) {
                return;
            }
            woken.await;
        }
    }
}
