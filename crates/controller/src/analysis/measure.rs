//! Takes one measurement. It handles Secrets, so nothing in here logs.

use std::time::Duration;

use jiff::Timestamp;
use rollweir_engine::analysis::{Outcome, Probe, Request};
use rollweir_engine::plan::{Lane, Write, WriteError};
use rollweir_providers::Providers;

use super::backoff::until_answered;
use super::secrets::{SecretError, SecretReader};
use crate::executor::{Writer, priority};

/// A run cannot end while its Job is being created, so that must not take for ever.
const LAUNCH_LIMIT: Duration = Duration::from_secs(120);

pub struct Measurer {
    writer: Writer,
    secrets: SecretReader,
    providers: Providers,
}

impl Measurer {
    pub fn new(writer: &Writer) -> Self {
        Self { writer: writer.clone(), secrets: SecretReader::new(writer), providers: Providers::from_env() }
    }

    pub async fn take(&self, namespace: &str, probe: &Probe) -> Outcome {
        let secrets = self.secrets.read(namespace, &probe.secrets).await;
        let started_at = Timestamp::now();
        let prepared = match secrets.map(|secrets| probe.prepare(secrets, started_at)) {
            Ok(Ok(prepared)) => prepared,
            Ok(Err(message)) => return Outcome::Unresolved(message),
            Err(error @ SecretError::Unreadable { .. }) => {
                return Outcome::error(&error.to_string(), started_at, started_at);
            }
            Err(error) => return Outcome::missing_secret(&error.to_string()),
        };
        let reading = match &prepared.request {
            Request::Prometheus(metric) => self.providers.prometheus(metric, started_at).await,
            Request::Web(metric) => self.providers.web(metric).await,
            Request::Job { create, running } => {
                return match self.launch(create).await {
                    Ok(()) => Outcome::Measured(running.clone()),
                    Err(reason) => prepared.failed(&reason, Timestamp::now()),
                };
            }
        };
        match reading {
            Ok(reading) => prepared.judge(&reading.value, reading.metadata.into_iter().collect(), Timestamp::now()),
            Err(error) => prepared.failed(&error.to_string(), Timestamp::now()),
        }
    }

    async fn launch(&self, create: &Write) -> Result<(), String> {
        super::jobs_refused().map_or(Ok(()), Err)?;
        let answer = until_answered(|| self.writer.write(priority(Lane::Measurement, 0), create));
        match tokio::time::timeout(LAUNCH_LIMIT, answer).await {
            // The name holds the run's UID, so the Job is ours.
            Ok(Ok(()) | Err(WriteError::AlreadyExists)) => Ok(()),
            Ok(Err(error)) => Err(format!("cannot create Job {}: {error}", create.name)),
            Err(_) => Err(format!("cannot create Job {}: the API server does not answer", create.name)),
        }
    }
}
