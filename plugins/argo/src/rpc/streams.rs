//! A yamux connection on which only we open streams.

use std::future::poll_fn;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures::AsyncWriteExt;
use tokio::net::UnixStream;
use tokio::sync::{mpsc, oneshot};
use tokio_util::compat::{Compat, FuturesAsyncReadCompatExt, TokioAsyncReadCompatExt};
use tokio_util::task::AbortOnDropHandle;
use yamux::{Config, Connection, Mode, Stream};

const CLOSED: &str = "its connection has closed";
const ACKNOWLEDGEMENT_POLL: Duration = Duration::from_millis(1);

/// Dropping it closes them all.
pub struct Streams {
    requests: mpsc::Sender<oneshot::Sender<yamux::Result<Stream>>>,
    _driver: AbortOnDropHandle<()>,
}

impl Streams {
    pub async fn connect(socket: &Path) -> Result<Self> {
        let socket = UnixStream::connect(socket).await.context("cannot connect to its socket")?;
        let mut connection = Connection::new(socket.compat(), Config::default(), Mode::Client);
        let (requests, mut wanted) = mpsc::channel::<oneshot::Sender<_>>(1);
        let driver = tokio::spawn(async move {
            // All streams move only while the connection is polled for new ones.
            loop {
                tokio::select! {
                    Some(reply) = wanted.recv() => drop(reply.send(poll_fn(|cx| connection.poll_new_outbound(cx)).await)),
                    inbound = poll_fn(|cx| connection.poll_next_inbound(cx)) => if !matches!(inbound, Some(Ok(_))) {
                        return;
                    },
                }
            }
        });
        Ok(Self { requests, _driver: AbortOnDropHandle::new(driver) })
    }

    /// Returns once the plugin has accepted the stream.
    pub async fn open(&self) -> Result<Compat<Stream>> {
        let (reply, opened) = oneshot::channel();
        self.requests.send(reply).await.ok().context(CLOSED)?;
        let mut stream = opened.await.context(CLOSED)??;
        // The library announces a stream with its first write, and we never write to some.
        let _ = stream.write(&[]).await?;
        while stream.is_pending_ack() {
            ensure!(!self.requests.is_closed(), CLOSED);
            tokio::time::sleep(ACKNOWLEDGEMENT_POLL).await;
        }
        Ok(stream.compat())
    }
}
