//! Hands the live session's metric and step calls to those who serve them.

use std::sync::Arc;

use tonic::{Request, Response, Status};

use super::Plugin;
use super::conversation::Live;
use crate::metric::AnyMetricProvider;
use crate::v1::metric_service_server::MetricService;
use crate::v1::step_service_server::StepService;
use crate::v1::{
    Call, ExecuteRequest, ExecuteResponse, MeasureRequest, MeasureResponse, RolloutRef, TerminateRequest,
    TerminateResponse,
};

pub(super) struct Metrics(pub Arc<Plugin>);
pub(super) struct Steps(pub Arc<Plugin>);

#[tonic::async_trait]
impl MetricService for Metrics {
    async fn measure(&self, request: Request<MeasureRequest>) -> Result<Response<MeasureResponse>, Status> {
        let request = request.into_inner();
        let (live, call) = self.0.accept(request.call.clone())?;
        live.run(&call, &subject_of(&request), provider(&live)?.measure(request)).await
    }

    async fn terminate(&self, request: Request<TerminateRequest>) -> Result<Response<TerminateResponse>, Status> {
        let request = request.into_inner().measurement.unwrap_or_default();
        let (live, call) = self.0.accept(request.call.clone())?;
        let ended = live.run(&call, &subject_of(&request), provider(&live)?.terminate(request)).await?;
        Ok(ended.map(|()| TerminateResponse {}))
    }
}

#[tonic::async_trait]
impl StepService for Steps {
    async fn execute(&self, request: Request<ExecuteRequest>) -> Result<Response<ExecuteResponse>, Status> {
        let request = request.into_inner();
        let (live, call) = self.0.accept(request.call.clone())?;
        let step = live.step.as_deref().ok_or_else(|| Status::unimplemented("it is not a step plugin"))?;
        live.run(&call, &request.rollout.clone().unwrap_or_default(), step.execute(request)).await
    }
}

fn provider(live: &Live) -> Result<&dyn AnyMetricProvider, Status> {
    live.metric.as_deref().ok_or_else(|| Status::unimplemented("it is not a metric plugin"))
}

/// Calls take turns for each metric of a run, as others do for each Rollout.
fn subject_of(request: &MeasureRequest) -> RolloutRef {
    RolloutRef { uid: format!("{}/{}", request.run_uid, request.metric), ..RolloutRef::default() }
}

impl Live {
    async fn run<T>(
        &self,
        call: &Call,
        subject: &RolloutRef,
        work: impl Future<Output = T>,
    ) -> Result<Response<T>, Status> {
        let call = self.ended.run_until_cancelled(self.calls.run(call, subject, work));
        Ok(Response::new(call.await.ok_or_else(super::not_live)??.0))
    }
}
