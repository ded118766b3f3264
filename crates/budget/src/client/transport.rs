//! The connections under the meter, and how one that has gone silent is noticed.
//!
//! kube's own client speaks HTTP/1.1 and never checks on a connection, so a dead watch would go unseen for minutes.

#![expect(clippy::disallowed_types, clippy::disallowed_methods, reason = "only the metered client sends on these")]

use std::time::Duration;

use bytes::Bytes;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryFutureExt};
use http::{Request, Response, Version};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::Config;
use kube::client::{Body, ConfigExt, RustlsTlsError};
use tower::{BoxError, ServiceBuilder};

use super::proxy::{self, Proxy};

/// An HTTP/2 connection that is quiet for this long is pinged, and closed if it stays quiet for as long again. A ping
/// is no request: it costs no budget, and passes through any tunnel to the server itself.
const QUIET: Duration = Duration::from_secs(10);

/// HTTP/1.1 has no pings, so a watch that is quiet for this long is ended, and its watcher resumes it.
const QUIET_WITHOUT_PINGS: Duration = Duration::from_secs(30);

#[derive(Debug, thiserror::Error)]
#[error(
    "the client certificate is of X.509 version 1, and only version 3 can be used; have it signed again with an \
     extension, such as extendedKeyUsage=clientAuth"
)]
struct OldCertificate;

/// Which of three sets of connections a request takes, so that none waits behind another's data. It goes in the
/// request's extensions.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Line {
    Requests,
    Watches,
    /// On HTTP/1.1, where giving up on a request closes its connection. A renewal cannot wait for a ping to fail.
    Lease,
}

pub(super) fn unmetered_client(config: &Config, proxy: Option<&Proxy>) -> Result<kube::Client, kube::Error> {
    let tls = config.rustls_client_config().map_err(explain)?;
    let dialer = proxy::dialer(proxy, &tls);
    let name = config.tls_server_name.clone().map(TryInto::try_into).transpose();
    let name = name.map_err(|error| kube::Error::RustlsTls(RustlsTlsError::InvalidServerName(error)))?;
    let connector = |with_http2: bool| {
        let mut builder = HttpsConnectorBuilder::new().with_tls_config(tls.clone()).https_or_http();
        if let Some(name) = name.clone() {
            builder = builder.with_server_name_resolver(FixedServerNameResolver::new(name));
        }
        match with_http2 {
            true => builder.enable_all_versions().wrap_connector(dialer.clone()),
            false => builder.enable_http1().wrap_connector(dialer.clone()),
        }
    };
    let mut connections = Client::builder(TokioExecutor::new());
    connections.timer(TokioTimer::new()).pool_timer(TokioTimer::new());
    connections.http2_keep_alive_interval(QUIET).http2_keep_alive_timeout(QUIET).http2_keep_alive_while_idle(true);
    // An idle connection of HTTP/1.1 cannot be checked either, so it is not kept long enough to go stale.
    connections.pool_idle_timeout(QUIET);

    let [requests, watches, lease] = [true, true, false].map(|http2| connections.build::<_, Body>(connector(http2)));

    let send = move |request: Request<Body>| {
        let line = request.extensions().get().copied().unwrap_or(Line::Requests);
        let client = match line {
            Line::Requests => &requests,
            Line::Watches => &watches,
            Line::Lease => &lease,
        };
        client.request(request).map_ok(move |response| until_quiet(response, line == Line::Watches))
    };
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service_fn(send);
    Ok(kube::Client::new(service, &config.default_namespace))
}

type Frames = StreamBody<BoxStream<'static, Result<Frame<Bytes>, hyper::Error>>>;

fn until_quiet(response: Response<Incoming>, is_watch: bool) -> Response<Frames> {
    let patience = if is_watch && response.version() < Version::HTTP_2 { QUIET_WITHOUT_PINGS } else { Duration::MAX };
    let next = move |mut body: Incoming| async move {
        let frame = tokio::time::timeout(patience, body.frame()).await.ok()??;
        Some((frame, body))
    };
    response.map(|body| StreamBody::new(stream::unfold(body, next).fuse().boxed()))
}

fn explain(error: kube::Error) -> kube::Error {
    match &error {
        kube::Error::RustlsTls(RustlsTlsError::InvalidPrivateKey(cause))
            if cause.to_string().contains("UnsupportedCertVersion") =>
        {
            kube::Error::Service(Box::new(OldCertificate))
        }
        _ => error,
    }
}
