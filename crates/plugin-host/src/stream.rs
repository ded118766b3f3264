//! A session's stream, from connecting to the plugin's offer, and its orderly end.

use std::path::Path;
use std::time::Duration;

use futures::StreamExt;
use rollweir_protocol::v1::open_request::Message as Said;
use rollweir_protocol::v1::open_response::Message as Heard;
use rollweir_protocol::v1::session_service_client::SessionServiceClient;
use rollweir_protocol::v1::{Hello, Offer, OpenRequest, OpenResponse};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tokio_util::sync::{CancellationToken, DropGuard};
use tonic::Streaming;
use tonic::transport::{Channel, Endpoint};

use crate::loss::Loss;

/// How long a spawned plugin has to listen, and any plugin to answer Hello.
const PATIENCE: Duration = Duration::from_secs(10);

const CONNECT_INTERVAL: Duration = Duration::from_millis(10);

/// How long a plugin has to confirm that it has seen the session end.
const FAREWELL: Duration = Duration::from_secs(1);

/// The controller's side of the stream.
#[derive(Clone)]
pub(crate) struct Outbox(mpsc::UnboundedSender<Said>);

impl Outbox {
    pub fn send(&self, message: Said) {
        // A broken stream is noticed where it is read.
        let _ = self.0.send(message);
    }
}

pub(crate) struct Stream {
    pub outbox: Outbox,
    /// For calls. It is a connection of its own, so that no flood of calls or cancellations disturbs the session.
    pub channel: Channel,
    /// Cancelled when the stream is closed or dropped.
    pub ended: CancellationToken,
    inbox: Streaming<OpenResponse>,
    _end_on_drop: DropGuard,
}

impl Stream {
    /// Says Hello and reads the Offer. A plugin that has just been spawned is given time to listen.
    pub async fn open(socket: &Path, just_spawned: bool, hello: Hello) -> Result<(Self, Offer), Loss> {
        let unreachable = |_| Loss::Unreachable(socket.to_owned());
        let endpoint = Endpoint::from_shared(format!("unix://{}", socket.display())).map_err(unreachable)?;
        let connection = if just_spawned {
            timeout(PATIENCE, connect_when_listening(&endpoint)).await.map_err(|_| Loss::NotListening)?
        } else {
            timeout(PATIENCE, endpoint.connect()).await.map_err(|_| Loss::Hung)?.map_err(unreachable)?
        };
        timeout(PATIENCE, Self::greet(connection, endpoint.connect_lazy(), hello)).await.map_err(|_| Loss::Hung)?
    }

    async fn greet(connection: Channel, channel: Channel, hello: Hello) -> Result<(Self, Offer), Loss> {
        let (sender, said) = mpsc::unbounded_channel();
        let (outbox, ended) = (Outbox(sender), CancellationToken::new());
        let end_on_drop = ended.clone().drop_guard();
        outbox.send(Said::Hello(hello));
        let requests = UnboundedReceiverStream::new(said).map(|message| OpenRequest { message: Some(message) });
        let requests = requests.take_until(ended.clone().cancelled_owned());
        let inbox = SessionServiceClient::new(connection).open(requests).await?.into_inner();
        let mut stream = Self { outbox, channel, ended, inbox, _end_on_drop: end_on_drop };
        match stream.hear().await? {
            Heard::Offer(offer) if offer.protocol_version == rollweir_protocol::VERSION => Ok((stream, offer)),
            Heard::Offer(offer) => Err(Loss::WrongVersion(offer.protocol_version)),
            _ => Err(Loss::Violation("its first message was not an Offer")),
        }
    }

    /// The next message that this version knows. Safe to cancel.
    pub async fn hear(&mut self) -> Result<Heard, Loss> {
        loop {
            if let Some(message) = self.inbox.message().await?.ok_or(Loss::Ended)?.message {
                return Ok(message);
            }
        }
    }

    /// Resolves when the plugin ends the stream, ignoring what it says until then.
    pub async fn lost(&mut self) -> Loss {
        loop {
            if let Err(loss) = self.hear().await {
                return loss;
            }
        }
    }

    /// Ends the stream, and gives the plugin a moment to stop sending before its budget or the lease passes on.
    /// Returns whether it confirmed.
    pub async fn close(mut self) -> bool {
        self.ended.cancel();
        timeout(FAREWELL, self.lost()).await.is_ok()
    }
}

async fn connect_when_listening(endpoint: &Endpoint) -> Channel {
    loop {
        match endpoint.connect().await {
            Ok(connection) => return connection,
            Err(_) => sleep(CONNECT_INTERVAL).await,
        }
    }
}
