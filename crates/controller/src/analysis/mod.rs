//! Drives AnalysisRuns and Experiments: joins the caches, the engine, the executor and the metric providers.

mod asking;
mod backoff;
mod driving;
mod dry_run;
mod experiments;
mod expiry;
mod judging;
mod measure;
mod plugin;
mod runs;
mod secrets;
mod series;
mod shares;
mod worker;

pub use self::dry_run::dry_run;
use self::experiments::Experiments;
use self::runs::Runs;
use self::series::Series;
use crate::context::Context;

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
