//! One call's way to a plugin. It stamps the call with its session, sequence and deadline, and puts any failure in words.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use rollweir_budget::Priority;
use rollweir_protocol::unix_micros_after;
use rollweir_protocol::v1::{Call, Service};
use tokio::time::{Instant, timeout, timeout_at};
use tonic::{Code, Request};

use crate::Host;
use crate::loss::{Loss, describe};
use crate::metering::OpenCall;
use crate::plugin::{LiveSession, Plugin, Status};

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

impl Host {
    pub(crate) async fn line(&self, name: &str, service: Service, priority: Priority) -> Result<Line, CallError> {
        self.wake(name);
        let plugin = self.plugin(name)?;
        let mut status = plugin.status.subscribe();
        let _ = timeout(LONGEST_START, status.wait_for(|status| !matches!(status, Status::Starting))).await;
        let session = plugin.live_session().ok_or_else(|| plugin.unavailable())?;
        if !session.offer.serves(service) {
            let kind = service.as_str_name().trim_start_matches("SERVICE_").to_lowercase();
            return Err(CallError::Down { router: plugin.name.clone(), reason: format!("it is not a {kind} plugin") });
        }
        let began = Instant::now();
        let valid_until = self.context.validity.borrow().and_then(|until| until.checked_sub(LEASE_MARGIN));
        let within_lease = valid_until.filter(|&until| until > began).ok_or(CallError::NotLeading)?;
        let long_call = plugin.wanted.borrow().config.long_call().filter(|_| service != Service::Traffic);
        let deadline = long_call.map_or(within_lease.min(began + LONGEST_CALL), |length| began + length);
        Ok(Line { _open: plugin.open_calls.open(priority), plugin, session, began, deadline, priority })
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

pub(crate) struct Line {
    pub plugin: Arc<Plugin>,
    pub session: Arc<LiveSession>,
    pub began: Instant,
    deadline: Instant,
    priority: Priority,
    _open: OpenCall,
}

impl Line {
    pub fn channel(&self) -> tonic::transport::Channel {
        self.session.channel.clone()
    }

    pub fn stamp(&self, call: &mut Option<Call>, router: &str) {
        let call = call.get_or_insert_default();
        call.session_id.clone_from(&self.session.id);
        router.clone_into(&mut call.router);
        call.sequence = self.plugin.sequence.fetch_add(1, Ordering::Relaxed);
        call.priority = Some(self.priority.into());
        call.deadline_unix_micros = unix_micros_after(self.deadline - Instant::now());
    }

    pub fn timed<T>(&self, message: T) -> Request<T> {
        let mut request = Request::new(message);
        request.set_timeout(self.deadline - Instant::now());
        request
    }

    pub async fn wait<T>(&self, call: impl Future<Output = tonic::Result<tonic::Response<T>>>) -> Result<T, CallError> {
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
