//! What the drivers of Rollouts, AnalysisRuns and Experiments share.

use std::sync::Arc;

use tokio::sync::watch;

use crate::cache::Caches;
use crate::config::Settings;
use crate::executor::Executor;
use crate::job_placement::JobPlacement;
use crate::notifications::Notifier;

#[derive(Clone)]
pub struct Context {
    pub caches: Arc<Caches>,
    pub executor: Executor,
    pub notifier: Arc<Notifier>,
    pub jobs: Arc<JobPlacement>,
    /// Follows the config file.
    pub settings: watch::Receiver<Arc<Settings>>,
}
