//! The only way to a Kubernetes client: every request passes a meter, a write gate and a deadline.

mod flags;
mod gate;
mod record;
mod scope;
mod target;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bytes::Bytes;
use http::header::{CONTENT_TYPE, HeaderValue, RETRY_AFTER, USER_AGENT};
use http::{Request, Response, StatusCode};
use kube::client::Body;
use tokio::time::{Instant, timeout};

pub use self::flags::ConnectionFlags;
pub use self::gate::{Validity, WriteGate, lease_gate};
pub use self::record::{RequestObserver, RequestRecord};
pub use self::scope::with_priority;
pub use self::target::{Target, TargetError};
use crate::{Lane, Meter, Permit, Pool, Priority, Rate};

/// How often a [`Cluster::client`] sends a request again after a 429.
const RETRIES: u32 = 3;

const DEFAULT_RETRY_AFTER: Duration = Duration::from_secs(1);

#[derive(Clone, Default)]
pub struct ClientOptions {
    /// `<binary's name>/<version>`, by which an audit log tells processes apart.
    pub user_agent: String,
    pub write_gate: Option<WriteGate>,
    pub observer: Option<RequestObserver>,
}

/// Why a request got no answer. It is the source of a [`kube::Error::Service`].
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Unanswered {
    #[error("not sent: the session has ended")]
    Closed,
    #[error("not sent: a write needs the leader's lease, and in a plugin a live call")]
    WriteRefused,
    #[error("the API server did not answer within {0:?}")]
    TimedOut(Duration),
}

impl From<Unanswered> for kube::Error {
    fn from(cause: Unanswered) -> Self {
        Self::Service(Box::new(cause))
    }
}

/// A metered connection to the API server. Clones share its sockets.
#[derive(Clone)]
pub struct Cluster(Arc<Connection>);

struct Connection {
    unmetered: kube::Client,
    meter: Meter,
    options: ClientOptions,
    timeout: Duration,
    closed: AtomicBool,
}

/// A client with a budget of its own, for a program that runs apart from the controller.
pub fn standalone_client(target: &Target, user_agent: &str, rate: Rate) -> Result<kube::Client, kube::Error> {
    let options = ClientOptions { user_agent: user_agent.to_owned(), ..Default::default() };
    Ok(Cluster::connect(target, Pool::full(rate).meter(), options)?.client(Lane::Progress))
}

impl Cluster {
    /// Sends nothing yet. Must be called inside a tokio runtime.
    pub fn connect(target: &Target, meter: Meter, options: ClientOptions) -> Result<Self, kube::Error> {
        let mut config = target.config.clone();
        // kube's retries sit below the meter, where one permit would pay for sixteen requests.
        config.default_retry = false;
        let user_agent = HeaderValue::from_str(&options.user_agent).map_err(|e| kube::Error::HttpError(e.into()))?;
        config.headers.push((USER_AGENT, user_agent));
        let unmetered = kube::Client::try_from(config)?;
        let closed = AtomicBool::new(false);
        Ok(Self(Arc::new(Connection { unmetered, meter, options, timeout: target.timeout, closed })))
    }

    /// A client whose requests wait their turn at `priority`, and are sent again, each time with a permit, after a 429.
    #[expect(clippy::disallowed_methods, reason = "this is the metered client")]
    pub fn client(&self, priority: impl Into<Priority>) -> kube::Client {
        let (cluster, priority) = (self.clone(), priority.into());
        // The wait happens in the returned future, which the caller polls, so it holds up no other request.
        let service = tower::service_fn(move |request| cluster.clone().send_in_turn(priority, request));
        kube::Client::new(service, self.0.unmetered.default_namespace())
    }

    /// Waits for a permit to give to [`Self::send`]. Dropping the future, or the unspent permit, costs nothing.
    pub async fn reserve(&self, priority: impl Into<Priority>) -> Permit {
        let (priority, started) = (scope::priority().unwrap_or(priority.into()), Instant::now());
        loop {
            let permit = self.0.meter.acquire(priority).await;
            if !permit.has_expired() {
                scope::waited_since(started);
                return permit;
            }
        }
    }

    /// Sends one request, once, and reads the whole answer, whatever its status. An expired permit is replaced first.
    pub async fn send(&self, mut permit: Permit, request: Request<Vec<u8>>) -> Result<Response<Bytes>, kube::Error> {
        if permit.has_expired() {
            let priority = permit.priority();
            drop(permit);
            permit = self.reserve(priority).await;
        }
        let (response, _) = self.exchange(permit, request.map(Bytes::from)).await?;
        let (head, body) = response.into_parts();
        Ok(Response::from_parts(head, body.collect_bytes().await?))
    }

    /// From now on nothing is sent, by any clone or client.
    pub fn close(&self) {
        self.0.closed.store(true, Ordering::Relaxed);
    }

    async fn send_in_turn(self, priority: Priority, request: Request<Body>) -> Result<Response<Body>, kube::Error> {
        let (head, body) = request.into_parts();
        let request = Request::from_parts(head, body.collect_bytes().await?);
        // The lease ignores the pause that follows a 429, so its elector paces its own retries.
        let mut retries = if priority.lane == Lane::Lease { 0 } else { RETRIES };
        loop {
            let permit = self.reserve(priority).await;
            match self.exchange(permit, request.clone()).await? {
                (_, Some(_)) if retries > 0 => retries -= 1,
                (response, _) => return Ok(response),
            }
        }
    }

    /// Also returns how long an overloaded server asked us to wait.
    async fn exchange(
        &self,
        mut permit: Permit,
        request: Request<Bytes>,
    ) -> Result<(Response<Body>, Option<Duration>), kube::Error> {
        self.check_gates(&request, permit.priority().lane)?;
        let uri = request.uri().clone();
        let mut record = RequestRecord::of(request.method(), &uri);
        permit.spend();
        let answer = timeout(self.0.timeout, self.answer(request, record.verb == "watch")).await;
        let answer = answer.unwrap_or_else(|_| Err(Unanswered::TimedOut(self.0.timeout).into()));
        if let Ok(response) = &answer {
            record.status = Some(response.status().as_u16());
            record.throttled_for = throttled_for(response, &record);
        }
        // While the permit is still open, so that closing it lets no request into a pause.
        if let Some(pause) = record.throttled_for {
            tracing::warn!("the API server answered 429; pausing for {pause:?} and slowing down");
            self.0.meter.throttled(pause);
        }
        if let Some(observer) = &self.0.options.observer {
            observer(&record);
        }
        Ok((answer?, record.throttled_for))
    }

    fn check_gates(&self, request: &Request<Bytes>, lane: Lane) -> Result<(), Unanswered> {
        if self.0.closed.load(Ordering::Relaxed) {
            return Err(Unanswered::Closed);
        }
        let is_gated = !request.method().is_safe() && lane != Lane::Lease;
        match &self.0.options.write_gate {
            Some(is_open) if is_gated && !is_open() => Err(Unanswered::WriteRefused),
            _ => Ok(()),
        }
    }

    /// Reads all of any answer but a watch's, so that the deadline covers the body too.
    async fn answer(&self, request: Request<Bytes>, streams: bool) -> Result<Response<Body>, kube::Error> {
        let response = self.0.unmetered.send(request.map(Body::from)).await?;
        if streams {
            return Ok(response);
        }
        let (head, body) = response.into_parts();
        Ok(Response::from_parts(head, body.collect_bytes().await?.into()))
    }
}

fn throttled_for(response: &Response<Body>, request: &RequestRecord) -> Option<Duration> {
    let header = |name| response.headers().get(name)?.to_str().ok();
    // A disruption budget also refuses an eviction with 429, but as a Status; overload is plain text.
    let is_disruption_budget =
        request.subresource == "eviction" && header(CONTENT_TYPE).is_some_and(|kind| kind.contains("json"));
    if response.status() != StatusCode::TOO_MANY_REQUESTS || is_disruption_budget {
        return None;
    }
    let seconds = header(RETRY_AFTER).and_then(|seconds| seconds.parse().ok()).filter(|&seconds| seconds > 0);
    Some(seconds.map_or(DEFAULT_RETRY_AFTER, Duration::from_secs))
}
