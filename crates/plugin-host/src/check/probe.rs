//! What the clauses work with: a plugin's process, a session with it, and the calls of one Rollout.

use std::cell::Cell;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use rollweir_budget::ConnectionFlags;
use rollweir_process::logs::{Level, LogArgs};
use rollweir_protocol::v1::traffic_service_client::TrafficServiceClient;
use rollweir_protocol::v1::{
    ApplyRequest, ApplyResponse, Backend, Call, Lane, Mode, Priority, ReleaseRequest, ReleaseResponse, RolloutRef,
    Traffic, Verdict,
};
use rollweir_protocol::{time_until, unix_micros_after};
use tokio::time::{Instant, timeout};
use tonic::{Code, Request, Response, Status};

use super::fixture::Fixture;
use super::peer::Peer;
use super::proxy::Proxy;
use super::stage::Stage;
use crate::loss::describe;
use crate::process::Process;

pub const TOTAL_WEIGHT: u32 = 100;

pub struct Setup<'a> {
    pub command: &'a [String],
    pub fixture: &'a Fixture,
    pub rollout: RolloutRef,
    pub stage: &'a Stage,
    pub proxy: Proxy,
    pub call_timeout: Duration,
}

impl Setup<'_> {
    pub fn spawn(&self) -> Result<Process> {
        let kubeconfig = self.proxy.kubeconfig();
        let connection = ConnectionFlags { kubeconfig: Some(kubeconfig.to_owned()), ..ConnectionFlags::default() };
        let way = [("KUBECONFIG", kubeconfig.display().to_string()), ("NO_PROXY", "127.0.0.1".to_owned())];
        // A line for each write would bury the report.
        let quiet = LogArgs { level: Level::Warn, ..LogArgs::default() }.environment();
        let quiet = quiet.into_iter().filter(|(name, _)| std::env::var_os(name).is_none());
        let environment: Vec<_> = quiet.chain(way).map(|(name, value)| (name.to_owned(), value)).collect();
        Ok(Process::spawn(&self.fixture.router, self.command, &connection, &environment)?)
    }

    pub async fn greet(&self, process: &mut Process, preferred: Mode) -> Result<Probe<'_>> {
        let socket = process.socket().to_owned();
        tokio::select! {
            peer = Peer::open(&socket, &self.fixture.router, &self.rollout.namespace, preferred) => {
                Ok(Probe { setup: self, peer: peer?, sequence: Cell::new(0), weight: Cell::new(0) })
            }
            exit = process.exited() => Err(exit.into()),
        }
    }
}

pub struct Probe<'a> {
    pub setup: &'a Setup<'a>,
    pub peer: Peer,
    sequence: Cell<u64>,
    weight: Cell<u32>,
}

impl Probe<'_> {
    pub fn traffic(&self, canary_weight: u32) -> Traffic {
        let backend = |service: &str, hash: &str, weight| {
            Some(Backend { service: service.to_owned(), pod_template_hash: hash.to_owned(), weight, port: 0 })
        };
        Traffic {
            stable: backend(&self.setup.fixture.stable_service, "5b8f6c7d9", TOTAL_WEIGHT - canary_weight),
            canary: backend(&self.setup.fixture.canary_service, "7c9d8b6f5", canary_weight),
            total_weight: TOTAL_WEIGHT,
            ..Traffic::default()
        }
    }

    /// A state that differs from the last eighty, so that applying it takes a write.
    pub fn new_traffic(&self) -> Traffic {
        self.weight.set(self.weight.get() % 80 + 1);
        self.traffic(self.weight.get())
    }

    pub fn next_call(&self) -> Call {
        self.sequence.set(self.sequence.get() + 1);
        Call {
            session_id: self.peer.id.clone(),
            sequence: self.sequence.get(),
            priority: Some(Priority { lane: Lane::Progress.into(), rank: 0 }),
            dry_run: false,
            router: self.setup.fixture.router.clone(),
            deadline_unix_micros: unix_micros_after(self.setup.call_timeout),
        }
    }

    pub fn request(&self, call: Call, traffic: Traffic) -> ApplyRequest {
        ApplyRequest {
            call: Some(call),
            rollout: Some(self.setup.rollout.clone()),
            config_json: self.setup.fixture.config.to_string(),
            traffic: Some(traffic),
        }
    }

    pub async fn apply(&self, request: ApplyRequest) -> Result<ApplyResponse, Failed> {
        let limit = self.time_limit(request.call.as_ref());
        answer(limit, TrafficServiceClient::new(self.peer.channel.clone()).apply(timed(request, limit))).await
    }

    pub async fn release(&self, call: Call) -> Result<ReleaseResponse, Failed> {
        let limit = self.time_limit(Some(&call));
        let request =
            ReleaseRequest { call: Some(call), rollout: Some(self.setup.rollout.clone()), objects: Vec::new() };
        answer(limit, TrafficServiceClient::new(self.peer.channel.clone()).release(timed(request, limit))).await
    }

    /// A call that is already late still gets a gRPC deadline in the future, as when a frozen plugin reads it.
    fn time_limit(&self, call: Option<&Call>) -> Duration {
        let left = call.map(|call| time_until(call.deadline_unix_micros));
        left.filter(|left| !left.is_zero()).unwrap_or(self.setup.call_timeout)
    }

    /// Applies a state as the controller does: again after each notice, until it is no longer pending.
    pub async fn settle(&self, traffic: Traffic) -> Result<ApplyResponse> {
        let give_up = Instant::now() + self.setup.call_timeout;
        loop {
            let notices = self.peer.record.borrow().notices;
            let response = self.apply(self.request(self.next_call(), traffic.clone())).await?;
            match response.verdict() {
                Verdict::Applied => return Ok(response),
                Verdict::Pending if Instant::now() < give_up => {
                    let complaint = format!("it answered pending ({}) and sent no Notice", response.reason);
                    self.peer.until(self.setup.call_timeout, &complaint, |record| record.notices > notices).await?;
                }
                other => bail!("it answered {}: {} {}", other.as_str_name(), response.field, response.reason),
            }
        }
    }

    /// Fails if the plugin writes during `work`.
    pub async fn unwritten<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let start = Instant::now();
        let outcome = work.await;
        self.no_write_since(start).map(|()| outcome)
    }

    pub fn no_write_since(&self, start: Instant) -> Result<()> {
        let writes = self.setup.proxy.writes_since(start);
        writes.first().map_or(Ok(()), |write| Err(anyhow!("it wrote: {} {}", write.method, write.path)))
    }
}

/// A call that ended without a response.
#[derive(Debug, thiserror::Error)]
#[error("the call failed with {code:?}: {message}")]
pub struct Failed {
    pub code: Code,
    message: String,
}

fn timed<T>(message: T, limit: Duration) -> Request<T> {
    let mut request = Request::new(message);
    request.set_timeout(limit);
    request
}

async fn answer<T>(limit: Duration, call: impl Future<Output = Result<Response<T>, Status>>) -> Result<T, Failed> {
    match timeout(limit, call).await {
        Ok(Ok(response)) => Ok(response.into_inner()),
        // tonic reports the expiry of a deadline as a cancellation.
        Ok(Err(status)) if status.code() != Code::Cancelled => {
            Err(Failed { code: status.code(), message: describe(&status) })
        }
        _ => Err(Failed { code: Code::DeadlineExceeded, message: format!("no answer within {limit:.0?}") }),
    }
}
