//! Fetches plugins' metrics and CPU profiles for the admin port.

use std::time::Duration;

use futures::future::join_all;
use rollweir_protocol::v1::diagnostics_service_client::DiagnosticsServiceClient;
use rollweir_protocol::v1::{GetMetricsRequest, GetProfileRequest};
use tokio::time::timeout;

use crate::loss::describe;
use crate::plugin::Plugin;
use crate::{CallError, Host};

/// A frozen plugin must not fail the scrape of everything else.
const METRICS_PATIENCE: Duration = Duration::from_secs(2);

/// The time, after sampling, in which a plugin resolves its symbols.
const PROFILE_PATIENCE: Duration = Duration::from_secs(60);

const LARGEST_PROFILE: usize = 64 << 20;

impl Host {
    /// The name and the metrics text of each plugin that gives them.
    pub async fn metrics(&self) -> Vec<(String, String)> {
        let plugins = self.plugins();
        join_all(plugins.iter().map(|plugin| metrics_of(plugin))).await.into_iter().flatten().collect()
    }

    /// Samples a plugin's CPU use, and returns the profile in pprof's format.
    pub async fn profile(&self, router: &str, duration: Duration) -> Result<Vec<u8>, CallError> {
        let named = self.plugins().into_iter().find(|plugin| plugin.name == router);
        let plugin = named.map_or_else(|| self.plugin(router), Ok)?;
        let session = plugin.live_session().ok_or_else(|| plugin.unavailable())?;
        let mut client =
            DiagnosticsServiceClient::new(session.channel.clone()).max_decoding_message_size(LARGEST_PROFILE);
        let request = GetProfileRequest { seconds: u32::try_from(duration.as_secs()).unwrap_or(u32::MAX) };
        match timeout(duration.saturating_add(PROFILE_PATIENCE), client.get_profile(request)).await {
            Ok(Ok(response)) => Ok(response.into_inner().profile),
            Ok(Err(status)) => Err(CallError::Failed { router: router.to_owned(), message: describe(&status) }),
            Err(_) => Err(CallError::TimedOut { router: router.to_owned() }),
        }
    }
}

async fn metrics_of(plugin: &Plugin) -> Option<(String, String)> {
    let mut client = DiagnosticsServiceClient::new(plugin.live_session()?.channel.clone());
    let response = timeout(METRICS_PATIENCE, client.get_metrics(GetMetricsRequest {})).await.ok()?.ok()?;
    Some((plugin.name.clone(), response.into_inner().text))
}
