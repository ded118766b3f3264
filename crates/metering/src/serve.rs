//! The proxy's connections, and the bounds on what they can make it hold.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::stream::BoxStream;
use futures::{StreamExt, stream};
use http::header::{CONNECTION, CONTENT_TYPE, RETRY_AFTER, TRANSFER_ENCODING};
use http::{HeaderValue, Request, Response, StatusCode};
use http_body_util::{BodyExt, LengthLimitError, Limited, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto::Builder;
use serde_json::json;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

use crate::admission::{Door, Refusal};
use crate::{Answer, Upstream};

/// Requests that wait for budget or for the server, and answers that are still streaming.
pub(crate) const MAX_OPEN: usize = 256;
/// HTTP/1.1 needs one for each open request, and another to hear that there are too many.
const MAX_CONNECTIONS: usize = 2 * MAX_OPEN;
const MAX_HELD_BYTES: usize = 16 << 20;
/// For a handshake, a request's head and its body.
const PATIENCE: Duration = Duration::from_secs(30);
/// As when the process is out of file descriptors.
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(100);

struct Shared {
    door: Door,
    upstream: Arc<dyn Upstream>,
    open: Arc<Semaphore>,
    held_bytes: Semaphore,
    /// HTTP/2 serves each request in a task of its own, which must not outlive the proxy.
    closed: CancellationToken,
}

pub(crate) async fn accept(listener: TcpListener, tls: TlsAcceptor, door: Door, upstream: Arc<dyn Upstream>) {
    let (open, held_bytes) = (Arc::new(Semaphore::new(MAX_OPEN)), Semaphore::new(MAX_HELD_BYTES));
    let shared = Arc::new(Shared { door, upstream, open, held_bytes, closed: CancellationToken::new() });
    let (_close_on_drop, mut connections) = (shared.closed.clone().drop_guard(), JoinSet::new());
    loop {
        tokio::select! {
            Some(_) = connections.join_next() => {}
            accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                Ok((socket, _)) => drop(connections.spawn(converse(socket, tls.clone(), shared.clone()))),
                Err(_) => sleep(PAUSE_AFTER_ERROR).await,
            },
        }
    }
}

async fn converse(socket: TcpStream, tls: TlsAcceptor, shared: Arc<Shared>) -> Option<()> {
    socket.set_nodelay(true).ok()?;
    let socket = timeout(PATIENCE, tls.accept(socket)).await.ok()?.ok()?;
    let mut server = Builder::new(TokioExecutor::new());
    server.http1().timer(TokioTimer::new()).header_read_timeout(PATIENCE);
    let service = service_fn(move |request| {
        let shared = shared.clone();
        async move {
            let gone = || Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "the proxy has closed"));
            let answer = shared.closed.run_until_cancelled(relay(&shared, request)).await.unwrap_or_else(gone);
            let answer = answer.unwrap_or_else(status);
            Ok::<_, Infallible>(answer.map(|body| StreamBody::new(body.map(|data| data.map(Frame::data)))))
        }
    });
    server.serve_connection(TokioIo::new(socket), service).await.ok()
}

async fn relay(shared: &Shared, request: Request<Incoming>) -> Result<Answer, Refusal> {
    let (head, body) = request.into_parts();
    let (request, length) = shared.door.admit(&head)?;
    let busy = || Refusal::new(StatusCode::TOO_MANY_REQUESTS, format!("the plugin has {MAX_OPEN} requests open"));
    let place = shared.open.clone().try_acquire_owned().map_err(|_| busy())?;
    let _room = shared.held_bytes.acquire_many(length as u32).await.map_err(|_| busy())?;
    let body = match timeout(PATIENCE, Limited::new(body, length).collect()).await {
        Ok(Ok(body)) => body.to_bytes(),
        Ok(Err(error)) if error.is::<LengthLimitError>() => return Err(Refusal::too_large()),
        _ => return Err(Refusal::new(StatusCode::BAD_REQUEST, "the request's body did not arrive")),
    };
    let mut answer = shared.upstream.send(request.map(|()| body)).await?;
    for of_one_hop in [CONNECTION, TRANSFER_ENCODING] {
        answer.headers_mut().remove(of_one_hop);
    }
    // The place is taken until the answer has ended.
    Ok(answer.map(|body| body.inspect(move |_| _ = &place).boxed()))
}

fn status(Refusal { code, message }: Refusal) -> Answer {
    let reason = code.canonical_reason().unwrap_or_default().replace(' ', "");
    let status = json!({
        "apiVersion": "v1", "kind": "Status", "status": "Failure",
        "code": code.as_u16(), "reason": reason, "message": format!("Rollweir's proxy: {message}"),
    });
    let body: BoxStream<_> = stream::iter([Ok(Bytes::from(status.to_string()))]).boxed();
    let mut answer = Response::new(body);
    *answer.status_mut() = code;
    answer.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    if code == StatusCode::TOO_MANY_REQUESTS {
        answer.headers_mut().insert(RETRY_AFTER, HeaderValue::from(1));
    }
    answer
}
