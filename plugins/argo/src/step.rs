//! Argo's step plugins.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Error, Result};
use gobwire::Gob;
use rollweir_plugin_sdk::v1::{ExecuteRequest, ExecuteResponse, Operation, Phase};
use rollweir_plugin_sdk::{Session, Step};
use serde_json::{Value, json};

use crate::bridge::Bridge;
use crate::brief::Kind;
use crate::gob::{Arguments, RpcError};
use crate::metric::phase_named;
use crate::traffic::rollout_from;

pub struct Steps(Arc<Bridge>);

#[derive(Default, Gob)]
struct Response {
    result: StepResult,
    error: RpcError,
}

#[derive(Default, Gob)]
struct StepResult {
    phase: String,
    message: String,
    /// In nanoseconds.
    requeue_after: i64,
    status: Vec<u8>,
}

impl Step for Steps {
    fn start(session: Session) -> Self {
        Self(Bridge::in_session(&session))
    }

    async fn execute(&self, request: ExecuteRequest) -> ExecuteResponse {
        let failed = |error: Error| ExecuteResponse {
            phase: Phase::Error.into(),
            message: format!("{error:#}"),
            ..ExecuteResponse::default()
        };
        self.try_execute(request).await.unwrap_or_else(failed)
    }
}

impl Steps {
    async fn try_execute(&self, request: ExecuteRequest) -> Result<ExecuteResponse> {
        let (method, name) = match request.operation() {
            Operation::Run | Operation::Unspecified => ("Plugin.Run", "step.RunArgs"),
            Operation::Terminate => ("Plugin.Terminate", "step.TerminateArgs"),
            Operation::Abort => ("Plugin.Abort", "step.AbortArgs"),
        };
        let [config, status] = [&request.config_json, &request.status_json]
            .map(|text| serde_json::from_str::<Value>(text).unwrap_or_default());
        let context =
            json!({"pluginName": request.call.unwrap_or_default().router, "config": config, "status": status});
        let arguments = json!({"rollout": rollout_from(&request.rollout_json), "context": context});
        let plugin = self.0.plugin(Kind::Step).map_err(Error::msg)?;
        let Response { result, error } = plugin.call(method, &Arguments(name, &arguments)).await?;
        error.into_result()?;
        let seconds = Duration::from_nanos(result.requeue_after.try_into().unwrap_or(0)).as_secs_f64().ceil();
        Ok(ExecuteResponse {
            phase: if result.phase.is_empty() { Phase::Unspecified } else { phase_named(&result.phase)? }.into(),
            message: result.message,
            status_json: String::from_utf8_lossy(&result.status).into_owned(),
            requeue_after_seconds: seconds as u32,
        })
    }
}
