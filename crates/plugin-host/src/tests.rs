//! The host against a scripted sidecar in this process. Spawning and real plugins are tested end to end.

use std::time::Duration;

use futures::StreamExt;
use futures::future::join_all;
use futures::stream::BoxStream;
use rollweir_budget::{Lane, Mode, PluginBudget, Pool, Rate};
use rollweir_protocol::v1::open_request::Message as Heard;
use rollweir_protocol::v1::open_response::Message as Said;
use rollweir_protocol::v1::session_service_server::{SessionService, SessionServiceServer};
use rollweir_protocol::v1::traffic_service_server::{TrafficService, TrafficServiceServer};
use rollweir_protocol::v1::{self, ApplyRequest, ApplyResponse, Verdict};
use tokio::sync::{Barrier, mpsc, watch};
use tokio::time::Instant;
use tokio_stream::wrappers::UnixListenerStream;
use tonic::{Request, Response, Result, Status, Streaming};

use crate::{CallError, Event, EventKind, Host, HostSettings, Metering, PluginConfig};

const ROUTER: &str = "scripted";
const CONCURRENT_CALLS: usize = 1000;

/// Answers calls only once `CONCURRENT_CALLS` are open, and reports so many requests waiting for budget.
struct Scripted {
    waiting: u32,
    calls: Barrier,
}

#[tonic::async_trait]
impl SessionService for Scripted {
    type OpenStream = BoxStream<'static, Result<v1::OpenResponse>>;

    async fn open(&self, request: Request<Streaming<v1::OpenRequest>>) -> Result<Response<Self::OpenStream>> {
        let usage = v1::LaneUsage { waiting: self.waiting, ..Default::default() };
        let answer = move |heard: v1::OpenRequest| {
            let message = match heard.message {
                Some(Heard::Hello(_)) => Some(Said::Offer(v1::Offer { protocol_version: 1, ..Default::default() })),
                Some(Heard::Ping(_)) => Some(Said::Pong(v1::Pong { usage: vec![usage], ..Default::default() })),
                _ => None,
            };
            v1::OpenResponse { message }
        };
        Ok(Response::new(request.into_inner().map(move |heard| heard.map(answer)).boxed()))
    }
}

#[tonic::async_trait]
impl TrafficService for Scripted {
    async fn apply(&self, _: Request<ApplyRequest>) -> Result<Response<ApplyResponse>> {
        self.calls.wait().await;
        Ok(Response::new(ApplyResponse { verdict: Verdict::Applied.into(), ..Default::default() }))
    }

    async fn release(&self, _: Request<v1::ReleaseRequest>) -> Result<Response<v1::ReleaseResponse>> {
        Err(Status::internal("on purpose"))
    }
}

struct Scene {
    host: Host,
    events: mpsc::UnboundedReceiver<Event>,
    lease: watch::Sender<Option<Instant>>,
    folder: tempfile::TempDir,
}

impl Scene {
    async fn new(waiting: u32) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let listener = tokio::net::UnixListener::bind(folder.path().join("socket")).unwrap();
        let plugin = std::sync::Arc::new(Scripted { waiting, calls: Barrier::new(CONCURRENT_CALLS) });
        let server = tonic::transport::Server::builder()
            .add_service(SessionServiceServer::from_arc(plugin.clone()))
            .add_service(TrafficServiceServer::from_arc(plugin));
        tokio::spawn(server.serve_with_incoming(UnixListenerStream::new(listener)));
        let (lease, validity) = watch::channel(Some(Instant::now() + Duration::from_secs(3600)));
        let unused =
            rollweir_budget::ConnectionFlags { server: Some("http://127.0.0.1:1".into()), ..Default::default() };
        let settings = HostSettings {
            pool: Pool::new(Rate::default()),
            scope: v1::Scope::default(),
            router_flags: Default::default(),
            connection: Default::default(),
            environment: Vec::new(),
            validity,
            call_observer: None,
            metering: Metering::new(unused.load().await.unwrap(), std::sync::Arc::new(|| false), String::new(), None),
            argo: Default::default(),
            lists_on_demand: false,
        };
        let (host, events) = Host::new(settings, Vec::new());
        host.start();
        let mut scene = Self { host, events, lease, folder };
        scene.reserve(10.0).await;
        scene
    }

    /// Returns once the session with that grant has begun.
    async fn reserve(&mut self, qps: f64) {
        let budget =
            PluginBudget { mode: Some(Mode::Reserved), max_qps: Some(qps), burst: Some(1), ..Default::default() };
        let socket = Some(self.folder.path().join("socket"));
        let plugin = PluginConfig { name: ROUTER.into(), socket, budget, ..Default::default() };
        self.host.reconfigure(Rate::default(), vec![plugin]);
        assert_eq!(self.events.recv().await.unwrap().kind, EventKind::SessionStarted);
    }

    async fn apply(&self, request: ApplyRequest) -> Result<ApplyResponse, CallError> {
        self.host.apply(ROUTER, request, String::new, Lane::Progress.into()).await
    }

    async fn apply_as_the_lease_runs_out(&self) -> CallError {
        self.lease.send_replace(Some(Instant::now() + Duration::from_secs(1)));
        self.apply(ApplyRequest::default()).await.unwrap_err()
    }

    fn controller_qps(&self) -> f64 {
        self.host.context.pool.report().accounts[0].grant.unwrap().rate.qps
    }
}

#[tokio::test]
async fn a_thousand_calls_can_be_open_at_once() {
    let scene = Scene::new(0).await;
    let answers = join_all((0..CONCURRENT_CALLS).map(|_| scene.apply(ApplyRequest::default()))).await;
    assert!(answers.into_iter().all(|answer| answer.unwrap().verdict() == Verdict::Applied));
}

#[tokio::test]
async fn a_call_ends_with_the_lease_and_tells_a_wait_for_budget_from_a_hang() {
    let (hung, waiting) = (Scene::new(0).await, Scene::new(3).await);
    assert_eq!(hung.apply_as_the_lease_runs_out().await, CallError::TimedOut { router: ROUTER.into() });
    assert_eq!(
        waiting.apply_as_the_lease_runs_out().await.to_string(),
        "plugin scripted is waiting for its own budget of 10 QPS (plugins[scripted].budget.maxQps)"
    );
    hung.lease.send_replace(None);
    assert_eq!(hung.apply(ApplyRequest::default()).await, Err(CallError::NotLeading));
}

#[tokio::test]
async fn a_reservation_changes_by_a_new_session_and_returns_when_the_plugin_is_removed() {
    let mut scene = Scene::new(0).await;
    assert_eq!(scene.controller_qps(), 30.0);
    scene.reserve(25.0).await;
    assert_eq!((scene.controller_qps(), scene.host.report()[0].restarts), (15.0, 0));

    scene.host.reconfigure(Rate::default(), Vec::new());
    assert!(matches!(scene.apply(ApplyRequest::default()).await, Err(CallError::NotConfigured { .. })));
    scene.host.stop().await;
    assert_eq!(scene.controller_qps(), 40.0);
}

#[tokio::test]
async fn a_missing_capability_and_a_failed_call_are_put_in_words() {
    let scene = Scene::new(0).await;
    let traffic = v1::Traffic { mirror_rules: vec![v1::MirrorRule::default()], ..Default::default() };
    let answer = scene.apply(ApplyRequest { traffic: Some(traffic), ..Default::default() }).await.unwrap();
    assert_eq!(
        (answer.verdict(), &*answer.reason),
        (Verdict::Invalid, "plugin scripted does not support setMirrorRoute")
    );
    let failure = scene.host.release(ROUTER, Default::default(), Lane::Progress.into()).await.unwrap_err();
    assert_eq!(failure.to_string(), "plugin scripted failed: on purpose");
}
