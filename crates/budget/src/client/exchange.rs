//! One request, from its permit to its answer.

use std::sync::atomic::Ordering;
use std::time::Duration;

use bytes::Bytes;
use http::header::{CONTENT_TYPE, RETRY_AFTER};
use http::{Request, Response, StatusCode};
use kube::client::Body;
use tokio::time::{Instant, timeout};

use super::gate::{self, Gate};
use super::seats::{Place, Seat};
use super::transport::Line;
use super::{Cluster, RequestRecord, Unanswered};
use crate::{Lane, PERMIT_LIFETIME, Permit};

const DEFAULT_RETRY_AFTER: Duration = Duration::from_secs(1);

/// Marks a request whose answer is not to be read here.
#[derive(Clone, Copy)]
pub(super) struct Streamed;

impl Cluster {
    /// Also returns how long an overloaded server asked us to wait.
    pub(super) async fn exchange(
        &self,
        permit: Permit,
        mut request: Request<Bytes>,
    ) -> Result<(Response<Body>, Option<Duration>), kube::Error> {
        let uri = request.uri().clone();
        let mut record = RequestRecord::of(request.method(), &uri);
        let is_lease = permit.priority().lane == Lane::Lease;
        let place = (!request.method().is_safe() && !is_lease).then(|| Place::of(&record));
        let (mut permit, _seat) = self.seat(permit, place).await;
        let gate = place.zip(self.0.options.write_gate.as_deref());
        if self.0.closed.load(Ordering::Relaxed) {
            return Err(Unanswered::Closed.into());
        }
        if gate.is_some_and(|(_, gate)| gate.time_left().is_zero()) {
            return Err(Unanswered::WriteRefused.into());
        }
        request.extensions_mut().insert(match record.verb {
            "watch" => Line::Watches,
            _ if is_lease => Line::Lease,
            _ => Line::Requests,
        });
        permit.spend();
        let answer = match gate {
            Some((place, gate)) => self.answer_within(gate, place, request).await,
            None => self.answer(request).await,
        };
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

    /// A write that must wait for a seat gives its permit back meanwhile.
    async fn seat(&self, permit: Permit, place: Option<Place>) -> (Permit, Option<Seat<'_>>) {
        let Some(place) = place else { return (permit, None) };
        let priority = permit.priority();
        if let Some(seat) = self.0.seats.try_take(place, priority.lane) {
            return (permit, Some(seat));
        }
        drop(permit);
        let seat = self.0.seats.take(place, priority.lane).await;
        (self.reserve(priority).await, Some(seat))
    }

    /// Neither we nor the server go on with a write once another leader could have begun.
    async fn answer_within(
        &self,
        gate: &dyn Gate,
        place: Place,
        mut request: Request<Bytes>,
    ) -> Result<Response<Body>, kube::Error> {
        let (time_left, started) = (gate.time_left(), Instant::now());
        if time_left < self.0.timeout && !self.0.slow_places.contains(place) {
            *request.uri_mut() = gate::with_timeout(request.uri(), time_left);
        }
        let answer = tokio::select! {
            biased;
            answer = self.answer(request) => answer,
            () = gate::until_shut(gate) => return Err(Unanswered::Abandoned.into()),
        };
        // The server's clock starts later than ours, but `timeout` was rounded down.
        let took_it_all = started.elapsed() + Duration::from_millis(1) >= time_left;
        let was_renewed =
            started.elapsed().saturating_add(gate.time_left()) > time_left.saturating_add(PERMIT_LIFETIME);
        self.0.slow_places.note(place, took_it_all && was_renewed);
        answer
    }

    /// Reads all of any answer but a watch's, so that the deadline covers the body too.
    async fn answer(&self, request: Request<Bytes>) -> Result<Response<Body>, kube::Error> {
        let extensions = request.extensions();
        let streams = extensions.get() == Some(&Line::Watches) || extensions.get::<Streamed>().is_some();
        let answer = async {
            let response = self.0.unmetered.send(request.map(Body::from)).await?;
            if streams {
                return Ok(response);
            }
            let (head, body) = response.into_parts();
            Ok(Response::from_parts(head, body.collect_bytes().await?.into()))
        };
        timeout(self.0.timeout, answer).await.unwrap_or_else(|_| Err(Unanswered::TimedOut(self.0.timeout).into()))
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
