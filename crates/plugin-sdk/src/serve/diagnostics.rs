//! The plugin's metrics and CPU profile, which the controller's admin port serves.

use std::time::Duration;

use rollweir_budget::RequestRecord;
use rollweir_process::metrics::prometheus_client::metrics::counter::Counter;
use rollweir_process::metrics::prometheus_client::metrics::family::Family;
use rollweir_process::metrics::{self, Registry};
use rollweir_process::profile;
use tonic::{Request, Response, Status};

use crate::v1::diagnostics_service_server::DiagnosticsService;
use crate::v1::{GetMetricsRequest, GetMetricsResponse, GetProfileRequest, GetProfileResponse};

pub(super) struct Diagnostics {
    registry: Registry,
    requests: Family<[(&'static str, String); 3], Counter>,
}

impl Diagnostics {
    pub fn new() -> Self {
        let (mut registry, requests) = (metrics::registry(), Family::default());
        registry.register("rollweir_plugin_k8s_requests", "A plugin's requests to the API server", requests.clone());
        Self { registry, requests }
    }

    pub fn count(&self, request: &RequestRecord) {
        let status = request.status.unwrap_or(0).to_string();
        let labels =
            [("kind", request.resource.to_owned()), ("verb", request.verb.to_owned()), ("status_code", status)];
        self.requests.get_or_create(&labels).inc();
    }
}

#[tonic::async_trait]
impl DiagnosticsService for Diagnostics {
    async fn get_metrics(&self, _: Request<GetMetricsRequest>) -> Result<Response<GetMetricsResponse>, Status> {
        Ok(Response::new(GetMetricsResponse { text: metrics::render(&self.registry) }))
    }

    async fn get_profile(&self, request: Request<GetProfileRequest>) -> Result<Response<GetProfileResponse>, Status> {
        let duration = Duration::from_secs(request.into_inner().seconds.into());
        let profile = profile::cpu(duration).await.map_err(|error| Status::unavailable(error.to_string()))?;
        Ok(Response::new(GetProfileResponse { profile }))
    }
}
