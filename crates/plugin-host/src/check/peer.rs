//! The check's side of a session: it pings, hands out permits, and keeps count of what the plugin says.

use std::collections::VecDeque;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use rollweir_budget::PERMIT_LIFETIME;
use rollweir_protocol::unix_micros_after;
use rollweir_protocol::v1::open_request::Message as Said;
use rollweir_protocol::v1::open_response::Message as Heard;
use rollweir_protocol::v1::{Grant, Hello, Mode, Offer, Permit, Ping, ReplayDone, Scope};
use tokio::sync::watch;
use tokio::time::{Instant, MissedTickBehavior, interval, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use tonic::transport::Channel;

use crate::loss::Loss;
use crate::stream::{Outbox, Stream};

/// Low, so that a plugin without a limiter overspends even on a slow cluster.
pub const QPS: f64 = 5.0;
pub const BURST: u32 = 3;

const PING_INTERVAL: Duration = Duration::from_secs(1);
const PERMIT_INTERVAL: Duration = Duration::from_millis(1000 / QPS as u64);

/// What the plugin has said so far.
#[derive(Default)]
pub struct Record {
    pub pongs: usize,
    pub notices: usize,
    /// The permits that were not given back unused, oldest first.
    pub permits: Vec<GivenPermit>,
    loss: Option<Loss>,
}

pub struct GivenPermit {
    id: u64,
    pub at: Instant,
    pub closed: bool,
}

pub struct Peer {
    pub id: String,
    pub offer: Offer,
    pub mode: Mode,
    pub opened: Instant,
    pub channel: Channel,
    pub record: watch::Receiver<Record>,
    outbox: Outbox,
    granted: CancellationToken,
    ended: CancellationToken,
    _listener: AbortOnDropHandle<()>,
}

impl Peer {
    /// Says Hello and reads the Offer. The mode is `preferred` if the plugin offers that.
    pub async fn open(socket: &Path, router: &str, namespace: &str, preferred: Mode) -> Result<Self> {
        let (id, opened) = (format!("{:032x}", fastrand::u128(..)), Instant::now());
        let hello = Hello {
            protocol_version: rollweir_protocol::VERSION,
            session_id: id.clone(),
            scope: Some(Scope { namespace: namespace.to_owned(), ..Scope::default() }),
            router: router.to_owned(),
            ..Hello::default()
        };
        let (stream, offer) = Stream::open(socket, true, hello).await?;
        let mut modes: Vec<Mode> = offer.modes().filter(|mode| *mode != Mode::Unspecified).collect();
        modes.extend(offer.modes.is_empty().then_some(Mode::Reserved));
        ensure!(!modes.is_empty(), "it offers no mode that this version knows");
        let mode = if modes.contains(&preferred) { preferred } else { modes[0] };

        let (recorder, record) = watch::channel(Record::default());
        let (channel, outbox, ended) = (stream.channel.clone(), stream.outbox.clone(), stream.ended.clone());
        let granted = CancellationToken::new();
        let listener = Listener { stream, mode, recorder, asked: VecDeque::new() };
        let _listener = AbortOnDropHandle::new(tokio::spawn(listener.run(granted.clone())));
        Ok(Self { id, offer, mode, opened, channel, record, outbox, granted, ended, _listener })
    }

    pub fn grant(&self) {
        self.outbox.send(Said::Grant(Grant { mode: self.mode.into(), qps: QPS, burst: BURST }));
        self.granted.cancel();
    }

    pub fn end_replay(&self) {
        self.outbox.send(Said::ReplayDone(ReplayDone::default()));
    }

    pub fn end(&self) {
        self.ended.cancel();
    }

    /// Fails with `complaint` if the record does not come to pass `test` in time.
    pub async fn until(&self, limit: Duration, complaint: &str, test: impl Fn(&Record) -> bool) -> Result<()> {
        let mut record = self.record.clone();
        let _ = timeout(limit, record.wait_for(|record| test(record) || record.loss.is_some())).await;
        let record = record.borrow();
        match &record.loss {
            Some(loss) => Err(loss.clone().into()),
            None if test(&record) => Ok(()),
            None => Err(anyhow!("{complaint} within {limit:?}")),
        }
    }
}

struct Listener {
    stream: Stream,
    mode: Mode,
    recorder: watch::Sender<Record>,
    asked: VecDeque<u64>,
}

impl Listener {
    async fn run(mut self, granted: CancellationToken) {
        granted.cancelled().await;
        let (mut pings, mut permits) = (interval(PING_INTERVAL), interval(PERMIT_INTERVAL));
        permits.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let loss = loop {
            tokio::select! {
                heard = self.stream.hear() => if let Err(loss) = heard.and_then(|heard| self.take(heard)) {
                    break loss;
                },
                _ = pings.tick() => self.stream.outbox.send(Said::Ping(Ping {})),
                _ = permits.tick(), if !self.asked.is_empty() => self.give_permit(),
            }
        };
        self.recorder.send_modify(|record| record.loss = Some(loss));
    }

    fn take(&mut self, heard: Heard) -> Result<(), Loss> {
        match heard {
            Heard::Offer(_) => return Err(Loss::Violation("it sent a second Offer")),
            Heard::PermitRequest(_) if self.mode != Mode::Pooled => {
                return Err(Loss::Violation("it asked for a permit although its grant is reserved"));
            }
            Heard::PermitRequest(request) => self.asked.push_back(request.id),
            Heard::PermitDone(done) => {
                self.asked.retain(|id| *id != done.id);
                self.recorder.send_modify(|record| {
                    record.permits.retain(|permit| permit.id != done.id || !done.unused);
                    record.permits.iter_mut().for_each(|permit| permit.closed |= permit.id == done.id);
                });
            }
            Heard::Pong(pong) if pong.starting => {}
            Heard::Pong(pong) if !pong.trouble.is_empty() => return Err(Loss::Trouble(pong.trouble)),
            Heard::Pong(_) => self.recorder.send_modify(|record| record.pongs += 1),
            Heard::Notice(_) => self.recorder.send_modify(|record| record.notices += 1),
            Heard::Throttled(_) | Heard::Unclaimed(_) => {}
        }
        Ok(())
    }

    fn give_permit(&mut self) {
        let Some(id) = self.asked.pop_front() else { return };
        self.recorder.send_modify(|record| record.permits.push(GivenPermit { id, at: Instant::now(), closed: false }));
        self.stream.outbox.send(Said::Permit(Permit { id, expires_unix_micros: unix_micros_after(PERMIT_LIFETIME) }));
    }
}
