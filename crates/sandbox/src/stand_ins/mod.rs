//! Stand-ins for the parts of a cluster that need containers or root.

mod backends;
mod kubelet;
mod pod;
mod proxy;
mod traffic;
mod webhook;

pub use pod::{START_DELAY_ANNOTATION, STOP_DELAY_ANNOTATION};
pub use traffic::{Answered, Traffic};
pub use webhook::serve as serve_webhook;

use self::backends::Backends;
use self::kubelet::Kubelet;
use crate::{Cluster, Result};

/// Starts the kubelet and, given somewhere to count its traffic, kube-proxy.
pub async fn start(cluster: &Cluster, traffic: Option<Traffic>) -> Result<()> {
    let backends = traffic.map(|traffic| {
        let backends = Backends::default();
        tokio::spawn(proxy::run(cluster.watch("Service"), backends.clone(), traffic));
        backends
    });
    let mut kubelet = Kubelet::register(cluster).await?;
    let mut pods = cluster.watch("Pod");
    tokio::spawn(async move {
        while let Some(change) = pods.recv().await {
            // The proxy hears first, so that it is never behind the controllers on account of the kubelet.
            if let Some(backends) = &backends {
                backends.note_pods(&change);
            }
            kubelet.note(change);
        }
    });
    Ok(())
}
