//! The calls that a plugin can be asked to serve. Of a request's `call`, only `dry_run` is kept, and dropping the future
//! cancels the call. `whole` gives the Rollout or the run in JSON, for a plugin that asks for it.

use std::sync::Arc;
use std::time::Duration;

use rollweir_budget::Priority;
use rollweir_protocol::v1::metric_service_client::MetricServiceClient;
use rollweir_protocol::v1::step_service_client::StepServiceClient;
use rollweir_protocol::v1::traffic_service_client::TrafficServiceClient;
use rollweir_protocol::v1::{
    ApplyRequest, ApplyResponse, Capability, ExecuteRequest, ExecuteResponse, MeasureRequest, MeasureResponse, Offer,
    ReleaseRequest, ReleaseResponse, Service, TerminateRequest, Traffic, Verdict,
};

use crate::line::{CallError, Line};
use crate::{Host, offer};

/// Called once for each call that ran to its end.
pub type CallObserver = Arc<dyn Fn(&CallRecord<'_>) + Send + Sync>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CallRecord<'a> {
    pub router: &'a str,
    /// `apply`, `release`, `measure`, `terminate` or `step`.
    pub method: &'static str,
    /// The verdict, such as `applied`, or `answered`, or the kind of failure, such as `timed_out`.
    pub outcome: &'static str,
    pub elapsed: Duration,
}

impl Host {
    pub async fn apply(
        &self,
        router: &str,
        mut request: ApplyRequest,
        whole: impl FnOnce() -> String,
        priority: Priority,
    ) -> Result<ApplyResponse, CallError> {
        let line = self.line(router, Service::Traffic, priority).await?;
        if let Some(refusal) = request.traffic.as_ref().and_then(|traffic| refuse(router, &line.session.offer, traffic))
        {
            return Ok(refusal);
        }
        let offered = offer::capabilities(&line.session.offer, router).unwrap_or_default();
        request.rollout_json = offered.contains(&Capability::WholeObject).then(whole).unwrap_or_default();
        line.stamp(&mut request.call, router);
        let answer = line.wait(TrafficServiceClient::new(line.channel()).apply(line.timed(request))).await;
        self.observe(&line, "apply", answer.as_ref().map(|it| word_for(it.verdict())));
        answer
    }

    pub async fn release(
        &self,
        router: &str,
        mut request: ReleaseRequest,
        priority: Priority,
    ) -> Result<ReleaseResponse, CallError> {
        let line = self.line(router, Service::Traffic, priority).await?;
        if offer::capabilities(&line.session.offer, router).is_none() {
            return Err(CallError::NotConfigured { router: router.to_owned() });
        }
        line.stamp(&mut request.call, router);
        let answer = line.wait(TrafficServiceClient::new(line.channel()).release(line.timed(request))).await;
        self.observe(&line, "release", answer.as_ref().map(|it| word_for(it.verdict())));
        answer
    }

    pub async fn measure(
        &self,
        plugin: &str,
        mut request: MeasureRequest,
        whole: impl FnOnce() -> String,
        priority: Priority,
    ) -> Result<MeasureResponse, CallError> {
        let line = self.metric_line(plugin, &mut request, whole, priority).await?;
        let answer = line.wait(MetricServiceClient::new(line.channel()).measure(line.timed(request))).await;
        self.observe(&line, "measure", answer.as_ref().map(|_| "answered"));
        answer
    }

    pub async fn terminate(
        &self,
        plugin: &str,
        mut request: MeasureRequest,
        whole: impl FnOnce() -> String,
        priority: Priority,
    ) -> Result<(), CallError> {
        let line = self.metric_line(plugin, &mut request, whole, priority).await?;
        let request = line.timed(TerminateRequest { measurement: Some(request) });
        let answer = line.wait(MetricServiceClient::new(line.channel()).terminate(request)).await;
        self.observe(&line, "terminate", answer.as_ref().map(|_| "answered"));
        answer.map(drop)
    }

    async fn metric_line(
        &self,
        plugin: &str,
        request: &mut MeasureRequest,
        whole: impl FnOnce() -> String,
        priority: Priority,
    ) -> Result<Line, CallError> {
        let line = self.line(&self.known_as(Service::Metric, plugin), Service::Metric, priority).await?;
        let wants_whole = line.session.offer.capabilities().any(|it| it == Capability::WholeObject);
        request.run_json = wants_whole.then(whole).unwrap_or_default();
        line.stamp(&mut request.call, plugin);
        Ok(line)
    }

    /// None if the plugin is disabled, so that its steps pass.
    pub async fn step(
        &self,
        plugin: &str,
        mut request: ExecuteRequest,
        priority: Priority,
    ) -> Result<Option<ExecuteResponse>, CallError> {
        let name = self.known_as(Service::Step, plugin);
        if self.is_disabled(&name) {
            return Ok(None);
        }
        let line = self.line(&name, Service::Step, priority).await?;
        line.stamp(&mut request.call, plugin);
        let answer = line.wait(StepServiceClient::new(line.channel()).execute(line.timed(request))).await;
        self.observe(&line, "step", answer.as_ref().map(|_| "answered"));
        answer.map(Some)
    }

    fn observe(&self, line: &Line, method: &'static str, answer: Result<&'static str, &CallError>) {
        let outcome = answer.unwrap_or_else(|error| match error {
            CallError::WaitingForBudget { .. } => "waiting_for_budget",
            CallError::TimedOut { .. } => "timed_out",
            CallError::Superseded => "superseded",
            _ => "failed",
        });
        if let Some(observer) = &self.context.call_observer {
            observer(&CallRecord { router: &line.plugin.name, method, outcome, elapsed: line.began.elapsed() });
        }
    }
}

fn word_for(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Applied => "applied",
        Verdict::Pending => "pending",
        Verdict::Blocked => "blocked",
        Verdict::Invalid => "invalid",
        Verdict::Unspecified => "failed",
    }
}

/// The answer for a state that needs a capability which the plugin lacks. It would otherwise be silently ignored.
fn refuse(router: &str, offer: &Offer, traffic: &Traffic) -> Option<ApplyResponse> {
    let needs = [
        (!traffic.header_rules.is_empty(), Capability::HeaderRules, "setHeaderRoute"),
        (!traffic.mirror_rules.is_empty(), Capability::MirrorRules, "setMirrorRoute"),
        (!traffic.additional.is_empty(), Capability::AdditionalBackends, "weighted experiment templates"),
    ];
    let reason = match offer::capabilities(offer, router) {
        Some(offered) => {
            let (.., feature) =
                needs.into_iter().find(|(needed, capability, _)| *needed && !offered.contains(capability))?;
            format!("plugin {router} does not support {feature}")
        }
        None => format!("{} does not serve the router {router}", offer.name),
    };
    Some(ApplyResponse { verdict: Verdict::Invalid.into(), reason, ..Default::default() })
}
