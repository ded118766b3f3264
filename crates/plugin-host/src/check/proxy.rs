//! The plugin's way to the API server. It records each request, and can hold requests back or cut watches.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use futures::StreamExt;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{Method, StatusCode};
use parking_lot::Mutex;
use serde_json::json;
use tempfile::NamedTempFile;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

/// The API server's own limit.
const MAX_REQUEST_BYTES: usize = 3 << 20;

#[derive(Clone)]
pub struct Seen {
    pub at: Instant,
    pub method: Method,
    pub path: String,
    pub is_write: bool,
}

pub struct Proxy {
    shared: Arc<Shared>,
    kubeconfig: NamedTempFile,
    _server: AbortOnDropHandle<std::io::Result<()>>,
}

struct Shared {
    client: kube::Client,
    seen: Mutex<Vec<Seen>>,
    holding: watch::Sender<bool>,
    cut: Mutex<CancellationToken>,
}

impl Proxy {
    pub async fn start(client: kube::Client) -> Result<Self> {
        let shared = Arc::new(Shared {
            client,
            seen: Mutex::default(),
            holding: watch::Sender::new(false),
            cut: Mutex::default(),
        });
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        // The proxy lends out the user's credentials, so it answers only under a path that other users cannot guess.
        // A token would not do: Go's client sends none without TLS.
        let prefix = format!("/{:032x}", secret()?);
        let kubeconfig = write_kubeconfig(&format!("http://{}{prefix}", listener.local_addr()?))?;
        let relay = axum::routing::any(relay).with_state(shared.clone());
        let server = axum::serve(listener, axum::Router::new().nest_service(&prefix, relay));
        Ok(Self { shared, kubeconfig, _server: AbortOnDropHandle::new(tokio::spawn(server.into_future())) })
    }

    pub fn kubeconfig(&self) -> &Path {
        self.kubeconfig.path()
    }

    pub fn requests_since(&self, start: Instant) -> Vec<Seen> {
        self.shared.seen.lock().iter().filter(|seen| seen.at >= start).cloned().collect()
    }

    pub fn writes_since(&self, start: Instant) -> Vec<Seen> {
        self.requests_since(start).into_iter().filter(|seen| seen.is_write).collect()
    }

    /// New requests wait until [`Self::resume`].
    pub fn hold(&self) {
        self.shared.holding.send_replace(true);
    }

    /// Lets the waiting reads through, and answers the waiting writes with a conflict, which invites another try.
    pub fn resume(&self) {
        self.shared.holding.send_replace(false);
    }

    /// Ends the open watches, which invites new ones.
    pub fn cut_watches(&self) {
        std::mem::take(&mut *self.shared.cut.lock()).cancel();
    }
}

async fn relay(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let (method, uri) = (request.method().clone(), request.uri());
    let is_write = !method.is_safe() && !uri.query().is_some_and(|query| query.contains("dryRun=All"));
    shared.seen.lock().push(Seen { at: Instant::now(), method, path: uri.path().to_owned(), is_write });
    if *shared.holding.borrow() {
        let _ = shared.holding.subscribe().wait_for(|holding| !holding).await;
        if is_write {
            return failure(StatusCode::CONFLICT, "Conflict", "the check held this write back");
        }
    }
    let answer = forward(&shared, request).await;
    answer.unwrap_or_else(|error| failure(StatusCode::BAD_GATEWAY, "ServiceUnavailable", &format!("{error:#}")))
}

async fn forward(shared: &Shared, request: Request) -> Result<Response> {
    let (head, body) = request.into_parts();
    let mut upstream = http::Request::builder().method(head.method).uri(head.uri);
    for (name, value) in head.headers.iter().filter(|(name, _)| [ACCEPT, CONTENT_TYPE].contains(name)) {
        upstream = upstream.header(name, value);
    }
    let body = axum::body::to_bytes(body, MAX_REQUEST_BYTES).await?;
    let response = shared.client.send(upstream.body(body.into())?).await?;
    let cut = shared.cut.lock().clone().cancelled_owned();
    Ok(response.map(|body| Body::from_stream(Body::new(body).into_data_stream().take_until(cut))))
}

fn failure(code: StatusCode, reason: &str, message: &str) -> Response {
    let status = json!({
        "apiVersion": "v1", "kind": "Status", "status": "Failure",
        "code": code.as_u16(), "reason": reason, "message": message,
    });
    (code, axum::Json(status)).into_response()
}

fn secret() -> std::io::Result<u128> {
    let mut bytes = [0; 16];
    std::fs::File::open("/dev/urandom")?.read_exact(&mut bytes)?;
    Ok(u128::from_ne_bytes(bytes))
}

/// Only its owner can read the file.
fn write_kubeconfig(server: &str) -> std::io::Result<NamedTempFile> {
    let kubeconfig = json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "check",
        "clusters": [{"name": "check", "cluster": {"server": server}}],
        "users": [{"name": "check", "user": {}}],
        "contexts": [{"name": "check", "context": {"cluster": "check", "user": "check"}}],
    });
    let mut file = NamedTempFile::with_prefix("rollweir-check-")?;
    write!(file, "{kubeconfig}")?;
    Ok(file)
}
