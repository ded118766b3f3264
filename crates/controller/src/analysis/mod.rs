//! Drives AnalysisRuns and Experiments: joins the caches, the engine, the executor and the metric providers.

mod backoff;
mod dry_run;
mod experiments;
mod expiry;
mod measure;
mod runs;
mod secrets;
mod series;
mod shares;
mod worker;

use std::sync::Arc;

use jiff::SignedDuration;
use rollweir_engine::analysis::outcome_given;
use rollweir_engine::plan::{Plan, Write, WriteError};

pub use self::dry_run::dry_run;
use self::experiments::Experiments;
use self::runs::Runs;
use self::series::Series;
use crate::cache::{Cached, Change, Store};
use crate::context::Context;
use crate::executor::{NextWrite, Pass, Subject};

const JOB_NAMESPACE_VARIABLE: &str = "ARGO_ROLLOUTS_ANALYSIS_JOB_NAMESPACE";
const JOB_KUBECONFIG_VARIABLE: &str = "ARGO_ROLLOUTS_ANALYSIS_JOB_KUBECONFIG";

/// Never returns.
pub async fn serve(context: &Context, analysis_only: bool) {
    context.executor.metrics.collect(Series::new(&context.caches));
    let experiments = async {
        if !analysis_only {
            Experiments::new(context).serve().await;
        }
    };
    tokio::join!(Runs::new(context).serve(), expiry::serve(context), experiments);
}

/// Where Jobs go, if not beside their run.
pub fn job_namespace() -> Option<String> {
    variable(JOB_NAMESPACE_VARIABLE)
}

/// Why no Job may be made: one meant for another cluster must not run in this one.
fn jobs_refused() -> Option<String> {
    variable(JOB_KUBECONFIG_VARIABLE)
        .map(|_| format!("{JOB_KUBECONFIG_VARIABLE} is set, and Rollweir cannot run Jobs in another cluster"))
}

fn default_ttl(context: &Context) -> Option<SignedDuration> {
    context.settings.borrow().analysis.default_ttl.and_then(|ttl| ttl.try_into().ok())
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Has `listener` react to the store's changes for as long as it lives.
fn listen<L, T>(listener: &Arc<L>, store: &Store<T>, react: impl Fn(&L, &Change<T>) + Send + Sync + 'static)
where
    L: Send + Sync + 'static,
    T: Cached,
{
    let listener = Arc::downgrade(listener);
    store.subscribe(move |change| listener.upgrade().into_iter().for_each(|listener| react(&listener, change)));
}

fn first_write(plan: Plan, subject: Subject) -> Pass {
    let next = plan.actions.into_iter().next().map(|action| NextWrite { action, rank: 0, subject });
    Pass { next, wake_at: plan.wake_at }
}

/// A write that is accepted, and that the next plan holds again, has failed all the same.
fn true_outcome(
    write: &Write,
    outcome: Result<(), WriteError>,
    next_plan: impl FnOnce() -> Option<Plan>,
) -> Result<(), WriteError> {
    outcome?;
    let outcome = next_plan().map_or(Ok(()), |next| outcome_given(&next, write));
    outcome.inspect_err(|error| tracing::warn!("cannot {write}: {error}"))
}
