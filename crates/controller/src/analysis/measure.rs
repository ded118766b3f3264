//! Takes one measurement. It handles Secrets, so nothing in here logs.
//!
//! The controller's thread only reads Secrets and creates Jobs. HTTP has a thread of its own, and two workers do the
//! computing: one whose jobs all take a moment, and one for large replies and long conditions.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use rollweir_api::AnalysisPhase;
use rollweir_api::analysis::CachedRun;
use rollweir_engine::analysis::{Outcome, Prepared, Probe, Request};
use rollweir_engine::plan::{Lane, Write, WriteError};
use rollweir_providers::{Flights, Gates, Providers};
use rollweir_queries::{Metric, Occasion};

use super::asking::{Answer, Question};
use super::backoff::until_answered;
use super::judging::{Answered, Judged};
use super::plugin;
use super::secrets::{SecretError, SecretReader, Used};
use super::shares::{Seat, Share};
use super::worker::{Crashed, Worker};
use crate::context::Context;
use crate::executor::priority;
use crate::flags::controller_namespace;
use crate::key::Key;

/// A run cannot end while its Job is being created, so that must not take for ever.
const LAUNCH_LIMIT: Duration = Duration::from_secs(120);
const MAX_REQUESTS: usize = 4;

pub struct Measurer {
    pub(super) context: Context,
    pub(super) providers: Arc<Providers>,
    pub(super) gates: Gates,
    pub(super) flights: Flights<Arc<Answer>>,
    pub(super) quick: Worker,
    pub(super) heavy: Worker,
    secrets: SecretReader,
    own_namespace: String,
}

/// One measurement under way.
pub(super) struct Attempt<'a> {
    pub measurer: &'a Measurer,
    pub share: &'a Share,
    pub seat: Option<Seat<'a>>,
    pub began: Instant,
    /// Is told what holds the measurement up, once that has lasted.
    pub waits: &'a (dyn Fn(String) + Sync),
    pub run: &'a CachedRun,
    /// Whether the run is ending, and the measurement is only to be given up.
    is_abandoned: bool,
    probe: &'a Arc<Probe>,
    used: Used,
    /// Whether the provider has answered 401 or 403.
    was_turned_away: bool,
}

impl Measurer {
    pub fn new(context: &Context) -> Self {
        Self {
            context: context.clone(),
            providers: Arc::new(Providers::from_env()),
            gates: Gates::default(),
            flights: Flights::default(),
            quick: Worker::new("measure-quick"),
            heavy: Worker::new("measure-heavy"),
            secrets: SecretReader::new(&context.executor.writer),
            own_namespace: controller_namespace(),
        }
    }

    fn attempt<'a>(&'a self, run: &'a CachedRun, probe: &'a Arc<Probe>, share: &'a Share) -> Attempt<'a> {
        Attempt {
            measurer: self,
            share,
            seat: None,
            began: Instant::now(),
            waits: &drop,
            run,
            is_abandoned: false,
            probe,
            used: Used::default(),
            was_turned_away: false,
        }
    }

    pub async fn abandon(&self, run: &CachedRun, probe: &Arc<Probe>, share: &Share) {
        let _ = Box::pin(Attempt { is_abandoned: true, ..self.attempt(run, probe, share) }.measure()).await;
    }

    pub async fn take(
        &self,
        run: &CachedRun,
        probe: &Arc<Probe>,
        share: &Share,
        waits: &(dyn Fn(String) + Sync),
    ) -> Outcome {
        // A run cannot end while its Job is being created, so that waits behind no reply.
        let seat = if probe.is_job() { None } else { Some(share.seat().await) };
        let attempt = Attempt { seat, waits, ..self.attempt(run, probe, share) };
        // Boxed, so that a measurement that waits for its seat takes little memory.
        Box::pin(attempt.with_current_secrets()).await
    }

    async fn create_job(&self, create: &Write) -> Result<(), String> {
        self.context.jobs.refusal.clone().map_or(Ok(()), Err)?;
        let answer = until_answered(|| self.context.executor.writer.write(priority(Lane::Measurement, 0), create));
        match tokio::time::timeout(LAUNCH_LIMIT, answer).await {
            // The name holds the run's UID, so the Job is ours.
            Ok(Ok(()) | Err(WriteError::AlreadyExists)) => Ok(()),
            Ok(Err(error)) => Err(format!("cannot create Job {}: {error}", create.name)),
            Err(_) => Err(format!("cannot create Job {}: the API server does not answer", create.name)),
        }
    }
}

impl Attempt<'_> {
    /// Any error has its Secrets read anew next time. One that a rotated key explains is not even counted.
    async fn with_current_secrets(mut self) -> Outcome {
        let mut is_first = true;
        loop {
            let outcome = self.measure().await.unwrap_or_else(|Crashed| crashed());
            let is_unresolved = match &outcome {
                Outcome::Measured(measurement) | Outcome::Described(measurement, _)
                    if measurement.phase != AnalysisPhase::Error =>
                {
                    return outcome;
                }
                other => matches!(other, Outcome::Unresolved(_)),
            };
            let used = std::mem::take(&mut self.used);
            self.measurer.secrets.forget(&used);
            if !(std::mem::take(&mut is_first) && used.may_be_outdated && (self.was_turned_away || is_unresolved)) {
                return outcome;
            }
        }
    }

    async fn measure(&mut self) -> Result<Outcome, Crashed> {
        let (measurer, probe) = (self.measurer, self.probe.clone());
        let secrets = match measurer
            .secrets
            .arguments(&self.run.metadata.namespace, &probe.secrets, probe.run_started_at, &mut self.used)
            .await
        {
            Ok(secrets) => secrets,
            Err(error @ SecretError::Unreadable { .. }) => return Ok(error_now(&error.to_string())),
            Err(error) => return Ok(Outcome::missing_secret(&error.to_string())),
        };
        let prepared = measurer.quick.run(self.share.quick_turn(), move || probe.prepare(secrets, Timestamp::now()));
        let prepared = match prepared.await? {
            Ok(prepared) => prepared,
            Err(message) => return Ok(Outcome::Unresolved(message)),
        };
        match &prepared.request {
            Request::Job { create, running } => Ok(match measurer.create_job(create).await {
                Ok(()) => Outcome::Measured(running.clone()),
                Err(reason) => prepared.failed(&reason, Timestamp::now()),
            }),
            Request::Plugin(asked) => {
                let (name, request) = (asked.plugin.clone(), plugin::request(self.run, self.probe, asked));
                if self.is_abandoned {
                    self.tell_of_end(&name, request).await;
                    return Ok(error_now("Metric Terminated"));
                }
                Box::pin(self.ask_plugin(&name, request, prepared)).await
            }
            Request::Http(metric, occasion) => match (metric.clone(), self.first_question(metric, occasion).await?) {
                (metric, Ok(question)) => self.converse(prepared, &metric, question).await,
                (_, Err(reason)) => self.fail(prepared, reason).await,
            },
        }
    }

    async fn first_question(
        &mut self,
        metric: &Metric,
        occasion: &Occasion,
    ) -> Result<Result<Question, String>, Crashed> {
        let Measurer { providers, secrets, own_namespace, quick, .. } = self.measurer;
        let mut occasion = Occasion { environment: providers.environment.clone(), ..occasion.clone() };
        if let Some(secret) = metric.query.secret(&occasion.environment) {
            let namespace = if secret.is_beside_run { self.run.metadata.namespace.as_str() } else { own_namespace };
            match secrets.credentials(Key::new(namespace, &secret.name), &mut self.used).await {
                Ok(data) => occasion.secret = data,
                Err(error) => return Ok(Err(format!("{error} in the namespace {namespace}"))),
            }
        }
        let query = metric.query.clone();
        let question = move || {
            let call = query.call(&occasion).map_err(|error| error.to_string())?;
            Ok(Question { call, occasion, is_first: true })
        };
        quick.run(self.share.quick_turn(), question).await
    }

    async fn converse(
        &mut self,
        mut prepared: Prepared,
        metric: &Metric,
        mut question: Question,
    ) -> Result<Outcome, Crashed> {
        for _ in 0..MAX_REQUESTS {
            let answer = self.ask(metric, question).await?;
            let status = answer.fetched.received.as_ref().map(|received| received.reply.status.as_u16());
            self.was_turned_away = matches!(status, Ok(401 | 403));
            prepared.hide(answer.fetched.credentials.clone());
            let (answered, judged) = self.judge(Answered { prepared, query: metric.query.clone(), answer }).await?;
            match judged {
                Judged::Done(outcome) => return Ok(outcome),
                Judged::Ask(call) => {
                    question =
                        Question { call: *call, occasion: answered.answer.question.occasion.clone(), is_first: false };
                    prepared = answered.prepared;
                }
            }
        }
        Err(Crashed)
    }

    async fn judge(&self, mut answered: Answered) -> Result<(Answered, Judged), Crashed> {
        let workers = [
            (&self.measurer.quick, self.share.quick_turn(), true),
            (&self.measurer.heavy, self.share.heavy_turn(), false),
        ];
        for (worker, turn, is_quick) in workers.into_iter().skip(answered.is_large().into()) {
            match worker.run(turn, move || (answered.judge(is_quick), answered)).await? {
                (Some(judged), answered) => return Ok((answered, judged)),
                (None, unjudged) => answered = unjudged,
            }
        }
        Err(Crashed)
    }

    /// Masking takes time.
    async fn fail(&self, prepared: Prepared, reason: String) -> Result<Outcome, Crashed> {
        self.measurer.quick.run(self.share.quick_turn(), move || prepared.failed(&reason, Timestamp::now())).await
    }
}

pub fn crashed() -> Outcome {
    error_now("the measurement ran into a fault of Rollweir's own; its log has the details")
}

fn error_now(message: &str) -> Outcome {
    let now = Timestamp::now();
    Outcome::error(message, now, now)
}
