//! Opens a connection to the API server, directly or through a proxy.

use std::error::Error;
use std::time::Duration;

use http::Uri;
use hyper_rustls::{HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceExt};

use super::TargetError;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const SOCKS_PORT: u16 = 1080;

/// The stream is encrypted only if the proxy's own URL says `https`. TLS to the server goes on top of it.
pub(super) type Dialer = BoxCloneSyncService<Uri, MaybeHttpsStream<TokioIo<TcpStream>>, BoxError>;

#[derive(Clone)]
pub(super) struct Proxy(Intercept);

impl Proxy {
    /// `origin` names the setting. The URL stays out of the message, because it may hold a password.
    pub fn parse(url: &str, origin: &'static str) -> Result<Self, TargetError> {
        let proxy = Matcher::builder().all(url.to_owned()).build().intercept(&Uri::from_static("https://server"));
        let is_known = |proxy: &Intercept| !proxy.uri().scheme_str().unwrap_or_default().starts_with("socks4");
        proxy.filter(is_known).map(Self).ok_or(TargetError::Proxy { origin })
    }

    /// Without the credentials.
    pub fn address(&self) -> &Uri {
        self.0.uri()
    }
}

/// As in client-go, an `https` proxy must be trusted by the cluster's certificate authority.
pub(super) fn dialer(proxy: Option<&Proxy>, tls: &rustls::ClientConfig) -> Dialer {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
    let Some(proxy) = proxy else {
        return Dialer::new(tcp.map_response(MaybeHttpsStream::Http).map_err(BoxError::from));
    };
    let address = proxy.address().clone();
    let dialer = if matches!(address.scheme_str(), Some("http" | "https")) {
        let to_proxy = HttpsConnectorBuilder::new().with_tls_config(tls.clone()).https_or_http().enable_http1();
        let mut tunnel = Tunnel::new(address.clone(), to_proxy.wrap_connector(tcp));
        if let Some(credentials) = proxy.0.basic_auth() {
            tunnel = tunnel.with_auth(credentials.clone());
        }
        Dialer::new(tunnel.map_err(BoxError::from))
    } else {
        let with_port =
            format!("socks5://{}:{}", address.host().unwrap_or_default(), address.port_u16().unwrap_or(SOCKS_PORT));
        let mut socks = SocksV5::new(with_port.parse().expect("its parts are a URL's"), tcp);
        if let Some((user, password)) = proxy.0.raw_auth() {
            socks = socks.with_auth(user.to_owned(), password.to_owned());
        }
        Dialer::new(socks.map_response(MaybeHttpsStream::Http).map_err(BoxError::from))
    };
    Dialer::new(dialer.map_err(move |error: BoxError| blame(&address, &*error)))
}

/// Messages show only an error's innermost cause, and "connection refused" alone would point at the wrong machine.
fn blame(proxy: &Uri, error: &(dyn Error + 'static)) -> BoxError {
    let cause = std::iter::successors(Some(error), |error| (*error).source()).last().unwrap_or(error);
    format!("by way of the proxy {proxy}: {cause}").into()
}
