//! Several routers, or a metric provider or a step, in one process.

use futures::FutureExt;
use futures::future::BoxFuture;

use crate::metric::AnyMetricProvider;
use crate::step::AnyStep;
use crate::v1::{ApplyRequest, ApplyResponse, Capability, ReleaseRequest, ReleaseResponse};
use crate::{MetricProvider, Router, Session, Step};

/// The routers of one plugin. They share its session and its budget, and each is started by its first call, so one
/// that no Rollout names costs nothing. Serve it with [`crate::run_bundle`].
pub struct Bundle {
    pub(crate) name: &'static str,
    pub(crate) version: &'static str,
    pub(crate) members: Vec<Member>,
    pub(crate) metric: Option<(Start<dyn AnyMetricProvider>, &'static [Capability])>,
    pub(crate) step: Option<Start<dyn AnyStep>>,
}

type Start<T> = fn(Session) -> Box<T>;

#[derive(Clone, Copy)]
pub(crate) struct Member {
    /// None for a plugin's only router, which answers to whatever name it is configured under.
    pub router: Option<&'static str>,
    pub capabilities: &'static [Capability],
    pub needed_qps: f64,
    pub start: fn(Session) -> Box<dyn AnyRouter>,
}

impl Bundle {
    /// The binary's name and version, which make the user agent.
    pub fn new(name: &'static str, version: &'static str) -> Self {
        Self { name, version, members: Vec::new(), metric: None, step: None }
    }

    /// Has `R` serve this key of `trafficRouting`.
    pub fn with<R: Router>(mut self, router: &'static str) -> Self {
        self.members.push(Member::of::<R>(Some(router)));
        self
    }

    /// Has `R` serve whatever name the plugin is configured under.
    pub fn with_router<R: Router>(mut self) -> Self {
        self.members.push(Member::of::<R>(None));
        self
    }

    pub fn with_metric<M: MetricProvider>(self) -> Self {
        Self { metric: Some((|session| Box::new(M::start(session)), M::CAPABILITIES)), ..self }
    }

    pub fn with_step<S: Step>(self) -> Self {
        Self { step: Some(|session| Box::new(S::start(session))), ..self }
    }
}

impl Member {
    fn of<R: Router>(router: Option<&'static str>) -> Self {
        let start = |session| Box::new(R::start(session)) as Box<dyn AnyRouter>;
        Self { router, capabilities: R::CAPABILITIES, needed_qps: R::NEEDED_QPS, start }
    }
}

/// A [`Router`] whose type is no longer known.
pub(crate) trait AnyRouter: Send + Sync {
    fn apply(&self, request: ApplyRequest) -> BoxFuture<'_, ApplyResponse>;
    fn release(&self, request: ReleaseRequest) -> BoxFuture<'_, ReleaseResponse>;
    fn replay_done(&self) -> BoxFuture<'_, ()>;
}

impl<R: Router> AnyRouter for R {
    fn apply(&self, request: ApplyRequest) -> BoxFuture<'_, ApplyResponse> {
        Router::apply(self, request).boxed()
    }

    fn release(&self, request: ReleaseRequest) -> BoxFuture<'_, ReleaseResponse> {
        Router::release(self, request).boxed()
    }

    fn replay_done(&self) -> BoxFuture<'_, ()> {
        Router::replay_done(self).boxed()
    }
}
