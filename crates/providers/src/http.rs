//! The HTTP clients, and the limits of time and size on an exchange.

use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, ClientBuilder, Request, StatusCode, Url};
use rollweir_api::analysis::Header;
use tokio::sync::OnceCell;

use crate::Error;

pub const MAX_REPLY_BYTES: usize = 4 << 20;
const MAX_IDLE_CONNECTIONS_PER_HOST: usize = 16;

/// Each is built on first use, since loading the system's certificates takes time and memory.
#[derive(Default)]
pub struct Clients {
    verifying: OnceCell<Client>,
    insecure: OnceCell<Client>,
}

impl Clients {
    pub async fn get(&self, insecure: bool) -> Result<&Client, Error> {
        let cell = if insecure { &self.insecure } else { &self.verifying };
        cell.get_or_try_init(|| async {
            let built = tokio::task::spawn_blocking(move || build(insecure)).await;
            Ok(built.map_err(|error| Error::Transport(error.to_string()))??)
        })
        .await
    }
}

#[expect(deprecated, reason = "ring lacks only post-quantum key exchange, and the Kubernetes client uses it too")]
fn build(insecure: bool) -> reqwest::Result<Client> {
    // This fails only if a provider is already installed.
    _ = rustls::crypto::ring::default_provider().install_default();
    let builder = || {
        ClientBuilder::new()
            .user_agent(concat!("rollweir/", env!("CARGO_PKG_VERSION")))
            .referer(false)
            .pool_max_idle_per_host(MAX_IDLE_CONNECTIONS_PER_HOST)
            .tls_danger_accept_invalid_certs(insecure)
    };
    // In an image with no certificates, plain HTTP must still work.
    builder().build().or_else(|_| builder().tls_certs_only([]).build())
}

pub struct Reply {
    pub status: StatusCode,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn require_success(&self) -> Result<(), Error> {
        if self.status.is_success() { Ok(()) } else { Err(Error::Status(self.status.as_u16())) }
    }
}

pub async fn exchange(client: &Client, request: Request) -> Result<Reply, Error> {
    let mut response = client.execute(request).await?;
    if response.content_length().is_some_and(|length| length > MAX_REPLY_BYTES as u64) {
        return Err(Error::TooLarge);
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > MAX_REPLY_BYTES {
            return Err(Error::TooLarge);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Reply { status: response.status(), body })
}

/// A timeout that is absent or not positive is `default`.
pub async fn within<T>(
    seconds: Option<i64>,
    default: u64,
    work: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    let seconds = seconds.filter(|seconds| *seconds > 0).map_or(default, i64::unsigned_abs);
    tokio::time::timeout(Duration::from_secs(seconds), work).await.map_err(|_| Error::TimedOut(seconds))?
}

pub fn url(field: &'static str, text: &str) -> Result<Url, Error> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| Error::invalid(field, "it is not a URL that starts with http:// or https://"))
}

/// Of two headers with one name, the later wins.
pub fn headers(headers: &[Header]) -> Result<HeaderMap, Error> {
    let mut map = HeaderMap::new();
    for Header { key, value } in headers {
        let invalid = |problem| Error::invalid("headers", format!("{key} {problem}"));
        let name = HeaderName::try_from(key).map_err(|_| invalid("is not a header name"))?;
        let value = HeaderValue::from_bytes(value.as_bytes())
            .map_err(|_| invalid("has a line break or another control character in its value"))?;
        map.try_insert(name, value).map_err(|_| invalid("is one header too many"))?;
    }
    Ok(map)
}
