//! Makes a plugin of a [`RouteEditor`].

use std::sync::Arc;

use tokio::task::JoinSet;

use super::access::SessionAccess;
use super::editor::RouteEditor;
use super::kind::Key;
use super::object::Object;
use super::reconciler::RouteReconciler;
use super::state::State;
use super::watch::Follower;
use crate::v1::{ApplyRequest, ApplyResponse, Capability, ReleaseRequest, ReleaseResponse};
use crate::{Router, Session};

/// The [`Router`] of a plugin that edits objects: `rollweir_plugin_sdk::run::<Routes<MyEditor>>()`.
pub struct Routes<E: RouteEditor> {
    reconciler: Arc<RouteReconciler<E, SessionAccess>>,
    /// They end when this is dropped, with the session.
    _tasks: JoinSet<()>,
}

impl<E: RouteEditor> Routes<E> {
    /// An object as the watch cache holds it, for a [`Router`] that wraps this one.
    pub fn cached(&self, key: &Key) -> Option<Object> {
        self.reconciler.with(|state| state.store.unpack(key))
    }
}

impl<E: RouteEditor> Router for Routes<E> {
    const NAME: &'static str = E::NAME;
    const VERSION: &'static str = E::VERSION;
    const CAPABILITIES: &'static [Capability] = E::CAPABILITIES;

    fn start(session: Session) -> Self {
        let scope = session.namespace().map(str::to_owned);
        let reconciler =
            Arc::new(RouteReconciler::new(SessionAccess { session, field_manager: E::FIELD_MANAGER }, scope));
        let watches = E::KINDS
            .iter()
            .chain(E::CONSULTED_KINDS)
            .map(|kind| Follower { reconciler: Arc::clone(&reconciler), kind }.run());
        let mut tasks: JoinSet<()> = watches.collect();
        tasks.spawn(catch_up(reconciler.clone()));
        Self { _tasks: tasks, reconciler }
    }

    async fn apply(&self, request: ApplyRequest) -> ApplyResponse {
        self.reconciler.apply(request).await
    }

    async fn release(&self, request: ReleaseRequest) -> ReleaseResponse {
        self.reconciler.release(request).await
    }

    async fn replay_done(&self) {
        self.reconciler.with(State::end_replay);
    }
}

async fn catch_up<E: RouteEditor>(reconciler: Arc<RouteReconciler<E, SessionAccess>>) {
    loop {
        reconciler.until(|state| !state.untold.is_empty()).await;
        tokio::task::yield_now().await;
        reconciler.with(State::catch_up);
    }
}
