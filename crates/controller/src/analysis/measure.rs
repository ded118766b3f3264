//! Takes one measurement. Secrets exist only in here, and nothing in here logs.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::ByteString;
use rollweir_budget::Priority;
use rollweir_engine::analysis::{Outcome, Probe, Request, Secrets};
use rollweir_engine::plan::{Lane, Write, WriteError};
use rollweir_providers::Providers;
use serde::Deserialize;

use super::backoff::Backoff;
use crate::cache::Resource;
use crate::executor::{Writer, priority};
use crate::key::Key;

/// A run cannot end while its Job is being created, so that must not take for ever.
const LAUNCH_LIMIT: Duration = Duration::from_secs(120);

#[derive(Deserialize)]
struct Secret {
    #[serde(default)]
    data: BTreeMap<String, ByteString>,
}

pub async fn take(writer: &Writer, providers: &Providers, namespace: &str, probe: &Probe) -> Outcome {
    let secrets = match read_secrets(writer, namespace, probe).await {
        Ok(secrets) => secrets,
        Err(outcome) => return *outcome,
    };
    let started_at = Timestamp::now();
    let prepared = match probe.prepare(secrets, started_at) {
        Ok(prepared) => prepared,
        Err(message) => return Outcome::Unresolved(message),
    };
    let reading = match &prepared.request {
        Request::Prometheus(metric) => providers.prometheus(metric, started_at).await,
        Request::Web(metric) => providers.web(metric).await,
        Request::Job { create, running } => {
            return match launch(writer, create).await {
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

async fn read_secrets(writer: &Writer, namespace: &str, probe: &Probe) -> Result<Secrets, Box<Outcome>> {
    let mut secrets = Secrets::default();
    let references: Vec<_> = probe.secrets.iter().collect();
    for keys in references.chunk_by(|left, right| left.name == right.name) {
        let (name, began) = (&keys[0].name, Timestamp::now());
        let key = Key::new(namespace, name);
        let secret: Secret = match until_answered(|| writer.read(lane(), Resource::SECRET, &key)).await {
            Ok(secret) => secret,
            Err(WriteError::NotFound) => {
                return Err(Outcome::missing_secret(&format!("secret '{name}' not found")).into());
            }
            Err(error) => {
                return Err(
                    Outcome::error(&format!("cannot read secret '{name}': {error}"), began, Timestamp::now()).into()
                );
            }
        };
        for &reference in keys {
            let missing =
                || Outcome::missing_secret(&format!("key '{}' does not exist in secret '{name}'", reference.key));
            let value = secret.data.get(&reference.key).ok_or_else(missing)?;
            secrets.insert(reference.clone(), String::from_utf8_lossy(&value.0).into_owned());
        }
    }
    Ok(secrets)
}

async fn launch(writer: &Writer, create: &Write) -> Result<(), String> {
    super::jobs_refused().map_or(Ok(()), Err)?;
    let answer = tokio::time::timeout(LAUNCH_LIMIT, until_answered(|| writer.write(lane(), create))).await;
    match answer.unwrap_or_else(|_| Err(WriteError::Unavailable("the API server does not answer".to_owned()))) {
        // The name holds the run's UID, so the Job is ours.
        Ok(()) | Err(WriteError::AlreadyExists) => Ok(()),
        Err(error) => Err(format!("cannot create Job {}: {error}", create.name)),
    }
}

/// An unwell API server says nothing about the release, and a creation without an answer may have happened. So
/// neither counts as an error of the measurement.
async fn until_answered<T, F>(request: impl Fn() -> F) -> Result<T, WriteError>
where
    F: Future<Output = Result<T, WriteError>>,
{
    let mut backoff = Backoff::default();
    loop {
        match request().await {
            Err(WriteError::Unavailable(_)) => tokio::time::sleep(backoff.next_delay().unsigned_abs()).await,
            answer => return answer,
        }
    }
}

fn lane() -> Priority {
    priority(Lane::Measurement, 0)
}
