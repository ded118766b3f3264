//! What the drivers of runs and of Experiments do alike.

use std::sync::Arc;

use rollweir_engine::analysis::outcome_given;
use rollweir_engine::plan::{Plan, Write, WriteError};

use crate::cache::{Cached, Change, Store};
use crate::executor::{NextWrite, PassResult, Subject};

/// Has `listener` react to the store's changes for as long as it lives.
pub fn listen<L, T>(listener: &Arc<L>, store: &Store<T>, react: impl Fn(&L, &Change<T>) + Send + Sync + 'static)
where
    L: Send + Sync + 'static,
    T: Cached,
{
    let listener = Arc::downgrade(listener);
    store.subscribe(move |change| listener.upgrade().into_iter().for_each(|listener| react(&listener, change)));
}

pub fn first_write(plan: Plan, subject: Subject) -> PassResult {
    let next = plan.actions.into_iter().next().map(|action| NextWrite { action, rank: 0, subject });
    PassResult { next, wake_at: plan.wake_at }
}

/// A write that is accepted, and that the next plan holds again, has failed all the same.
pub fn true_outcome(
    write: &Write,
    outcome: Result<(), WriteError>,
    next_plan: impl FnOnce() -> Option<Plan>,
) -> Result<(), WriteError> {
    outcome?;
    let outcome = next_plan().map_or(Ok(()), |next| outcome_given(&next, write));
    outcome.inspect_err(|error| tracing::warn!("cannot {write}: {error}"))
}
