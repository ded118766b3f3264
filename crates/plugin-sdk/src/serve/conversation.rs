//! The plugin's side of a session: the handshake, then pings and permits until the stream ends.

use std::sync::Arc;

use futures::StreamExt;
use futures::stream::BoxStream;
use rollweir_budget::{ClientOptions, Cluster, RequestObserver, RequestRecord};
use rollweir_process::priority::Priority;
use rollweir_process::shutdown::CancellationToken;
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Request, Response, Status, Streaming};

use super::Plugin;
use super::allowance::Allowance;
use super::calls;
use super::seat::Seat;
use crate::metric::AnyMetricProvider;
use crate::session::{Health, Outbox};
use crate::step::AnyStep;
use crate::v1::open_request::Message as Heard;
use crate::v1::open_response::Message as Said;
use crate::v1::session_service_server::SessionService;
use crate::v1::{
    Capability, Hello, Mode, Offer, OpenRequest, OpenResponse, Pong, ProcessPriority, RouterOffer, Service, Throttled,
};
use crate::{Bundle, Session};

/// A session that has its grant.
pub(super) struct Live {
    pub id: String,
    /// The name under which the plugin is configured.
    pub name: String,
    pub seats: Vec<Seat>,
    pub metric: Option<Box<dyn AnyMetricProvider>>,
    pub step: Option<Box<dyn AnyStep>>,
    /// Those of metrics and steps. Each seat has its own.
    pub calls: calls::Calls,
    session: Session,
    pub ended: CancellationToken,
    cluster: Cluster,
}

pub(super) struct Sessions(pub Arc<Plugin>);

#[tonic::async_trait]
impl SessionService for Sessions {
    type OpenStream = BoxStream<'static, Result<OpenResponse, Status>>;

    async fn open(&self, request: Request<Streaming<OpenRequest>>) -> Result<Response<Self::OpenStream>, Status> {
        let (outbox, said) = mpsc::unbounded_channel();
        let ended = CancellationToken::new();
        let conversation = Conversation {
            plugin: self.0.clone(),
            inbox: request.into_inner(),
            outbox: Outbox(outbox),
            ended: ended.clone(),
        };
        tokio::spawn(conversation.run());
        let responses = UnboundedReceiverStream::new(said).map(|message| OpenResponse { message: Some(message) });
        Ok(Response::new(responses.map(Ok).take_until(ended.cancelled_owned()).boxed()))
    }
}

struct Conversation {
    plugin: Arc<Plugin>,
    inbox: Streaming<OpenRequest>,
    outbox: Outbox,
    ended: CancellationToken,
}

impl Conversation {
    async fn run(mut self) {
        let ended = self.ended.clone();
        match ended.run_until_cancelled(self.talk()).await {
            Some(Err(status)) => tracing::info!("the session has ended: {}", status.message()),
            _ => tracing::info!("the session has ended"),
        }
        ended.cancel();
        self.plugin.retire_ended_session();
    }

    async fn talk(&mut self) -> Result<(), Status> {
        let Heard::Hello(hello) = self.hear().await? else {
            return Err(Status::invalid_argument("it did not begin with Hello"));
        };
        std::mem::replace(&mut *self.plugin.end_session.lock(), self.ended.clone()).cancel();
        self.plugin.retire_ended_session();
        take_priority(hello.process_priority());
        self.outbox.send(Said::Offer(offer(&self.plugin.bundle)));

        let Heard::Grant(grant) = self.hear().await? else {
            return Err(Status::invalid_argument("no Grant followed the Offer"));
        };
        let allowance = Allowance::new(grant, self.outbox.clone())?;
        let live = Arc::new(self.start(hello, &allowance)?);
        *self.plugin.live.lock() = Some(live.clone());
        loop {
            match self.hear().await? {
                Heard::Ping(_) => {
                    let Health { starting, trouble, at_own_limiter } = live.session.health();
                    self.outbox.send(Said::Pong(Pong { usage: allowance.usage(), starting, trouble, at_own_limiter }));
                }
                Heard::Permit(permit) => allowance.granted(permit),
                Heard::ReplayDone(done) => {
                    let seats = live.seats.iter().filter(|seat| done.router.is_empty() || seat.serves(&done.router));
                    seats.for_each(Seat::end_replay);
                }
                // The permits keep to a pooled grant, whatever it becomes.
                Heard::Grant(_) | Heard::Hello(_) => {}
            }
        }
    }

    /// The next message that this version knows.
    async fn hear(&mut self) -> Result<Heard, Status> {
        loop {
            let request = self.inbox.message().await?.ok_or_else(|| Status::ok("the controller closed it"))?;
            if let Some(message) = request.message {
                return Ok(message);
            }
        }
    }

    fn start(&self, hello: Hello, allowance: &Allowance) -> Result<Live, Status> {
        let bundle = &self.plugin.bundle;
        let options = ClientOptions {
            user_agent: format!("{}/{}", bundle.name, bundle.version),
            write_gate: Some(Arc::new(calls::LiveCall)),
            observer: Some(self.observer()),
        };
        let cluster = Cluster::connect(&self.plugin.target, allowance.meter(), options)
            .map_err(|error| Status::internal(format!("cannot set up the connection to the cluster: {error}")))?;
        let scope = hello.scope.unwrap_or_default();
        let session = Session::new(scope, hello.router_flags, cluster.clone(), self.outbox.clone());
        let seats = bundle.members.iter().map(|member| Seat::new(*member, &session, self.ended.clone())).collect();
        Ok(Live {
            id: hello.session_id,
            name: hello.router,
            seats,
            metric: bundle.metric.map(|(start, _)| start(session.clone())),
            step: bundle.step.map(|start| start(session.clone())),
            calls: calls::Calls::default(),
            session,
            ended: self.ended.clone(),
            cluster,
        })
    }

    fn observer(&self) -> RequestObserver {
        let (diagnostics, outbox) = (self.plugin.diagnostics.clone(), self.outbox.clone());
        Arc::new(move |request: &RequestRecord| {
            diagnostics.count(request);
            if let Some(pause) = request.throttled_for {
                let retry_after_seconds = u32::try_from(pause.as_secs()).unwrap_or(u32::MAX);
                outbox.send(Said::Throttled(Throttled { retry_after_seconds }));
            }
        })
    }
}

impl Plugin {
    fn retire_ended_session(&self) {
        if let Some(ended) = self.live.lock().take_if(|live| live.ended.is_cancelled()) {
            ended.cluster.close();
        }
    }
}

fn offer(bundle: &Bundle) -> Offer {
    let numbered = |capabilities: &[Capability]| capabilities.iter().copied().map(i32::from).collect();
    let members = || bundle.members.iter();
    let routers = members().filter_map(|member| {
        Some(RouterOffer { name: member.router?.to_owned(), capabilities: numbered(member.capabilities) })
    });
    let of_router = members().find(|member| member.router.is_none()).map_or(&[][..], |only| only.capabilities);
    let of_metric = bundle.metric.iter().flat_map(|(_, offered)| *offered).filter(|it| !of_router.contains(it));
    let services = [
        (Service::Traffic, !bundle.members.is_empty()),
        (Service::Metric, bundle.metric.is_some()),
        (Service::Step, bundle.step.is_some()),
    ];
    Offer {
        services: services.into_iter().filter(|(_, is_served)| *is_served).map(|(it, _)| it.into()).collect(),
        protocol_version: rollweir_protocol::VERSION,
        name: bundle.name.to_owned(),
        version: bundle.version.to_owned(),
        capabilities: numbered(&Vec::from_iter(of_router.iter().chain(of_metric).copied())),
        modes: vec![Mode::Pooled.into(), Mode::Reserved.into()],
        needed_qps: members().map(|member| member.needed_qps).fold(0.0, f64::max),
        wanted_qps: 0.0,
        routers: routers.collect(),
    }
}

fn take_priority(priority: ProcessPriority) {
    match priority {
        ProcessPriority::Unspecified => {}
        ProcessPriority::Normal => Priority::Normal.apply(),
        ProcessPriority::AboveNormal => Priority::AboveNormal.apply(),
        ProcessPriority::High => Priority::High.apply(),
    }
}
