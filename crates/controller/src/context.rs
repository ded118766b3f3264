//! What the drivers of Rollouts, AnalysisRuns and Experiments share.

use std::sync::Arc;

use rollweir_engine::plugins::KnownPlugins;
use rollweir_plugin_host::Host;
use tokio::sync::watch;

use crate::cache::Caches;
use crate::config::Settings;
use crate::executor::Executor;
use crate::job_placement::JobPlacement;
use crate::notifications::Notifier;
use crate::releases::Releases;

#[derive(Clone)]
pub struct Context {
    pub caches: Arc<Caches>,
    pub executor: Executor,
    pub notifier: Arc<Notifier>,
    pub releases: Arc<Releases>,
    pub host: Host,
    pub jobs: Arc<JobPlacement>,
    /// Follows the config file.
    pub settings: watch::Receiver<Arc<Settings>>,
}

impl Context {
    pub fn plugins(&self) -> KnownPlugins {
        KnownPlugins(Some(self.host.names().borrow().clone()))
    }

    /// Calls `react` whenever a plugin comes or goes. Never returns.
    pub async fn follow_plugins(&self, react: impl Fn()) {
        let mut names = self.host.names();
        while names.changed().await.is_ok() {
            react();
        }
    }
}
