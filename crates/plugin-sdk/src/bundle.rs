//! Several routers in one process.

use futures::FutureExt;
use futures::future::BoxFuture;

use crate::v1::{ApplyRequest, ApplyResponse, Capability, ReleaseRequest, ReleaseResponse};
use crate::{Router, Session};

/// The routers of one plugin. They share its session and its budget, and each is started by its first call, so one
/// that no Rollout names costs nothing. Serve it with [`crate::run_bundle`].
pub struct Bundle {
    pub(crate) name: &'static str,
    pub(crate) version: &'static str,
    pub(crate) members: Vec<Member>,
}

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
        Self { name, version, members: Vec::new() }
    }

    /// Has `R` serve this key of `trafficRouting`.
    pub fn with<R: Router>(mut self, router: &'static str) -> Self {
        self.members.push(Member::of::<R>(Some(router)));
        self
    }

    pub(crate) fn only<R: Router>() -> Self {
        Self { name: R::NAME, version: R::VERSION, members: vec![Member::of::<R>(None)] }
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
