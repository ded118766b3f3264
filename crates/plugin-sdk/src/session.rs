//! What a router can reach during a session: the cluster, within the budget, and the controller.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use rollweir_budget::{Cluster, Lane, Permit, Priority};
use tokio::sync::mpsc::UnboundedSender;

use crate::v1::open_response::Message;
use crate::v1::{self, Notice, ObjectRef, RolloutRef, Scope, Unclaimed};

/// Outside a call a plugin fills its caches, which every call waits for.
const BACKGROUND: Lane = Lane::Recovery;

/// Argo's router flags that the operator gave the controller, by name without the dashes.
pub type RouterFlags = HashMap<String, String>;

/// What a plugin tells the controller of itself, every second.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Health {
    /// It cannot serve calls yet. They wait.
    pub starting: bool,
    /// Why it cannot serve calls. It counts as down until this is empty again.
    pub trouble: String,
    /// A rate limiter of its own holds its calls up.
    pub at_own_limiter: bool,
}

type HealthCheck = Box<dyn Fn() -> Health + Send + Sync>;

/// A handle on the current session. Once that has ended, nothing is sent through it.
///
/// A request sent from a call's own task has that call's priority, and may write. Any other may only read, as may
/// those of a dry run.
#[derive(Clone)]
pub struct Session {
    scope: Arc<Scope>,
    flags: Arc<RouterFlags>,
    /// Empty unless the plugin serves several.
    router: &'static str,
    cluster: Cluster,
    client: kube::Client,
    outbox: Outbox,
    health: Arc<OnceLock<HealthCheck>>,
}

impl Session {
    pub(crate) fn new(scope: Scope, flags: RouterFlags, cluster: Cluster, outbox: Outbox) -> Self {
        let client = cluster.client(BACKGROUND);
        Self {
            scope: Arc::new(scope),
            flags: Arc::new(flags),
            router: "",
            client,
            cluster,
            outbox,
            health: Arc::default(),
        }
    }

    pub(crate) fn of_router(&self, router: &'static str) -> Self {
        Self { router, ..self.clone() }
    }

    /// Has `check` asked at each ping. The first one given stays for the session.
    pub fn report_health(&self, check: impl Fn() -> Health + Send + Sync + 'static) {
        self.health.get_or_init(|| Box::new(check));
    }

    pub(crate) fn health(&self) -> Health {
        self.health.get().map(|check| check()).unwrap_or_default()
    }

    /// A client whose every request waits for budget.
    pub fn client(&self) -> kube::Client {
        self.client.clone()
    }

    /// The same for work that goes on after a call, and should be no more urgent than that call was.
    pub fn client_at(&self, priority: v1::Priority) -> kube::Client {
        self.cluster.client(Priority::from(priority).lane)
    }

    pub fn flags(&self) -> &RouterFlags {
        &self.flags
    }

    /// Waits for budget ahead of [`Self::send`], so that a write can be worked out after the wait, from fresh data.
    /// Dropping the future, or the unspent permit, costs nothing.
    pub async fn reserve(&self) -> Permit {
        self.cluster.reserve(BACKGROUND).await
    }

    /// Sends one request, once, and reads the whole answer, whatever its status.
    pub async fn send(
        &self,
        permit: Permit,
        request: http::Request<Vec<u8>>,
    ) -> Result<http::Response<Bytes>, kube::Error> {
        self.cluster.send(permit, request).await
    }

    /// The one namespace that the controller manages. `None` means all.
    pub fn namespace(&self) -> Option<&str> {
        Some(self.scope.namespace.as_str()).filter(|namespace| !namespace.is_empty())
    }

    /// The controller's `--instance-id`. Empty for the default instance.
    pub fn instance_id(&self) -> &str {
        &self.scope.instance_id
    }

    /// Tells the controller that a route of this Rollout changed, so that it calls again.
    pub fn notify(&self, rollout: RolloutRef) {
        self.outbox.send(Message::Notice(Notice { rollout: Some(rollout), router: self.router.into() }));
    }

    /// Tells the controller of objects that bear this Rollout's mark although no call has claimed them.
    pub fn report_unclaimed(&self, rollout: RolloutRef, objects: Vec<ObjectRef>) {
        let unclaimed = Unclaimed { rollout: Some(rollout), objects, router: self.router.into() };
        self.outbox.send(Message::Unclaimed(unclaimed));
    }
}

/// The plugin's side of the session stream.
#[derive(Clone)]
pub(crate) struct Outbox(pub UnboundedSender<Message>);

impl Outbox {
    pub fn send(&self, message: Message) {
        // After the session nobody listens, and the next one begins with a replay.
        let _ = self.0.send(message);
    }
}
