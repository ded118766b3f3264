//! One try at delivering a letter: what a service may call, and what its failures mean.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use reqwest::header::RETRY_AFTER;
use reqwest::redirect::Policy;
use reqwest::{Client, Method, RequestBuilder, Url};
use rollweir_providers::{Route, client_builder};
use rollweir_proxy::Proxies;
use serde_json::Value;
use tokio::sync::OnceCell;

use crate::config::{Config, Owner};
use crate::letter::Letter;
use crate::trigger::short_hash;

pub const REQUEST_TIME: Duration = Duration::from_secs(10);
const ATTEMPT_TIME: Duration = Duration::from_secs(30);
const MAX_REPLY_BYTES: usize = 1 << 20;

/// Its text has no URL, and no reply but for a service's own short name for the error.
#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    /// Worth another try, no sooner than the receiver has asked.
    Passing(String, Option<Duration>),
    Lasting(String),
}

/// The Slack threads that have been begun.
pub trait Threads: Send + Sync {
    fn thread(&self, key: &str) -> Option<String>;
    fn began_thread(&self, key: &str, thread: &str);
}

/// For a message that stands alone.
pub struct NoThreads;

/// Each is built on first use.
pub struct Clients {
    proxies: Arc<Proxies>,
    /// By whether it trusts any certificate, and whether it is a tenant's.
    built: [[OnceCell<Client>; 2]; 2],
}

pub struct Attempt<'a> {
    pub client: &'a Client,
    pub threads: &'a dyn Threads,
    config: &'a Config,
    /// The steps that earlier attempts have got through.
    done: &'a Mutex<Vec<String>>,
}

impl Clients {
    pub fn from_env() -> Self {
        Self { proxies: Arc::new(Proxies::from_env()), built: Default::default() }
    }

    /// Tries once.
    pub async fn deliver(
        &self,
        config: &Config,
        letter: &Letter,
        threads: &dyn Threads,
        done: &Mutex<Vec<String>>,
    ) -> Result<(), Failure> {
        let attempt = async {
            let receiver = config.receiver(&letter.destination.service)?;
            let client = self.get(receiver.is_insecure, config.is_tenants()).await?;
            let _slot = receiver.slots.acquire().await;
            let attempt = Attempt { client, threads, config, done };
            let sent = tokio::time::timeout(ATTEMPT_TIME, receiver.service.send(letter, &attempt)).await;
            sent.map_err(|_| Failure::passing(format!("there was no answer within {ATTEMPT_TIME:?}")))?
        };
        attempt.await.map_err(|failure| match failure {
            Failure::Passing(text, after) => Failure::Passing(config.fit_to_show(&text), after),
            Failure::Lasting(text) => Failure::Lasting(config.fit_to_show(&text)),
        })
    }

    async fn get(&self, is_insecure: bool, is_tenants: bool) -> Result<&Client, Failure> {
        let (route, proxies) = (if is_insecure { Route::Insecure } else { Route::Verified }, self.proxies.clone());
        // A redirect could lead a tenant to a host that it may not call.
        let redirects = if is_tenants { Policy::none() } else { Policy::default() };
        let build = move || {
            let builder = client_builder(route, proxies).map_err(Failure::passing)?;
            Ok(builder.redirect(redirects).timeout(REQUEST_TIME).build()?)
        };
        let cell = &self.built[usize::from(is_insecure)][usize::from(is_tenants)];
        cell.get_or_try_init(|| async { tokio::task::spawn_blocking(build).await.map_err(Failure::passing)? }).await
    }
}

impl Owner {
    pub(crate) fn may_call(&self, host: &str) -> Result<(), String> {
        let Self::Tenant { hosts: Some(hosts) } = self else { return Ok(()) };
        let host = host.trim_matches(['[', ']']).to_lowercase();
        let covers = |entry: &String| match entry.trim().to_lowercase().as_str() {
            "*" => true,
            entry => entry
                .strip_prefix('*')
                .filter(|it| it.starts_with('.'))
                .map_or(entry == host, |domain| host.ends_with(domain)),
        };
        if hosts.iter().any(covers) {
            Ok(())
        } else {
            Err(format!("the host {host} is not in notifications.tenantHosts"))
        }
    }
}

impl Attempt<'_> {
    pub fn request(&self, method: Method, url: Url) -> Result<RequestBuilder, Failure> {
        self.config.owner.may_call(url.host_str().unwrap_or_default())?;
        Ok(self.client.request(method, url))
    }

    pub fn post(&self, url: &Url) -> Result<RequestBuilder, Failure> {
        self.request(Method::POST, url.clone())
    }

    /// Runs a step, unless an earlier attempt has got through it.
    pub async fn once<T>(&self, name: &str, step: impl Future<Output = Result<T, Failure>>) -> Result<(), Failure> {
        if !self.done.lock().iter().any(|done| done == name) {
            step.await?;
            self.done.lock().push(name.to_owned());
        }
        Ok(())
    }

    pub fn thread_key(&self, letter: &Letter, group: &str) -> String {
        short_hash(&format!("{}\n{}\n{group}", self.config.namespace, letter.destination))
    }
}

/// The JSON of a successful reply, or its text if it is none.
pub async fn exchange(request: RequestBuilder) -> Result<Value, Failure> {
    let mut response = request.send().await?;
    let status = response.status();
    if !status.is_success() {
        let after = response.headers().get(RETRY_AFTER).and_then(|it| retry_after(it.to_str().ok()?, Timestamp::now()));
        let text = format!("the receiver answered {status}");
        let is_passing = matches!(status.as_u16(), 408 | 425 | 429 | 500 | 502..) || after.is_some();
        return Err(if is_passing { Failure::Passing(text, after) } else { Failure::Lasting(text) });
    }
    let mut body = Vec::new();
    // It has been taken, so a reply that breaks off must not send it again.
    while let Some(chunk) = response.chunk().await.ok().flatten().filter(|_| body.len() < MAX_REPLY_BYTES) {
        body.extend_from_slice(&chunk);
    }
    Ok(serde_json::from_slice(&body).unwrap_or_else(|_| String::from_utf8_lossy(&body).into()))
}

/// For a service whose status says all.
pub async fn send(request: RequestBuilder) -> Result<(), Failure> {
    exchange(request).await.map(drop)
}

/// Seconds, or a date.
pub fn retry_after(text: &str, now: Timestamp) -> Option<Duration> {
    let until = || jiff::fmt::rfc2822::parse(text).ok().map(|time| time.timestamp().duration_since(now));
    text.trim().parse().ok().map(Duration::from_secs).or_else(|| Some(until()?.try_into().unwrap_or_default()))
}

impl Failure {
    pub fn passing(cause: impl ToString) -> Self {
        Self::Passing(cause.to_string(), None)
    }

    pub fn text(&self) -> &str {
        let (Self::Passing(text, _) | Self::Lasting(text)) = self;
        text
    }
}

impl From<String> for Failure {
    fn from(text: String) -> Self {
        Self::Lasting(text)
    }
}

impl From<&str> for Failure {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let cause = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source()).last();
        let text = format!("the request failed: {}", cause.unwrap_or(&error));
        if error.is_builder() || error.is_redirect() { Self::Lasting(text) } else { Self::Passing(text, None) }
    }
}

impl Threads for NoThreads {
    fn thread(&self, _key: &str) -> Option<String> {
        None
    }

    fn began_thread(&self, _key: &str, _thread: &str) {}
}
