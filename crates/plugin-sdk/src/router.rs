//! The one trait that a plugin implements.

use crate::Session;
use crate::v1::{ApplyRequest, ApplyResponse, Capability, ReleaseRequest, ReleaseResponse};

/// A traffic router. One value is made for each session, and dropped when the session ends.
///
/// Calls for one Rollout come one at a time, and never an older after a newer. A call's future is dropped when the
/// call is cancelled, superseded or past its deadline. The SDK fills in `budget_wait_micros`.
pub trait Router: Send + Sync + Sized + 'static {
    /// The binary's name. With [`Self::VERSION`] it makes the user agent.
    const NAME: &'static str;
    const VERSION: &'static str;
    /// What the router can do beyond weighting a stable and a canary backend.
    const CAPABILITIES: &'static [Capability] = &[];
    /// The requests per second that it is sure of under contention, unless the operator sets `minQps`.
    const NEEDED_QPS: f64 = 1.0;

    /// Called once the grant is in. Tasks that it spawns should end when the value is dropped.
    fn start(session: Session) -> Self;

    /// Makes the Rollout's routes match the wanted state, writing only what differs.
    fn apply(&self, request: ApplyRequest) -> impl Future<Output = ApplyResponse> + Send;

    /// Lets go of a Rollout's routes.
    fn release(&self, request: ReleaseRequest) -> impl Future<Output = ReleaseResponse> + Send;

    /// Every Rollout that uses this router has been applied: the time for [`Session::report_unclaimed`].
    fn replay_done(&self) -> impl Future<Output = ()> + Send {
        async {}
    }
}
