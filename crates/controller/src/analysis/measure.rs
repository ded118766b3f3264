//! Takes one measurement. It handles Secrets, so nothing in here logs.
//!
//! The controller's thread only reads Secrets and creates Jobs. HTTP has a thread of its own, and two workers do the
//! computing: one whose jobs all take a moment, and one for large replies and long conditions.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use jiff::Timestamp;
use rollweir_engine::analysis::{Outcome, Prepared, Probe, Request, Secrets};
use rollweir_engine::plan::{Lane, Write, WriteError};
use rollweir_expr::Meter;
use rollweir_providers::{Call, Error, Fetched, Providers, Reading, Reply};
use tokio::runtime::{Builder, Runtime};
use tokio_util::task::AbortOnDropHandle;

use super::backoff::until_answered;
use super::secrets::{SecretError, SecretReader};
use super::shares::Share;
use super::worker::{Crashed, Worker};
use crate::executor::{Writer, priority};
use crate::job_placement::jobs_refused;

/// A run cannot end while its Job is being created, so that must not take for ever.
const LAUNCH_LIMIT: Duration = Duration::from_secs(120);

/// A static, because a runtime cannot be dropped from inside another.
static HTTP: LazyLock<std::io::Result<Runtime>> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).thread_name("measure-http").enable_all().build());

pub struct Measurer {
    writer: Writer,
    secrets: SecretReader,
    providers: Arc<Providers>,
    quick: Worker,
    heavy: Worker,
}

/// A measurement that lacks only its verdict.
struct Answered {
    prepared: Prepared,
    call: Call,
    reply: Result<Reply, Error>,
}

enum Start {
    Ask(Prepared, Box<Call>),
    Launch(Prepared),
    Done(Outcome),
}

impl Measurer {
    pub fn new(writer: &Writer) -> Self {
        Self {
            writer: writer.clone(),
            secrets: SecretReader::new(writer),
            providers: Arc::new(Providers::from_env()),
            quick: Worker::new("measure-quick"),
            heavy: Worker::new("measure-heavy"),
        }
    }

    pub async fn take(&self, namespace: &str, probe: &Arc<Probe>, share: &Share) -> Outcome {
        // A run cannot end while its Job is being created, so that waits behind no reply.
        let _seat = if probe.is_job() { None } else { Some(share.seat().await) };
        // Boxed, so that a measurement that waits for its seat takes little memory.
        Box::pin(self.take_now(namespace, probe, share)).await.unwrap_or_else(|Crashed| crashed())
    }

    async fn take_now(&self, namespace: &str, probe: &Arc<Probe>, share: &Share) -> Result<Outcome, Crashed> {
        let secrets = match self.secrets.read(namespace, &probe.secrets).await {
            Ok(secrets) => secrets,
            Err(error @ SecretError::Unreadable { .. }) => return Ok(error_now(&error.to_string())),
            Err(error) => return Ok(Outcome::missing_secret(&error.to_string())),
        };
        let (probe, providers) = (probe.clone(), self.providers.clone());
        match self.quick.run(share.quick_turn(), move || start(&probe, secrets, &providers)).await? {
            Start::Ask(prepared, call) => self.judge(self.ask(prepared, *call, share).await?, share).await,
            Start::Launch(prepared) => Ok(self.launch(&prepared).await),
            Start::Done(outcome) => Ok(outcome),
        }
    }

    async fn ask(&self, mut prepared: Prepared, call: Call, share: &Share) -> Result<Answered, Crashed> {
        let (providers, room) = (self.providers.clone(), share.room());
        let exchange = HTTP.as_ref().map_err(|_| Crashed)?.spawn(async move {
            let Fetched { reply, credentials } = providers.fetch(&call, &room).await;
            prepared.hide(credentials);
            Answered { prepared, call, reply }
        });
        AbortOnDropHandle::new(exchange).await.map_err(|_| Crashed)
    }

    async fn judge(&self, answered: Answered, share: &Share) -> Result<Outcome, Crashed> {
        let answered = Arc::new(answered);
        if !answered.reply.as_ref().is_ok_and(Reply::is_large) {
            let answered = answered.clone();
            if let Some(outcome) = self.quick.run(share.quick_turn(), move || answered.judge_quickly()).await? {
                return Ok(outcome);
            }
        }
        self.heavy.run(share.heavy_turn(), move || answered.judge()).await
    }

    async fn launch(&self, prepared: &Prepared) -> Outcome {
        let Request::Job { create, running } = &prepared.request else { return crashed() };
        match self.create_job(create).await {
            Ok(()) => Outcome::Measured(running.clone()),
            Err(reason) => prepared.failed(&reason, Timestamp::now()),
        }
    }

    async fn create_job(&self, create: &Write) -> Result<(), String> {
        jobs_refused().map_or(Ok(()), Err)?;
        let answer = until_answered(|| self.writer.write(priority(Lane::Measurement, 0), create));
        match tokio::time::timeout(LAUNCH_LIMIT, answer).await {
            // The name holds the run's UID, so the Job is ours.
            Ok(Ok(()) | Err(WriteError::AlreadyExists)) => Ok(()),
            Ok(Err(error)) => Err(format!("cannot create Job {}: {error}", create.name)),
            Err(_) => Err(format!("cannot create Job {}: the API server does not answer", create.name)),
        }
    }
}

fn start(probe: &Probe, secrets: Secrets, providers: &Providers) -> Start {
    let now = Timestamp::now();
    let prepared = match probe.prepare(secrets, now) {
        Ok(prepared) => prepared,
        Err(message) => return Start::Done(Outcome::Unresolved(message)),
    };
    let call = match &prepared.request {
        Request::Http(metric) => providers.call(metric, now),
        Request::Job { .. } => return Start::Launch(prepared),
    };
    match call {
        Ok(call) => Start::Ask(prepared, Box::new(call)),
        Err(error) => Start::Done(prepared.failed(&error.to_string(), now)),
    }
}

impl Answered {
    /// None if it takes more than a moment.
    fn judge_quickly(&self) -> Option<Outcome> {
        match self.reply.as_ref().map(|reply| self.call.read(reply, Meter::QUICK)) {
            Ok(Ok(Reading { value, metadata })) => {
                self.prepared.judge_quickly(&value, metadata.into_iter().collect(), Timestamp::now())
            }
            Ok(Err(error)) => (!error.is_out_of_steps()).then(|| self.failed(&error)),
            Err(error) => Some(self.failed(error)),
        }
    }

    fn judge(&self) -> Outcome {
        match self.reply.as_ref().map(|reply| self.call.read(reply, Meter::FULL)) {
            Ok(Ok(Reading { value, metadata })) => {
                self.prepared.judge(&value, metadata.into_iter().collect(), Timestamp::now())
            }
            Ok(Err(error)) => self.failed(&error),
            Err(error) => self.failed(error),
        }
    }

    fn failed(&self, error: &Error) -> Outcome {
        self.prepared.failed(&error.to_string(), Timestamp::now())
    }
}

pub fn crashed() -> Outcome {
    error_now("the measurement ran into a fault of Rollweir's own; its log has the details")
}

fn error_now(message: &str) -> Outcome {
    let now = Timestamp::now();
    Outcome::error(message, now, now)
}
