//! Has a plugin take a measurement, or give one up.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use rollweir_api::AnalysisPhase;
use rollweir_api::analysis::CachedRun;
use rollweir_engine::analysis::{Outcome, PluginMeasurement, PluginRequest, Prepared, Probe};
use rollweir_engine::plan::Lane;
use rollweir_plugin_host::CallError;
use rollweir_protocol::v1::{MeasureRequest, MeasureResponse, Phase};
use serde_json::json;

use super::measure::Attempt;
use super::worker::Crashed;
use crate::executor::priority;

const RETRY: Duration = Duration::from_secs(1);
/// A shorter wait is not worth a write of the status.
const LONG_WAIT: Duration = Duration::from_secs(5);

impl Attempt<'_> {
    /// A plugin that is down says nothing about a release, so it is waited for as a provider's rate limit is.
    pub async fn ask_plugin(
        &mut self,
        plugin: &str,
        request: MeasureRequest,
        prepared: Prepared,
    ) -> Result<Outcome, Crashed> {
        // The plugin may take minutes, and holds little of our memory meanwhile.
        self.seat = None;
        let (context, run) = (&self.measurer.context, self.run);
        let answer = loop {
            let answer = context.host.measure(plugin, request.clone(), || whole(run), priority(Lane::Measurement, 0));
            match answer.await {
                Err(error @ (CallError::Down { .. } | CallError::WaitingForBudget { .. }))
                    if self.began.elapsed() < context.settings.borrow().analysis.throttled_for =>
                {
                    if self.began.elapsed() >= LONG_WAIT {
                        (self.waits)(error.to_string());
                    }
                    tokio::time::sleep(RETRY).await;
                }
                answer => break answer,
            }
        };
        let judge = move || match answer {
            Ok(response) => prepared.take_in(measurement(response), Timestamp::now()),
            Err(error) => prepared.failed(&error.to_string(), Timestamp::now()),
        };
        self.measurer.heavy.run(self.share.heavy_turn(), judge).await
    }

    pub async fn tell_of_end(&self, plugin: &str, request: MeasureRequest) {
        let told =
            self.measurer.context.host.terminate(plugin, request, || whole(self.run), priority(Lane::Progress, 0));
        // It is optional, and its error could quote a Secret.
        let _ = told.await;
    }
}

pub fn request(run: &CachedRun, probe: &Probe, asked: &PluginRequest) -> MeasureRequest {
    MeasureRequest {
        call: None,
        namespace: run.metadata.namespace.to_string(),
        run: run.metadata.name.clone(),
        run_uid: run.metadata.uid.clone(),
        metric: probe.metric.clone(),
        config_json: asked.metric["provider"]["plugin"][&asked.plugin].to_string(),
        metric_json: asked.metric.to_string(),
        unfinished_json: asked.unfinished.as_ref().map(|it| json!(it).to_string()).unwrap_or_default(),
        retention: asked.retention.try_into().unwrap_or(u32::MAX),
        run_json: String::new(),
    }
}

fn whole(run: &CachedRun) -> String {
    let (spec, status) = run.live.as_ref().map(|live| (&live.spec, &live.status)).unzip();
    let whole = json!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "AnalysisRun",
        "metadata": run.metadata, "spec": spec, "status": status,
    });
    whole.to_string()
}

fn measurement(response: MeasureResponse) -> PluginMeasurement {
    let phase = match Phase::try_from(response.phase) {
        Ok(Phase::Unspecified) => None,
        Ok(Phase::Running) => Some(AnalysisPhase::Running),
        Ok(Phase::Successful) => Some(AnalysisPhase::Successful),
        Ok(Phase::Failed) => Some(AnalysisPhase::Failed),
        Ok(Phase::Inconclusive) => Some(AnalysisPhase::Inconclusive),
        Ok(Phase::Error) | Err(_) => Some(AnalysisPhase::Error),
    };
    let seconds = Some(response.resume_after_seconds).filter(|seconds| *seconds > 0);
    PluginMeasurement {
        phase,
        value: response.value,
        message: response.message,
        metadata: response.metadata.into_iter().collect(),
        resume_after: seconds.map(|seconds| SignedDuration::from_secs(seconds.into())),
        result_metadata: response.result_metadata.into_iter().collect(),
    }
}
