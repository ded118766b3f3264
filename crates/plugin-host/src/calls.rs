//! Traffic calls: each is stamped with its session, sequence and deadline, and any failure is put in words for a status.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use rollweir_budget::Priority;
use rollweir_protocol::unix_micros_after;
use rollweir_protocol::v1::traffic_service_client::TrafficServiceClient;
use rollweir_protocol::v1::{
    ApplyRequest, ApplyResponse, Call, Capability, Offer, ReleaseRequest, ReleaseResponse, Traffic, Verdict,
};
use tokio::time::{Instant, timeout, timeout_at};
use tonic::{Code, Request};

use crate::loss::{Loss, describe};
use crate::plugin::{LiveSession, Plugin, Status};
use crate::{Host, offer};

const LONGEST_CALL: Duration = Duration::from_secs(10);

/// How long a call waits for a plugin that is starting.
const LONGEST_START: Duration = Duration::from_secs(12);

/// A call's deadline comes this long before the end of the lease's validity.
const LEASE_MARGIN: Duration = Duration::from_millis(100);

/// The plugin's timer and ours do not ring together.
const TIMER_SKEW: Duration = Duration::from_millis(50);

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum CallError {
    #[error(
        "no plugin is configured for the router {router}; add one under plugins in the controller's config, \
         or turn it on in the chart's values"
    )]
    NotConfigured { router: String },
    #[error("plugin {router} is unavailable: {reason}")]
    Down { router: String, reason: String },
    /// The deadline passed while the plugin queued for budget. Nothing is wrong: call again.
    #[error("{cause}")]
    WaitingForBudget { cause: String },
    #[error("plugin {router} did not answer in time")]
    TimedOut { router: String },
    #[error("a newer call to the plugin took this one's place")]
    Superseded,
    #[error("the controller does not hold the leader's lease")]
    NotLeading,
    #[error("plugin {router} failed: {message}")]
    Failed { router: String, message: String },
}

/// Called once for each call that ran to its end.
pub type CallObserver = Arc<dyn Fn(&CallRecord<'_>) + Send + Sync>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CallRecord<'a> {
    pub router: &'a str,
    /// `apply` or `release`.
    pub method: &'static str,
    /// The verdict, such as `applied`, or the kind of failure, such as `timed_out`.
    pub outcome: &'static str,
    pub elapsed: Duration,
}

impl Host {
    /// Of `request.call`, only `dry_run` is kept. Dropping the future cancels the call.
    pub async fn apply(
        &self,
        router: &str,
        mut request: ApplyRequest,
        priority: Priority,
    ) -> Result<ApplyResponse, CallError> {
        let line = self.line(router).await?;
        if let Some(refusal) = request.traffic.as_ref().and_then(|traffic| refuse(router, &line.session.offer, traffic))
        {
            return Ok(refusal);
        }
        line.stamp(&mut request.call, router, priority);
        let answer = line.wait(line.client().apply(line.timed(request))).await;
        self.observe(&line, "apply", answer.as_ref().map(ApplyResponse::verdict));
        answer
    }

    /// Of `request.call`, only `dry_run` is kept. Dropping the future cancels the call.
    pub async fn release(
        &self,
        router: &str,
        mut request: ReleaseRequest,
        priority: Priority,
    ) -> Result<ReleaseResponse, CallError> {
        let line = self.line(router).await?;
        if offer::capabilities(&line.session.offer, router).is_none() {
            return Err(CallError::NotConfigured { router: router.to_owned() });
        }
        line.stamp(&mut request.call, router, priority);
        let answer = line.wait(line.client().release(line.timed(request))).await;
        self.observe(&line, "release", answer.as_ref().map(ReleaseResponse::verdict));
        answer
    }

    async fn line(&self, router: &str) -> Result<Line, CallError> {
        self.wake(router);
        let plugin = self.plugin(router)?;
        let mut status = plugin.status.subscribe();
        let _ = timeout(LONGEST_START, status.wait_for(|status| !matches!(status, Status::Starting))).await;
        let session = plugin.live_session().ok_or_else(|| plugin.unavailable())?;
        let began = Instant::now();
        let valid_until = self.context.validity.borrow().and_then(|until| until.checked_sub(LEASE_MARGIN));
        let deadline = valid_until.filter(|&until| until > began).ok_or(CallError::NotLeading)?;
        Ok(Line { plugin, session, began, deadline: deadline.min(began + LONGEST_CALL) })
    }

    fn observe(&self, line: &Line, method: &'static str, answer: Result<Verdict, &CallError>) {
        let outcome = match answer {
            Ok(Verdict::Applied) => "applied",
            Ok(Verdict::Pending) => "pending",
            Ok(Verdict::Blocked) => "blocked",
            Ok(Verdict::Invalid) => "invalid",
            Err(CallError::WaitingForBudget { .. }) => "waiting_for_budget",
            Err(CallError::TimedOut { .. }) => "timed_out",
            Err(CallError::Superseded) => "superseded",
            Ok(Verdict::Unspecified) | Err(_) => "failed",
        };
        if let Some(observer) = &self.context.call_observer {
            observer(&CallRecord { router: &line.plugin.name, method, outcome, elapsed: line.began.elapsed() });
        }
    }
}

impl Plugin {
    pub(crate) fn unavailable(&self) -> CallError {
        let reason = match &*self.status.borrow() {
            Status::Stopped => Loss::Stopped.to_string(),
            Status::Starting => "it is starting".to_owned(),
            Status::Ready(_) => Loss::Ended.to_string(),
            Status::Down(loss) => loss.to_string(),
        };
        CallError::Down { router: self.name.clone(), reason }
    }
}

/// One call's way to a plugin.
struct Line {
    plugin: Arc<Plugin>,
    session: Arc<LiveSession>,
    began: Instant,
    deadline: Instant,
}

impl Line {
    fn client(&self) -> TrafficServiceClient<tonic::transport::Channel> {
        TrafficServiceClient::new(self.session.channel.clone())
    }

    fn stamp(&self, call: &mut Option<Call>, router: &str, priority: Priority) {
        let call = call.get_or_insert_default();
        call.session_id.clone_from(&self.session.id);
        router.clone_into(&mut call.router);
        call.sequence = self.session.sequence.fetch_add(1, Ordering::Relaxed);
        call.priority = Some(priority.into());
        call.deadline_unix_micros = unix_micros_after(self.deadline - Instant::now());
    }

    fn timed<T>(&self, message: T) -> Request<T> {
        let mut request = Request::new(message);
        request.set_timeout(self.deadline - Instant::now());
        request
    }

    async fn wait<T>(&self, call: impl Future<Output = tonic::Result<tonic::Response<T>>>) -> Result<T, CallError> {
        let router = || self.plugin.name.clone();
        let status = match self.session.ended.run_until_cancelled(timeout_at(self.deadline, call)).await {
            Some(Ok(Ok(response))) => return Ok(response.into_inner()),
            Some(Ok(Err(status))) if Instant::now() + TIMER_SKEW < self.deadline => status,
            Some(_) => {
                let waiting = self.plugin.budget_wait().map(|cause| CallError::WaitingForBudget { cause });
                return Err(waiting.unwrap_or_else(|| CallError::TimedOut { router: router() }));
            }
            None => return Err(self.plugin.unavailable()),
        };
        Err(match status.code() {
            Code::Aborted => CallError::Superseded,
            _ if Loss::from(status.clone()) == Loss::Ended => self.plugin.unavailable(),
            _ => CallError::Failed { router: router(), message: describe(&status) },
        })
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
