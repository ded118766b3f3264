//! One measurement: the request that takes it, and the verdict on the reply.

use std::collections::BTreeSet;

use jiff::Timestamp;
use rollweir_api::analysis::{Argument, HttpMetric, Measurement, Metric, MetricProvider, SecretKeyRef};
use rollweir_api::{AnalysisPhase, RawJson, StringMap};
use rollweir_expr::{Error, Meter, MetricValue, condition_within};

use super::jobs::JobSlot;
use super::masking::{LOOKAHEAD_BYTES, Masker};
use super::secrets::{MAX_SECRET_BYTES, Secrets};
use super::spec::{SpecProblem, read_metric};
use crate::plan::Write;
use crate::time::whole_seconds;

const MAX_VALUE_BYTES: usize = 4096;
const MAX_MESSAGE_BYTES: usize = 1024;
/// A longer text is taken to hold a Secret, if the measurement has any.
const MAX_SEARCHED_BYTES: usize = 64 << 10;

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
    /// What the arguments add to the metric, Secrets aside.
    pub(super) filled_bytes: usize,
    /// The metric's bytes of the status.
    pub(super) share: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Measured(Measurement),
    /// An argument has no value, which ends the run with this message.
    Unresolved(String),
}

/// What to send. It may hold Secrets, so it must not be logged.
pub enum Request {
    Http(HttpMetric),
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
    pub fn is_job(&self) -> bool {
        self.job.is_some()
    }

    /// Fails with the message of an [`Outcome::Unresolved`].
    pub fn prepare(&self, mut secrets: Secrets, started_at: Timestamp) -> Result<Prepared, String> {
        if secrets.bytes() > MAX_SECRET_BYTES {
            let limit = MAX_SECRET_BYTES >> 10;
            return Err(format!("The Secret values of metric \"{}\" exceed the limit of {limit} KiB", self.metric));
        }
        // An escape can triple a Secret.
        let mut room = self.filled_bytes + 4 * MAX_SECRET_BYTES;
        let values = secrets.values_of(&self.args).map_err(SpecProblem::from);
        let read = values.and_then(|values| Ok(read_metric(&self.written, &values, self.index, &mut room)?.0));
        let metric = read.map_err(|problem| secrets.masker().mask(&problem.to_string(), MAX_MESSAGE_BYTES))?;
        let Metric { provider, success_condition, failure_condition, .. } = metric;
        if provider.query().is_some() {
            secrets.hide_tokens();
        }
        let request = match (provider, &self.job) {
            (MetricProvider { job: Some(job), .. }, Some(slot)) => {
                Request::Job { create: slot.create(job), running: slot.running(started_at) }
            }
            (provider, _) => Request::Http(provider.into_http().ok_or("no provider specified")?),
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
        Self::Measured(finished(AnalysisPhase::Error, &Masker::default(), message, started_at, now))
    }
}

/// A condition that gave no answer.
struct Unjudged<'a> {
    field: &'static str,
    source: &'a str,
    error: Error,
}

impl Prepared {
    /// Masks these too: what was sent to authenticate, such as a token or the base64 of a password.
    pub fn hide(&mut self, credentials: Vec<String>) {
        self.secrets.hide(credentials);
    }

    pub fn judge(&self, result: &MetricValue, metadata: StringMap, now: Timestamp) -> Outcome {
        self.report(self.phase_of(result, &Meter::FULL, now), result, metadata, now)
    }

    /// The same, or None if the conditions take more than a moment.
    pub fn judge_quickly(&self, result: &MetricValue, metadata: StringMap, now: Timestamp) -> Option<Outcome> {
        match self.phase_of(result, &Meter::QUICK, now) {
            Err(Unjudged { error: Error::TooMuchWork, .. }) => None,
            judged => Some(self.report(judged, result, metadata, now)),
        }
    }

    /// The request failed, in these words.
    pub fn failed(&self, error: &str, now: Timestamp) -> Outcome {
        Outcome::Measured(finished(AnalysisPhase::Error, &self.secrets.masker(), error, self.started_at, now))
    }

    fn report(
        &self,
        judged: Result<AnalysisPhase, Unjudged<'_>>,
        result: &MetricValue,
        metadata: StringMap,
        now: Timestamp,
    ) -> Outcome {
        let masker = self.secrets.masker();
        let (phase, error) = match judged {
            Ok(phase) => (phase, None),
            Err(unjudged) => (AnalysisPhase::Error, Some(unjudged.message(result, &masker))),
        };
        let caveat = result.caveat().filter(|_| phase != AnalysisPhase::Successful);
        let message: Vec<&str> = caveat.into_iter().chain(error.as_deref()).collect();
        Outcome::Measured(Measurement {
            value: masker.mask(&result.text_up_to(MAX_VALUE_BYTES + LOOKAHEAD_BYTES), MAX_VALUE_BYTES),
            metadata: metadata.iter().map(|(key, text)| (key, masker.mask(text, MAX_MESSAGE_BYTES))).collect(),
            ..finished(phase, &masker, &message.join(": "), self.started_at, now)
        })
    }

    fn phase_of(&self, result: &MetricValue, meter: &Meter, now: Timestamp) -> Result<AnalysisPhase, Unjudged<'_>> {
        let holds = |field, source| evaluate(field, source, result, meter, now);
        let success = holds("successCondition", &self.success_condition)?;
        Ok(match (success, holds("failureCondition", &self.failure_condition)?) {
            (_, Some(true)) | (Some(false), None) => AnalysisPhase::Failed,
            (Some(false), Some(false)) => AnalysisPhase::Inconclusive,
            (Some(true) | None, _) => AnalysisPhase::Successful,
        })
    }
}

/// None for a condition that is not set.
fn evaluate<'a>(
    field: &'static str,
    source: &'a str,
    result: &MetricValue,
    meter: &Meter,
    now: Timestamp,
) -> Result<Option<bool>, Unjudged<'a>> {
    let holds = (!source.is_empty()).then(|| condition_within(meter.clone(), source, result, now));
    holds.transpose().map_err(|error| Unjudged { field, source, error })
}

impl Unjudged<'_> {
    /// An error about a name, a type or a value could quote a part of a Secret that is too small for masking to find.
    fn message(&self, result: &MetricValue, masker: &Masker) -> String {
        let quotes = matches!(self.error, Error::Syntax { .. } | Error::Type(_) | Error::Value(_));
        let may_hold = |text: &str| text.len() > MAX_SEARCHED_BYTES || masker.finds_any_in(text);
        let is_secret =
            quotes && !masker.is_empty() && (may_hold(self.source) || may_hold(&result.text_up_to(MAX_SEARCHED_BYTES)));
        let detail = if is_secret { "the details could show a Secret".to_owned() } else { self.error.to_string() };
        format!("could not evaluate {}: {detail}", self.field)
    }
}

fn finished(
    phase: AnalysisPhase,
    masker: &Masker,
    message: &str,
    started_at: Timestamp,
    now: Timestamp,
) -> Measurement {
    Measurement {
        phase,
        message: masker.mask(message, MAX_MESSAGE_BYTES),
        started_at: Some(whole_seconds(started_at)),
        finished_at: Some(whole_seconds(now)),
        ..Measurement::default()
    }
}
