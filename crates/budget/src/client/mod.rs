//! The only way to a Kubernetes client: every request passes a meter, a write gate and a deadline.

mod exchange;
mod flags;
mod gate;
mod proxy;
mod record;
mod scope;
mod seats;
mod target;
#[cfg(test)]
mod tests;
mod transport;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bytes::Bytes;
use http::header::{HeaderValue, USER_AGENT};
use http::{Request, Response};
use kube::client::Body;
use tokio::time::Instant;

pub use self::flags::ConnectionFlags;
use self::gate::SlowPlaces;
pub use self::gate::{Gate, Validity, WriteGate, lease_gate};
pub use self::record::{RequestObserver, RequestRecord};
pub use self::scope::with_priority;
use self::seats::Seats;
pub use self::target::{Target, TargetError};
use crate::{Lane, Meter, Permit, Pool, Priority, Rate};

/// How often a [`Cluster::client`] sends a request again after a 429.
const RETRIES: u32 = 3;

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
    #[error("given up unanswered: the leader's lease, or in a plugin the call, ran out")]
    Abandoned,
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
    seats: Seats,
    slow_places: SlowPlaces,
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
        let user_agent = HeaderValue::from_str(&options.user_agent).map_err(|e| kube::Error::HttpError(e.into()))?;
        config.headers.push((USER_AGENT, user_agent));
        Ok(Self(Arc::new(Connection {
            unmetered: transport::unmetered_client(&config, target.proxy.as_ref())?,
            meter,
            options,
            timeout: target.timeout,
            closed: AtomicBool::new(false),
            seats: Seats::default(),
            slow_places: SlowPlaces::default(),
        })))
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

    /// Sends another program's request, once, and streams the answer, whatever its status.
    pub async fn relay(&self, permit: Permit, mut request: Request<Bytes>) -> Result<Response<Body>, kube::Error> {
        request.extensions_mut().insert(exchange::Streamed);
        Ok(self.exchange(permit, request).await?.0)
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
}
