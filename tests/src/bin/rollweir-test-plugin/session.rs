//! The handshake, with a reserved grant.

use std::collections::HashMap;

use rollweir_budget::{ClientOptions, Cluster, Pool, Rate};
use rollweir_protocol::VERSION;
use rollweir_protocol::v1::open_request::Message as Heard;
use rollweir_protocol::v1::open_response::Message as Said;
use rollweir_protocol::v1::session_service_server::SessionService;
use rollweir_protocol::v1::{Grant, Mode, Offer, OpenRequest, OpenResponse, Pong};
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Request, Response, Status, Streaming};

use crate::{Fault, NAME, Plugin};

pub struct Live {
    pub id: String,
    pub cluster: Cluster,
    /// The highest sequence number by Rollout UID.
    pub sequences: HashMap<String, u64>,
}

impl Drop for Live {
    fn drop(&mut self) {
        self.cluster.close();
    }
}

#[tonic::async_trait]
impl SessionService for Plugin {
    type OpenStream = UnboundedReceiverStream<Result<OpenResponse, Status>>;

    async fn open(&self, request: Request<Streaming<OpenRequest>>) -> Result<Response<Self::OpenStream>, Status> {
        let (outbox, said) = mpsc::unbounded_channel();
        let say = move |message| _ = outbox.send(Ok(OpenResponse { message: Some(message) }));
        tokio::spawn(self.clone().converse(request.into_inner(), say));
        Ok(Response::new(said.into()))
    }
}

impl Plugin {
    async fn converse(self, mut inbox: Streaming<OpenRequest>, say: impl Fn(Said)) {
        let mut id = String::new();
        while let Ok(Some(request)) = inbox.message().await {
            match request.message {
                Some(Heard::Hello(hello)) => {
                    id = hello.session_id;
                    say(Said::Offer(self.offer()));
                }
                Some(Heard::Grant(grant)) => *self.live.lock() = Some(self.start(id.clone(), grant)),
                Some(Heard::Ping(_)) if self.fault != Fault::Mute => say(Said::Pong(Pong::default())),
                _ => {}
            }
        }
        self.live.lock().take_if(|live| live.id == id && self.fault != Fault::Linger);
    }

    fn offer(&self) -> Offer {
        Offer {
            protocol_version: if self.fault == Fault::WrongVersion { 99 } else { VERSION },
            name: NAME.to_owned(),
            version: "0".to_owned(),
            modes: Vec::from_iter((self.fault == Fault::Permitless).then_some(Mode::Pooled.into())),
            ..Offer::default()
        }
    }

    fn start(&self, id: String, Grant { qps, burst, .. }: Grant) -> Live {
        let rate = if self.fault == Fault::Overspend { Rate { qps: 500.0, burst: 500 } } else { Rate { qps, burst } };
        let options = ClientOptions { user_agent: format!("{NAME}/0"), ..ClientOptions::default() };
        let cluster = Cluster::connect(&self.target, Pool::full(rate).meter(), options).expect("a usable kubeconfig");
        Live { id, cluster, sequences: HashMap::new() }
    }
}
