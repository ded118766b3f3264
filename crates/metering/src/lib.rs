//! The way to the API server for a plugin that is not trusted to count its own requests.
//!
//! A [`Proxy`] listens on a loopback port, with a throwaway certificate and token, and hands each request to an
//! [`Upstream`]. It must speak TLS, since Go's client sends no token without it, and an open port would lend the
//! controller's rights to anyone who can reach it.

mod admission;
mod identity;
mod serve;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use futures::future::BoxFuture;
use http::{Request, Response};
use kube::client::Body;
use serde_json::json;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

pub use self::admission::Refusal;
pub use self::identity::Identity;

pub type Answer = Response<futures::stream::BoxStream<'static, Result<Bytes, kube::Error>>>;

/// Sends a request on, with the real credentials. Dropping the future gives the request up.
pub trait Upstream: Send + Sync + 'static {
    fn send(&self, request: Request<Bytes>) -> BoxFuture<'_, Result<Answer, Refusal>>;
}

pub fn streamed(response: Response<Body>) -> Answer {
    response.map(|body| Box::pin(http_body_util::BodyExt::into_data_stream(body)) as _)
}

/// Dropping it closes its connections, and its token is then worth nothing.
pub struct Proxy {
    address: SocketAddr,
    kubeconfig: tempfile::TempPath,
    _server: AbortOnDropHandle<()>,
}

impl Proxy {
    /// Its kubeconfig, which only this user can read, goes into `folder` and names `namespace`.
    pub async fn start(
        identity: &Identity,
        upstream: Arc<dyn Upstream>,
        folder: &Path,
        namespace: &str,
    ) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (address, token) = (listener.local_addr()?, identity::token()?);
        let authority = BASE64_STANDARD.encode(&identity.authority);
        let cluster = json!({"server": format!("https://{address}"), "certificate-authority-data": authority});
        let context = json!({"cluster": "proxy", "user": "plugin", "namespace": namespace});
        let kubeconfig = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "metered",
            "clusters": [{"name": "proxy", "cluster": cluster}],
            "users": [{"name": "plugin", "user": {"token": token}}],
            "contexts": [{"name": "metered", "context": context}],
        });
        let mut file = tempfile::NamedTempFile::with_prefix_in("kubeconfig-", folder)?;
        write!(file, "{kubeconfig}")?;
        let door = admission::Door::new([token].into_iter().chain(identity.shared_token.clone()));
        let server = tokio::spawn(serve::accept(listener, identity.tls.clone().into(), door, upstream));
        Ok(Self { address, kubeconfig: file.into_temp_path(), _server: AbortOnDropHandle::new(server) })
    }

    pub fn kubeconfig(&self) -> &Path {
        &self.kubeconfig
    }

    /// What leads a stock client here, whether it reads a kubeconfig or looks for the in-cluster address.
    pub fn environment(&self) -> Vec<(String, String)> {
        let (host, port) = (self.address.ip().to_string(), self.address.port().to_string());
        let exempt = std::env::var("NO_PROXY").or(std::env::var("no_proxy")).into_iter().chain([host.clone()]);
        let exempt = Vec::from_iter(exempt).join(",");
        let variables = [
            ("KUBECONFIG", self.kubeconfig.display().to_string()),
            ("KUBERNETES_SERVICE_HOST", host),
            ("KUBERNETES_SERVICE_PORT", port),
            ("NO_PROXY", exempt.clone()),
            ("no_proxy", exempt),
        ];
        variables.map(|(name, value)| (name.to_owned(), value)).into()
    }
}

/// Whether this variable of ours tells of the real API server, and so must not reach a metered plugin.
pub fn reveals_cluster(variable: &str) -> bool {
    [
        "KUBERNETES_SERVICE_",
        "KUBERNETES_PORT",
        "KUBERNETES_MASTER",
        "ROLLWEIR_KUBE_",
        "ARGO_ROLLOUTS_ANALYSIS_JOB_KUBECONFIG",
    ]
    .iter()
    .any(|prefix| variable.starts_with(prefix))
}
