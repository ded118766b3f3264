//! One measurement: the request that takes it, and the verdict on the reply.

use std::collections::BTreeSet;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use rollweir_api::analysis::{
    Argument, Authentication, Measurement, Metric, MetricProvider, PrometheusMetric, SecretKeyRef, WebMetric,
};
use rollweir_api::{AnalysisPhase, RawJson, StringMap};
use rollweir_expr::MetricValue;

use super::jobs::JobSlot;
use super::rules::read_metric;
use super::secrets::Secrets;
use super::writes::whole_seconds;
use crate::plan::Write;

const MAX_VALUE_BYTES: usize = 4096;
const MAX_MESSAGE_BYTES: usize = 1024;

/// A measurement that is due. It holds no Secret.
#[derive(Clone, Debug, PartialEq)]
pub struct Probe {
    pub metric: String,
    pub due: Timestamp,
    /// What must be read before [`Probe::prepare`].
    pub secrets: BTreeSet<SecretKeyRef>,
    pub(super) index: usize,
    pub(super) sequence: i32,
    pub(super) written: RawJson,
    pub(super) args: Vec<Argument>,
    pub(super) job: Option<JobSlot>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Measured(Measurement),
    /// An argument has no value, which ends the run with this message.
    Unresolved(String),
}

/// What to send. It may hold Secrets, so it must not be logged.
pub enum Request {
    Prometheus(PrometheusMetric),
    Web(WebMetric),
    Job {
        /// Safe to repeat, since the Job's name is the measurement's.
        create: Write,
        /// The measurement, once the Job exists.
        running: Measurement,
    },
}

/// A probe with its Secrets filled in. All that it reports has them masked.
pub struct Prepared {
    pub request: Request,
    success_condition: String,
    failure_condition: String,
    secrets: Secrets,
    started_at: Timestamp,
}

impl Probe {
    /// Fails with the message of an [`Outcome::Unresolved`].
    pub fn prepare(&self, mut secrets: Secrets, started_at: Timestamp) -> Result<Prepared, String> {
        let values = secrets.values_of(&self.args).map_err(Into::into);
        let read = values.and_then(|values| read_metric(&self.written, &values, self.index));
        let (metric, _) = read.map_err(|problem| secrets.mask(&problem.to_string()))?;
        let Metric { provider, success_condition, failure_condition, .. } = metric;
        let request = match (provider, &self.job) {
            (MetricProvider { job: Some(job), .. }, Some(slot)) => {
                Request::Job { create: slot.create(job), running: slot.running(started_at) }
            }
            (MetricProvider { prometheus: Some(prometheus), .. }, _) => {
                hide_credentials(&mut secrets, &prometheus.authentication);
                secrets.hide_tokens_in(&prometheus.query);
                Request::Prometheus(prometheus)
            }
            (MetricProvider { web, .. }, _) => {
                let web = web.unwrap_or_default();
                hide_credentials(&mut secrets, &web.authentication);
                Request::Web(web)
            }
        };
        Ok(Prepared { request, success_condition, failure_condition, secrets, started_at })
    }
}

impl Outcome {
    /// A Secret, or a key of one, does not exist.
    pub fn missing_secret(detail: &str) -> Self {
        Self::Unresolved(format!("Unable to resolve metric arguments: {detail}"))
    }

    /// A failure that the next try may not have. `message` must hold no Secret.
    pub fn error(message: &str, started_at: Timestamp, now: Timestamp) -> Self {
        Self::Measured(finished(AnalysisPhase::Error, message, started_at, now))
    }
}

impl Prepared {
    pub fn judge(&self, result: &MetricValue, metadata: StringMap, now: Timestamp) -> Outcome {
        let (phase, error) = match self.phase_of(result, now) {
            Ok(phase) => (phase, None),
            Err(error) => (AnalysisPhase::Error, Some(error)),
        };
        let caveat = result.caveat().filter(|_| phase != AnalysisPhase::Successful);
        let message: Vec<&str> = caveat.into_iter().chain(error.as_deref()).collect();
        let shown = |text: &str, bytes| cut(&self.secrets.mask(text), bytes);
        Outcome::Measured(Measurement {
            value: shown(&result.text(), MAX_VALUE_BYTES),
            metadata: metadata.iter().map(|(key, text)| (key, shown(text, MAX_MESSAGE_BYTES))).collect(),
            ..finished(phase, &self.secrets.mask(&message.join(": ")), self.started_at, now)
        })
    }

    /// The request failed, in these words.
    pub fn failed(&self, error: &str, now: Timestamp) -> Outcome {
        Outcome::error(&self.secrets.mask(error), self.started_at, now)
    }

    fn phase_of(&self, result: &MetricValue, now: Timestamp) -> Result<AnalysisPhase, String> {
        let success = self.holds("successCondition", &self.success_condition, result, now)?;
        let failure = self.holds("failureCondition", &self.failure_condition, result, now)?;
        Ok(match (success, failure) {
            (_, Some(true)) | (Some(false), None) => AnalysisPhase::Failed,
            (Some(false), Some(false)) => AnalysisPhase::Inconclusive,
            (Some(true) | None, _) => AnalysisPhase::Successful,
        })
    }

    fn holds(&self, field: &str, source: &str, result: &MetricValue, now: Timestamp) -> Result<Option<bool>, String> {
        let evaluated = (!source.is_empty()).then(|| rollweir_expr::condition(source, result, now));
        evaluated.transpose().map_err(|error| {
            // The error could quote a part of the Secret, which masking would not find.
            let is_secret = self.secrets.appear_in(source) || self.secrets.appear_in(&result.text());
            let detail = if is_secret { "the details would show a Secret".to_owned() } else { error.to_string() };
            format!("could not evaluate {field}: {detail}")
        })
    }
}

/// Basic authentication sends a Secret in a form of its own, which a server may echo.
fn hide_credentials(secrets: &mut Secrets, authentication: &Authentication) {
    let (basic, oauth2) = (&authentication.basic_auth, &authentication.oauth2);
    for pair in
        [format!("{}:{}", basic.username, basic.password), format!("{}:{}", oauth2.client_id, oauth2.client_secret)]
    {
        if secrets.appear_in(&pair) {
            secrets.hide(BASE64_STANDARD.encode(pair));
        }
    }
}

fn finished(phase: AnalysisPhase, message: &str, started_at: Timestamp, now: Timestamp) -> Measurement {
    Measurement {
        phase,
        message: cut(message, MAX_MESSAGE_BYTES),
        started_at: Some(whole_seconds(started_at)),
        finished_at: Some(whole_seconds(now)),
        ..Measurement::default()
    }
}

fn cut(text: &str, bytes: usize) -> String {
    if text.len() <= bytes { text.to_owned() } else { format!("{}...", &text[..text.floor_char_boundary(bytes)]) }
}
