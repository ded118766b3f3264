//! The limits of time and size on an exchange.

use std::io;
use std::time::Duration;

use reqwest::{Client, Request, Response, header};
use rollweir_queries::Reply;
use tokio::time::{Instant, timeout_at};

use crate::pause::pause_asked;
use crate::room::Held;
use crate::{Error, Room};

pub const MAX_REPLY_BYTES: usize = 4 << 20;
/// A reply of up to this size needs no room: the limit on measurements in flight bounds all of them.
const SMALL_REPLY_BYTES: usize = 32 << 10;
/// Room is shared, so whatever its timeout, a reply cannot hold on to it by trickling in.
pub const LARGE_REPLY_TIME: Duration = Duration::from_secs(30);
const LONGEST_TIMEOUT: Duration = Duration::from_secs(u32::MAX as u64);

pub struct Received {
    pub reply: Reply,
    /// For how long its headers ask us to send no more.
    pub pause: Option<Duration>,
    room: Option<Held>,
}

impl Received {
    /// Whether it takes long to read, and much memory.
    pub fn is_large(&self) -> bool {
        self.room.is_some()
    }
}

/// The requests of one measurement, which share its timeout.
pub struct Exchanges<'a> {
    pub client: &'a Client,
    pub credentials: Vec<String>,
    timeout: Duration,
    deadline: Instant,
    room: &'a Room,
}

impl<'a> Exchanges<'a> {
    pub fn new(client: &'a Client, timeout: Duration, room: &'a Room) -> Self {
        let deadline = Instant::now() + timeout.min(LONGEST_TIMEOUT);
        Self { client, credentials: Vec::new(), timeout, deadline, room }
    }

    pub async fn exchange(&mut self, request: Request) -> Result<Received, Error> {
        self.note_credentials(&request);
        let mut response = self.in_time(self.client.execute(request)).await??;
        let mut reply = Reply { status: response.status(), body: Vec::new() };
        let pause = pause_asked(reply.status, response.headers(), jiff::Timestamp::now());
        let stated = response.content_length().map(|length| usize::try_from(length).unwrap_or(usize::MAX));
        if stated.is_some_and(|length| length > MAX_REPLY_BYTES) {
            return Err(Error::TooLarge);
        }
        if stated.is_none_or(|length| length <= SMALL_REPLY_BYTES)
            && self.in_time(read_up_to(SMALL_REPLY_BYTES, &mut response, &mut reply.body)).await??
        {
            return Ok(Received { reply, pause, room: None });
        }
        let asked = Instant::now();
        let mut held = self.room.reserve(stated.unwrap_or(MAX_REPLY_BYTES)).await;
        self.deadline += asked.elapsed();
        reply.body.reserve_exact(stated.unwrap_or(0));
        let rest = tokio::time::timeout(LARGE_REPLY_TIME, read_up_to(MAX_REPLY_BYTES, &mut response, &mut reply.body));
        if !self.in_time(rest).await?.map_err(|_| Error::TooSlow)?? {
            return Err(Error::TooLarge);
        }
        reply.body.shrink_to_fit();
        held.shrink_to(reply.body.len());
        Ok(Received { reply, pause, room: Some(held) })
    }

    /// The client marks the `Authorization` headers that it makes, and a user's own has no mark.
    pub fn note_credentials(&mut self, request: &Request) {
        let made = request.headers().get(header::AUTHORIZATION).filter(|value| value.is_sensitive());
        let text = made.map(|value| String::from_utf8_lossy(value.as_bytes()));
        self.credentials.extend(text.and_then(|text| Some(text.split_once(' ')?.1.to_owned())));
    }

    pub async fn in_time<T>(&self, work: impl Future<Output = T>) -> Result<T, Error> {
        timeout_at(self.deadline, work).await.map_err(|_| Error::TimedOut(self.timeout))
    }
}

/// Whether the body ended within `limit`.
async fn read_up_to(limit: usize, response: &mut Response, body: &mut Vec<u8>) -> Result<bool, Error> {
    while body.len() <= limit {
        match response.chunk().await {
            Ok(Some(chunk)) => body.extend_from_slice(&chunk),
            Ok(None) => return Ok(true),
            Err(error) if ends_by_closing(response, &error) => return Ok(true),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(false)
}

/// A body of no stated length ends with its connection. Many servers close TLS without notice, which Go accepts.
fn ends_by_closing(response: &Response, error: &reqwest::Error) -> bool {
    let is_framed =
        [header::CONTENT_LENGTH, header::TRANSFER_ENCODING].iter().any(|it| response.headers().contains_key(it));
    let mut causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    !is_framed
        && causes
            .any(|cause| cause.downcast_ref().is_some_and(|it: &io::Error| it.kind() == io::ErrorKind::UnexpectedEof))
}
