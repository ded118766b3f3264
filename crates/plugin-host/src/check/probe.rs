//! What the clauses work with: a plugin's process, a session with it, and the calls of one Rollout.

use std::cell::Cell;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use rollweir_process::logs::{Level, LogArgs};
use rollweir_protocol::v1::metric_service_client::MetricServiceClient;
use rollweir_protocol::v1::step_service_client::StepServiceClient;
use rollweir_protocol::v1::traffic_service_client::TrafficServiceClient;
use rollweir_protocol::v1::{
    ApplyRequest, ApplyResponse, Backend, Call, ExecuteRequest, ExecuteResponse, Lane, MeasureRequest, MeasureResponse,
    Mode, Operation, Priority, ReleaseRequest, ReleaseResponse, RolloutRef, Service, Traffic, Verdict,
};
use rollweir_protocol::{time_until, unix_micros_after};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};
use tonic::{Code, Request, Response, Status};

use super::fixture::Fixture;
use super::peer::Peer;
use super::proxy::Proxy;
use super::stage::Stage;
use crate::loss::describe;
use crate::process::Process;
use crate::socket_folder::SocketFolder;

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
        // A line for each write would bury the report.
        let quiet = LogArgs { level: Level::Warn, ..LogArgs::default() }.environment();
        let quiet = quiet.into_iter().filter(|(name, _)| std::env::var_os(name).is_none());
        let environment: Vec<_> = quiet.map(|(name, value)| (name.to_owned(), value)).collect();
        let proxy = self.proxy.server.clone();
        Ok(Process::spawn_behind(proxy, SocketFolder::new()?, self.fixture.name(), self.command, &environment)?)
    }

    pub async fn greet(&self, process: &mut Process, preferred: Mode) -> Result<Probe<'_>> {
        let socket = process.socket().to_owned();
        tokio::select! {
            peer = Peer::open(&socket, self.fixture.name(), &self.rollout.namespace, preferred) => {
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
            router: self.setup.fixture.name().to_owned(),
            deadline_unix_micros: unix_micros_after(self.setup.call_timeout),
        }
    }

    pub fn request(&self, call: Call, traffic: Traffic) -> ApplyRequest {
        ApplyRequest {
            call: Some(call),
            rollout: Some(self.setup.rollout.clone()),
            config_json: self.setup.fixture.config.to_string(),
            traffic: Some(traffic),
            rollout_json: self.rollout_json(),
        }
    }

    fn rollout_json(&self) -> String {
        let (RolloutRef { namespace, name, uid }, fixture) = (&self.setup.rollout, self.setup.fixture);
        let mut canary = json!({"stableService": fixture.stable_service, "canaryService": fixture.canary_service});
        match fixture.service() {
            Service::Step => canary["steps"] = json!([{"plugin": {"name": fixture.name(), "config": fixture.config}}]),
            _ => canary["trafficRouting"] = json!({"plugins": {fixture.name(): fixture.config}}),
        }
        let rollout = json!({
            "apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout",
            "metadata": {"namespace": namespace, "name": name, "uid": uid},
            "spec": {"strategy": {"canary": canary}}, "status": {},
        });
        rollout.to_string()
    }

    /// One call of the kind that the fixture names, for the clauses that only need the plugin to be at work.
    pub async fn exercise(&self) -> Result<(), Failed> {
        match self.setup.fixture.service() {
            Service::Metric => self.measure(&self.setup.fixture.config, String::new()).await.map(drop),
            Service::Step => self.execute(Operation::Run, &self.setup.fixture.config, String::new()).await.map(drop),
            _ => self.apply(self.request(self.next_call(), self.new_traffic())).await.map(drop),
        }
    }

    pub async fn measure(&self, config: &Value, unfinished_json: String) -> Result<MeasureResponse, Failed> {
        let RolloutRef { namespace, name, uid } = self.setup.rollout.clone();
        let metric = json!({"name": name, "provider": {"plugin": {self.setup.fixture.name(): config}}});
        let run =
            json!({"metadata": {"namespace": namespace, "name": name, "uid": uid}, "spec": {"metrics": [metric]}});
        let request = MeasureRequest {
            call: Some(self.next_call()),
            namespace,
            run: name.clone(),
            run_uid: uid,
            metric: name,
            config_json: config.to_string(),
            metric_json: metric.to_string(),
            unfinished_json,
            retention: 10,
            run_json: run.to_string(),
        };
        let limit = self.setup.call_timeout;
        answer(limit, MetricServiceClient::new(self.peer.channel.clone()).measure(timed(request, limit))).await
    }

    pub async fn execute(
        &self,
        operation: Operation,
        config: &Value,
        status_json: String,
    ) -> Result<ExecuteResponse, Failed> {
        let request = ExecuteRequest {
            call: Some(self.next_call()),
            rollout: Some(self.setup.rollout.clone()),
            operation: operation.into(),
            index: 0,
            config_json: config.to_string(),
            status_json,
            rollout_json: self.rollout_json(),
        };
        let limit = self.setup.call_timeout;
        answer(limit, StepServiceClient::new(self.peer.channel.clone()).execute(timed(request, limit))).await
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
