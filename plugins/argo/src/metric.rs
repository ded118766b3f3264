//! Argo's metric plugins, which judge the conditions themselves.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Error, Result, bail};
use gobwire::{GoTime, Gob};
use jiff::Timestamp;
use rollweir_plugin_sdk::v1::{Capability, MeasureRequest, MeasureResponse, Phase};
use rollweir_plugin_sdk::{MetricProvider, Session};
use serde_json::{Value, json};

use crate::bridge::Bridge;
use crate::brief::Kind;
use crate::gob::{Arguments, RpcError};

pub struct Metric(Arc<Bridge>);

#[derive(Default, Gob)]
struct Measurement {
    phase: String,
    message: String,
    value: String,
    metadata: HashMap<String, String>,
    resume_at: Option<GoTime>,
}

impl MetricProvider for Metric {
    const CAPABILITIES: &'static [Capability] = &[Capability::WholeObject];

    fn start(session: Session) -> Self {
        Self(Bridge::in_session(&session))
    }

    async fn measure(&self, request: MeasureRequest) -> MeasureResponse {
        let failed = |error: Error| MeasureResponse {
            phase: Phase::Error.into(),
            message: format!("{error:#}"),
            ..MeasureResponse::default()
        };
        self.try_measure(&request).await.unwrap_or_else(failed)
    }

    async fn terminate(&self, request: MeasureRequest) {
        if let Ok(plugin) = self.0.plugin(Kind::MetricProvider) {
            let arguments = arguments(&request);
            let _ =
                plugin.call::<Measurement>("Plugin.Terminate", &Arguments("TerminateAndResumeArgs", &arguments)).await;
        }
    }
}

impl Metric {
    async fn try_measure(&self, request: &MeasureRequest) -> Result<MeasureResponse> {
        let (plugin, arguments) = (self.0.plugin(Kind::MetricProvider).map_err(Error::msg)?, arguments(request));
        let mut results = arguments["analysisRun"]["status"]["metricResults"].as_array().into_iter().flatten();
        let earlier = results.find(|result| result["name"] == *request.metric);
        let count = earlier.and_then(|result| result["measurements"].as_array()).map_or(0, Vec::len);
        let is_new = request.unfinished_json.is_empty();

        let mut result_metadata = HashMap::new();
        if count == 0 {
            result_metadata = plugin.call("Plugin.GetMetadata", &Arguments("GetMetadataArgs", &arguments)).await?;
        } else if is_new && count >= request.retention as usize {
            let collected: RpcError =
                plugin.call("Plugin.GarbageCollect", &Arguments("GarbageCollectArgs", &arguments)).await?;
            if collected.into_result().is_err() {
                // Its words could quote a Secret.
                tracing::warn!("the plugin cannot collect the garbage of AnalysisRun {}", request.run);
            }
        }
        let (method, name) =
            if is_new { ("Plugin.Run", "RunArgs") } else { ("Plugin.Resume", "TerminateAndResumeArgs") };
        let Measurement { phase, message, value, metadata, resume_at } =
            plugin.call(method, &Arguments(name, &arguments)).await?;
        let seconds = resume_at.map_or(0, |time| time.unix().saturating_sub(Timestamp::now().as_second()).max(1));
        let resume_after_seconds = seconds.try_into().unwrap_or(u32::MAX);
        let phase = phase_named(&phase)?.into();
        Ok(MeasureResponse { phase, value, message, metadata, resume_after_seconds, result_metadata })
    }
}

/// Those of every method. Each takes the ones that its struct has.
fn arguments(request: &MeasureRequest) -> Value {
    let [run, metric, measurement] = [&request.run_json, &request.metric_json, &request.unfinished_json]
        .map(|text| serde_json::from_str::<Value>(text).unwrap_or_default());
    json!({"analysisRun": run, "metric": metric, "measurement": measurement, "limit": request.retention})
}

pub fn phase_named(name: &str) -> Result<Phase> {
    Ok(match name {
        "Pending" | "Running" => Phase::Running,
        "Successful" => Phase::Successful,
        "Failed" => Phase::Failed,
        "Error" => Phase::Error,
        "Inconclusive" => Phase::Inconclusive,
        _ => bail!("the plugin answered with the phase {name:?}"),
    })
}
