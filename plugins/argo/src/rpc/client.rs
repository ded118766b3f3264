//! Concurrent calls on one stream. Each way, a call is two gob values: a header, and then its argument or result.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow, ensure};
use bytes::{Buf, BytesMut};
use gobwire::{Decode, Decoder, Encode, Encoder, Gob, Progress, parse_length_prefix};
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::{mpsc, oneshot};
use tokio::time::Instant;

const MAX_OPEN_CALLS: usize = 4096;
/// Of one value, with the types that come before it.
const MAX_REPLY_BYTES: usize = 4 << 20;
const GONE: &str = "its program has stopped answering";

#[derive(Default, Gob)]
struct Request {
    service_method: String,
    seq: u64,
}

#[derive(Default, Gob)]
struct Response {
    seq: u64,
    error: String,
}

/// Only the caller knows the result's type.
type Delivery = Box<dyn FnOnce(Result<&mut Decoder>) + Send>;

#[derive(Clone)]
pub struct Client(Arc<Mutex<Calls>>);

struct Calls {
    encoder: Encoder,
    /// A task writes, so that a caller who gives up leaves no half of a message behind. None once the stream has ended.
    outbox: Option<mpsc::UnboundedSender<Vec<u8>>>,
    next: u64,
    /// A call stays here until it is answered, even if its caller has gone.
    open: BTreeMap<u64, (Instant, Delivery)>,
}

impl Client {
    pub fn over(stream: impl AsyncRead + AsyncWrite + Send + 'static) -> Self {
        let ((reader, mut writer), (outbox, mut unsent)) = (tokio::io::split(stream), mpsc::unbounded_channel());
        let calls = Calls { encoder: Encoder::new(), outbox: Some(outbox), next: 0, open: BTreeMap::new() };
        let client = Self(Arc::new(Mutex::new(calls)));
        let calls = client.0.clone();
        tokio::spawn(async move {
            let write = async {
                while let Some(bytes) = unsent.recv().await {
                    writer.write_all(&bytes).await?;
                }
                Ok(())
            };
            let ended: Result<()> = tokio::select! { ended = write => ended, ended = deliver(reader, &calls) => ended };
            tracing::debug!("a stream to the plugin has ended: {ended:?}");
            let mut calls = calls.lock();
            (calls.outbox, calls.open) = Default::default();
        });
        client
    }

    /// The call is sent before this returns, and the plugin goes on with it whatever becomes of the future.
    pub fn call<R: Decode + Default + Send + 'static>(
        &self,
        method: &str,
        argument: &dyn Encode,
    ) -> impl Future<Output = Result<R>> + use<R> {
        let (reply, replied) = oneshot::channel();
        let delivery = move |decoder: Result<&mut Decoder>| {
            let _ = reply.send(decoder.and_then(|it| it.decode().context("its answer cannot be read")));
        };
        let sent = self.0.lock().send(method, argument, Box::new(delivery));
        async move {
            sent?;
            replied.await.ok().context(GONE)?
        }
    }

    pub fn longest_wait(&self) -> Duration {
        self.0.lock().open.values().next().map_or(Duration::ZERO, |(sent, _)| sent.elapsed())
    }

    pub fn is_closed(&self) -> bool {
        self.0.lock().outbox.is_none()
    }
}

impl Calls {
    fn send(&mut self, method: &str, argument: &dyn Encode, delivery: Delivery) -> Result<()> {
        ensure!(self.open.len() < MAX_OPEN_CALLS, "it has left {MAX_OPEN_CALLS} calls unanswered");
        let outbox = self.outbox.as_ref().context(GONE)?;
        let mut bytes = self.encoder.encode(&Request { service_method: method.to_owned(), seq: self.next })?;
        self.encoder.encode_into(argument, &mut bytes)?;
        outbox.send(bytes).ok().context(GONE)?;
        self.open.insert(self.next, (Instant::now(), delivery));
        self.next += 1;
        Ok(())
    }
}

async fn deliver(reader: impl AsyncRead + Unpin, calls: &Mutex<Calls>) -> Result<()> {
    let mut values = Values { reader, buffer: BytesMut::new(), decoder: Decoder::new() };
    loop {
        let Response { seq, error } = values.next().await?.decode()?;
        let decoder = values.next().await?;
        let (_, delivery) = calls.lock().open.remove(&seq).context("it answered a call that was not made")?;
        if error.is_empty() {
            delivery(Ok(decoder));
        } else {
            decoder.discard()?;
            delivery(Err(Error::msg(error)));
        }
    }
}

struct Values<R> {
    reader: R,
    buffer: BytesMut,
    decoder: Decoder,
}

impl<R: AsyncRead + Unpin> Values<R> {
    /// Reads until the decoder holds a whole value.
    async fn next(&mut self) -> Result<&mut Decoder> {
        let mut room = MAX_REPLY_BYTES;
        loop {
            let prefix = parse_length_prefix(&self.buffer)?;
            ensure!(prefix.is_none_or(|(_, length)| length <= room), "its answer is larger than 4 MiB");
            match prefix.filter(|(width, length)| width + length <= self.buffer.len()) {
                Some((width, length)) => {
                    self.buffer.advance(width);
                    room = room.saturating_sub(width + length);
                    if self.decoder.push_message(&self.buffer.split_to(length))? == Progress::Ready {
                        return Ok(&mut self.decoder);
                    }
                }
                None if self.reader.read_buf(&mut self.buffer).await? == 0 => return Err(anyhow!(GONE)),
                None => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gob::RpcError;

    fn reply(text: &str) -> Vec<u8> {
        let mut encoder = Encoder::new();
        let mut bytes = encoder.encode(&Response::default()).unwrap();
        encoder.encode_into(&RpcError { error_string: text.to_owned() }, &mut bytes).unwrap();
        bytes
    }

    async fn call_answered_with(bytes: &[u8]) -> Result<RpcError> {
        let (ours, mut theirs) = tokio::io::duplex(1 << 20);
        let answer = Client::over(ours).call("Plugin.Type", &true);
        theirs.write_all(bytes).await.unwrap();
        theirs.shutdown().await.unwrap();
        answer.await
    }

    #[tokio::test]
    async fn damaged_bytes_end_a_call_and_nothing_else() {
        let (whole, mut random) = (reply("no route"), fastrand::Rng::with_seed(1));
        assert_eq!(call_answered_with(&whole).await.unwrap().error_string, "no route");
        let mut failures = 0;
        for _ in 0..5000 {
            let mut damaged = whole.clone();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..damaged.len());
                damaged.splice(at..=at, (0..random.usize(..3)).map(|_| random.u8(..)));
            }
            // On its own task, a panic of the reader would leave the call open for ever.
            failures += usize::from(call_answered_with(&damaged).await.is_err());
        }
        assert!(failures > 4000, "{failures}");
    }
}
