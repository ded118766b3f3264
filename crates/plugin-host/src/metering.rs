//! A metered plugin's way to the API server: each request takes a permit, as urgent as the plugin's most urgent call.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use futures::FutureExt;
use futures::future::BoxFuture;
use http::{Request, StatusCode};
use rollweir_budget::{ClientOptions, Cluster, Lane, Permit, Priority, Target, Unanswered, WriteGate};
use rollweir_metering::{Answer, Identity, Proxy, Refusal, Upstream, streamed};
use tokio::sync::{OnceCell, watch};

/// What a plugin does outside any call holds up no release.
const IDLE: Lane = Lane::Bulk;

pub struct Metering {
    target: Target,
    write_gate: WriteGate,
    /// The controller's own.
    pub(crate) namespace: String,
    service_account_folder: Option<PathBuf>,
    /// Made for the first metered plugin.
    identity: OnceCell<Identity>,
}

impl Metering {
    pub fn new(
        target: Target,
        write_gate: WriteGate,
        namespace: String,
        service_account_folder: Option<PathBuf>,
    ) -> Self {
        Self { target, write_gate, namespace, service_account_folder, identity: OnceCell::new() }
    }

    pub(crate) async fn proxy(
        &self,
        name: &str,
        meter: rollweir_budget::Meter,
        calls: OpenCalls,
        folder: &Path,
    ) -> io::Result<Proxy> {
        let identity = self.identity.get_or_try_init(|| async {
            let mut identity = Identity::new()?;
            if let Some(folder) = &self.service_account_folder {
                let written = identity.stand_in_for_service_account(folder, &self.namespace);
                written.map_err(|error| io::Error::other(format!("cannot write to {}: {error}", folder.display())))?;
            }
            io::Result::Ok(identity)
        });
        let options = ClientOptions {
            user_agent: format!("rollweir-metered/{} ({name})", env!("CARGO_PKG_VERSION")),
            write_gate: Some(self.write_gate.clone()),
            observer: None,
        };
        let cluster = Cluster::connect(&self.target, meter, options).map_err(io::Error::other)?;
        Proxy::start(identity.await?, Arc::new(Metered { cluster, calls }), folder, &self.namespace).await
    }
}

/// How many of a plugin's calls are open at each priority.
#[derive(Clone, Default)]
pub(crate) struct OpenCalls(watch::Sender<BTreeMap<Priority, usize>>);

pub(crate) struct OpenCall(OpenCalls, Priority);

impl OpenCalls {
    pub fn open(&self, priority: Priority) -> OpenCall {
        self.0.send_modify(|calls| *calls.entry(priority).or_default() += 1);
        OpenCall(self.clone(), priority)
    }
}

impl Drop for OpenCall {
    fn drop(&mut self) {
        self.0.0.send_if_modified(|calls| {
            if let Some(count) = calls.remove(&self.1).filter(|count| *count > 1) {
                calls.insert(self.1, count - 1);
            }
            // A request that waits is never moved back, so nobody needs to hear of this.
            false
        });
    }
}

fn most_urgent(calls: &BTreeMap<Priority, usize>) -> Priority {
    calls.keys().next().copied().unwrap_or(IDLE.into())
}

struct Metered {
    cluster: Cluster,
    calls: OpenCalls,
}

impl Metered {
    /// A request that waits moves up when a call opens in an earlier lane, which may be queueing behind it in the plugin.
    async fn permit(&self) -> Permit {
        let mut calls = self.calls.0.subscribe();
        loop {
            let priority = most_urgent(&calls.borrow());
            tokio::select! {
                permit = self.cluster.reserve(priority) => return permit,
                _ = calls.wait_for(|calls| most_urgent(calls).lane < priority.lane).map(drop) => {}
            }
        }
    }
}

impl Upstream for Metered {
    fn send(&self, request: Request<Bytes>) -> BoxFuture<'_, Result<Answer, Refusal>> {
        async move { self.cluster.relay(self.permit().await, request).await.map(streamed).map_err(refusal) }.boxed()
    }
}

pub(crate) fn refusal(error: kube::Error) -> Refusal {
    let cause = if let kube::Error::Service(cause) = &error { cause.downcast_ref() } else { None };
    match cause {
        Some(Unanswered::WriteRefused) => Refusal::new(StatusCode::FORBIDDEN, "a write needs the leader's Lease"),
        Some(cause) => Refusal::new(StatusCode::GATEWAY_TIMEOUT, cause.to_string()),
        None => Refusal::new(StatusCode::BAD_GATEWAY, error.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_urgent_open_call_sets_the_lane() {
        let calls = OpenCalls::default();
        let lane = || most_urgent(&calls.0.borrow()).lane;
        let (step, abort, second_abort) =
            (calls.open(Lane::Progress.into()), calls.open(Lane::Recovery.into()), calls.open(Lane::Recovery.into()));
        drop(abort);
        assert_eq!(lane(), Lane::Recovery);
        drop(second_abort);
        assert_eq!(lane(), Lane::Progress);
        drop(step);
        assert_eq!(lane(), IDLE);
    }
}
