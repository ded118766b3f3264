//! Hands the live session's traffic calls to its router.

use std::sync::Arc;
use std::time::Duration;

use rollweir_process::logs::object_span;
use rollweir_protocol::micros;
use tonic::{Request, Response, Status};
use tracing::Instrument;

use super::conversation::Live;
use super::seat::Seat;
use super::{Plugin, not_live};
use crate::v1::traffic_service_server::TrafficService;
use crate::v1::{ApplyRequest, ApplyResponse, Call, ReleaseRequest, ReleaseResponse, RolloutRef};

pub(super) struct Traffic(pub Arc<Plugin>);

#[tonic::async_trait]
impl TrafficService for Traffic {
    async fn apply(&self, request: Request<ApplyRequest>) -> Result<Response<ApplyResponse>, Status> {
        let request = request.into_inner();
        let accepted = self.accept(request.call.clone(), request.rollout.clone())?;
        let (response, waited) = accepted.run(accepted.seat().router().apply(request)).await?;
        Ok(Response::new(ApplyResponse { budget_wait_micros: micros(waited), ..response }))
    }

    async fn release(&self, request: Request<ReleaseRequest>) -> Result<Response<ReleaseResponse>, Status> {
        let request = request.into_inner();
        let accepted = self.accept(request.call.clone(), request.rollout.clone())?;
        let (response, waited) = accepted.run(accepted.seat().router().release(request)).await?;
        Ok(Response::new(ReleaseResponse { budget_wait_micros: micros(waited), ..response }))
    }
}

impl Traffic {
    fn accept(&self, call: Option<Call>, rollout: Option<RolloutRef>) -> Result<Accepted, Status> {
        let rollout = rollout.ok_or_else(|| Status::invalid_argument("rollout is needed"))?;
        let (live, call) = self.0.accept(call)?;
        let router = if call.router.is_empty() { &live.name } else { &call.router };
        let seat = live.seats.iter().position(|seat| seat.serves(router));
        let seat = seat.ok_or_else(|| Status::not_found(format!("it does not serve the router {router}")))?;
        Ok(Accepted { live, seat, call, rollout })
    }
}

/// A call that belongs to the live session.
struct Accepted {
    live: Arc<Live>,
    /// The index of its router's.
    seat: usize,
    call: Call,
    rollout: RolloutRef,
}

impl Accepted {
    fn seat(&self) -> &Seat {
        &self.live.seats[self.seat]
    }

    async fn run<T>(&self, work: impl Future<Output = T>) -> Result<(T, Duration), Status> {
        let work = work.instrument(object_span("Rollout", &self.rollout.namespace, &self.rollout.name));
        let call = self.seat().calls.run(&self.call, &self.rollout, work);
        self.live.ended.run_until_cancelled(call).await.ok_or_else(not_live)?
    }
}
