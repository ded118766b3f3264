//! Deletes finished runs when their time is up. All of them share one timer and one task.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use rollweir_api::analysis::CachedRun;
use rollweir_budget::Lane;
use rollweir_engine::analysis::{expire, expires_at};
use rollweir_engine::plan::WriteError;
use tokio::sync::Notify;

use super::backoff::Backoff;
use super::driving::listen;
use crate::cache::Change;
use crate::context::Context;
use crate::key::Key;

/// A refused deletion goes to the back of the line, so that it blocks no other.
const RETRY: SignedDuration = SignedDuration::from_secs(60);
/// A timer does not see the wall clock jump, so none is trusted for longer than this.
const LONGEST_SLEEP: Duration = Duration::from_secs(3600);

#[derive(Default)]
struct Timetable {
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
struct State {
    default_ttl: Option<SignedDuration>,
    due: BTreeSet<(Timestamp, Key)>,
}

impl State {
    fn entry(&self, key: &Key, run: Option<&CachedRun>) -> Option<(Timestamp, Key)> {
        Some((expires_at(run?, self.default_ttl)?, key.clone()))
    }
}

impl Timetable {
    fn run_changed(&self, change: &Change<CachedRun>) {
        let mut state = self.state.lock();
        if let Some(old) = state.entry(&change.key, change.old.as_deref()) {
            state.due.remove(&old);
        }
        if let Some(new) = state.entry(&change.key, change.new.as_deref()) {
            state.due.insert(new);
            self.changed.notify_one();
        }
    }

    fn rebuild(&self, context: &Context) {
        let default_ttl = default_ttl(context);
        let (mut state, runs) = (self.state.lock(), &context.caches.runs);
        state.default_ttl = default_ttl;
        state.due = runs.keys().iter().filter_map(|key| state.entry(key, runs.get(key).as_deref())).collect();
    }

    /// Waits until some run's time is up.
    async fn next(&self) -> Key {
        loop {
            let first = self.state.lock().due.first().cloned();
            let wait =
                first.as_ref().map(|(due, _)| due.duration_since(Timestamp::now()).try_into().unwrap_or_default());
            if let Some(first) = first.filter(|_| wait == Some(Duration::ZERO)) {
                self.state.lock().due.remove(&first);
                return first.1;
            }
            let _ =
                tokio::time::timeout(wait.unwrap_or(Duration::MAX).min(LONGEST_SLEEP), self.changed.notified()).await;
        }
    }
}

pub async fn serve(context: &Context) {
    let timetable = Arc::new(Timetable::default());
    listen(&timetable, &context.caches.runs, Timetable::run_changed);
    let mut settings = context.settings.clone();
    loop {
        timetable.rebuild(context);
        tokio::select! {
            Ok(()) = settings.changed() => {}
            () = delete_in_turn(context, &timetable) => {}
        }
    }
}

async fn delete_in_turn(context: &Context, timetable: &Timetable) {
    let mut backoff = Backoff::default();
    loop {
        let key = timetable.next().await;
        let permit = context.executor.writer.reserve(Lane::Housekeeping.into()).await;
        // The run may have been edited or made again during the wait for budget.
        let (now, default_ttl) = (Timestamp::now(), timetable.state.lock().default_ttl);
        let is_expired = |run: &Arc<CachedRun>| expires_at(run, default_ttl).is_some_and(|expiry| expiry <= now);
        let Some(run) = context.caches.runs.get(&key).filter(is_expired) else { continue };
        match context.executor.writer.send(permit, &expire(&run)).await {
            Ok(()) | Err(WriteError::NotFound | WriteError::Conflict) => backoff = Backoff::default(),
            Err(error) => {
                tracing::warn!("cannot delete the expired AnalysisRun {key}: {error}");
                timetable.state.lock().due.insert((now + RETRY, key));
                tokio::time::sleep(backoff.next_delay().unsigned_abs()).await;
            }
        }
    }
}

pub fn default_ttl(context: &Context) -> Option<SignedDuration> {
    context.settings.borrow().analysis.default_ttl.and_then(|ttl| ttl.try_into().ok())
}
