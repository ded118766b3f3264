//! The trait that a step plugin implements.

use futures::FutureExt;
use futures::future::BoxFuture;

use crate::Session;
use crate::v1::{ExecuteRequest, ExecuteResponse};

/// One value is made for each session. Calls for one Rollout come one at a time, and a call's future is dropped when
/// the call is cancelled, superseded or past its deadline.
pub trait Step: Send + Sync + Sized + 'static {
    fn start(session: Session) -> Self;

    /// Runs, terminates or aborts a step, as `request.operation()` says.
    fn execute(&self, request: ExecuteRequest) -> impl Future<Output = ExecuteResponse> + Send;
}

/// A [`Step`] whose type is no longer known.
pub(crate) trait AnyStep: Send + Sync {
    fn execute(&self, request: ExecuteRequest) -> BoxFuture<'_, ExecuteResponse>;
}

impl<S: Step> AnyStep for S {
    fn execute(&self, request: ExecuteRequest) -> BoxFuture<'_, ExecuteResponse> {
        Step::execute(self, request).boxed()
    }
}
