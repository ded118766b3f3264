//! Hands the live session's traffic calls to its router.

use std::sync::Arc;
use std::time::Duration;

use rollweir_process::logs::object_span;
use rollweir_protocol::micros;
use tonic::{Request, Response, Status};
use tracing::Instrument;

use super::Plugin;
use super::conversation::Live;
use crate::Router;
use crate::v1::traffic_service_server::TrafficService;
use crate::v1::{ApplyRequest, ApplyResponse, Call, ReleaseRequest, ReleaseResponse, RolloutRef};

pub(super) struct Traffic<R>(pub Arc<Plugin<R>>);

#[tonic::async_trait]
impl<R: Router> TrafficService for Traffic<R> {
    async fn apply(&self, request: Request<ApplyRequest>) -> Result<Response<ApplyResponse>, Status> {
        let request = request.into_inner();
        let accepted = self.accept(request.call.clone(), request.rollout.clone())?;
        let (response, waited) = accepted.run(accepted.live.router.apply(request)).await?;
        Ok(Response::new(ApplyResponse { budget_wait_micros: micros(waited), ..response }))
    }

    async fn release(&self, request: Request<ReleaseRequest>) -> Result<Response<ReleaseResponse>, Status> {
        let request = request.into_inner();
        let accepted = self.accept(request.call.clone(), request.rollout.clone())?;
        let (response, waited) = accepted.run(accepted.live.router.release(request)).await?;
        Ok(Response::new(ReleaseResponse { budget_wait_micros: micros(waited), ..response }))
    }
}

impl<R> Traffic<R> {
    fn accept(&self, call: Option<Call>, rollout: Option<RolloutRef>) -> Result<Accepted<R>, Status> {
        let (call, rollout) =
            call.zip(rollout).ok_or_else(|| Status::invalid_argument("call and rollout are needed"))?;
        let live = self.0.live.lock().clone().filter(|live| live.id == call.session_id).ok_or_else(not_live)?;
        Ok(Accepted { live, call, rollout })
    }
}

/// A call that belongs to the live session.
struct Accepted<R> {
    live: Arc<Live<R>>,
    call: Call,
    rollout: RolloutRef,
}

impl<R> Accepted<R> {
    async fn run<T>(&self, work: impl Future<Output = T>) -> Result<(T, Duration), Status> {
        let work = work.instrument(object_span("Rollout", &self.rollout.namespace, &self.rollout.name));
        let call = self.live.calls.run(&self.call, &self.rollout, work);
        self.live.ended.run_until_cancelled(call).await.ok_or_else(not_live)?
    }
}

fn not_live() -> Status {
    Status::failed_precondition("the call does not belong to the live session")
}
