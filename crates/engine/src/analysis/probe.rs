//! One measurement: the request that takes it, and the verdict on the reply.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use rollweir_api::analysis::{Argument, Measurement, Metric, SecretKeyRef};
use rollweir_api::{AnalysisPhase, RawJson, StringMap, parse_duration};
use rollweir_expr::{Error, Meter, MetricValue, condition_within};
use rollweir_queries::{Field, Occasion, Reading};

use super::jobs::JobSlot;
use super::masking::{LOOKAHEAD_BYTES, Masker};
use super::plugin::PluginRequest;
use super::secrets::{MAX_SECRET_BYTES, Secrets};
use super::source::{Filled, Source};
use super::spec::{SpecProblem, read_metric};
use super::tally::{Tally, sequence, unfinished};
use crate::plan::Write;
use crate::time::{later, whole_seconds};

pub(super) const MAX_VALUE_BYTES: usize = 4096;
const MAX_MESSAGE_BYTES: usize = 1024;
/// Room for the hundred groups of a Datadog query.
const MAX_METADATA_BYTES: usize = 16 << 10;
/// A longer text is taken to hold a Secret, if the measurement has any.
const MAX_SEARCHED_BYTES: usize = 64 << 10;

/// A measurement that is due. It holds no Secret.
#[derive(Clone, Debug, PartialEq)]
pub struct Probe {
    pub metric: String,
    pub due: Timestamp,
    /// What must be read before [`Probe::prepare`].
    pub secrets: BTreeSet<SecretKeyRef>,
    pub run_started_at: Timestamp,
    /// The unfinished measurement that this one goes on with.
    pub(super) resumed: Option<Box<Measurement>>,
    pub(super) index: usize,
    pub(super) sequence: i32,
    pub(super) written: RawJson,
    pub(super) args: Vec<Argument>,
    pub(super) is_job: bool,
    pub(super) retention: usize,
    pub(super) job: Option<JobSlot>,
    /// What the arguments add to the metric, Secrets aside.
    pub(super) filled_bytes: usize,
    /// The metric's bytes of the status.
    pub(super) share: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Measured(Measurement),
    /// With metadata for the metric's result.
    Described(Measurement, StringMap),
    /// An argument has no value, which ends the run with this message.
    Unresolved(String),
}

/// What to send. It may hold Secrets, so it must not be logged.
pub enum Request {
    /// The occasion lacks what only the caller has: the environment, and the provider's own Secret.
    Http(rollweir_queries::Metric, Occasion),
    Plugin(PluginRequest),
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
    pub(super) secrets: Secrets,
    pub(super) started_at: Timestamp,
}

impl Probe {
    pub(super) fn next(
        Tally { rules, result }: &Tally,
        index: usize,
        run_started_at: Timestamp,
        due: Timestamp,
    ) -> Self {
        Self {
            metric: rules.name.clone(),
            due,
            secrets: rules.args.iter().filter_map(Argument::secret).cloned().collect(),
            run_started_at,
            resumed: unfinished(result).cloned().map(Box::new),
            index,
            sequence: sequence(result),
            written: rules.written.clone(),
            args: rules.args.clone(),
            is_job: rules.is_job,
            retention: rules.retention,
            job: None,
            filled_bytes: rules.filled_bytes,
            share: 0,
        }
    }

    pub fn is_job(&self) -> bool {
        self.is_job
    }

    /// Fails with the message of an [`Outcome::Unresolved`].
    pub fn prepare(&self, mut secrets: Secrets, now: Timestamp) -> Result<Prepared, String> {
        if secrets.bytes() > MAX_SECRET_BYTES {
            let limit = MAX_SECRET_BYTES >> 10;
            return Err(format!("The Secret values of metric \"{}\" exceed the limit of {limit} KiB", self.metric));
        }
        // An escape can triple a Secret.
        let mut room = self.filled_bytes + 4 * MAX_SECRET_BYTES;
        let values = secrets.values_of(&self.args).map_err(SpecProblem::from);
        let read = values.and_then(|values| Ok(read_metric(&self.written, &values, self.index, &mut room)?.0));
        let Filled { metric, mut sources, whole } =
            read.map_err(|problem| secrets.masker().mask(&problem.to_string(), MAX_MESSAGE_BYTES))?;
        let Metric { interval, success_condition, failure_condition, .. } = metric;
        let started_at = self.resumed.as_ref().and_then(|it| it.started_at).unwrap_or(now);
        let request = match (sources.pop(), &self.job) {
            (Some(Source::Job(job)), Some(slot)) => {
                Request::Job { create: slot.create(job), running: slot.running(now) }
            }
            (Some(Source::Http(metric)), _) => {
                if metric.kind.has(Field::Code) {
                    secrets.hide_tokens();
                }
                let occasion = Occasion {
                    now,
                    run_started_at: self.run_started_at,
                    interval: parse_duration(interval.trim()).ok(),
                    resumed: self.resumed.as_ref().map(|it| it.metadata.clone()),
                    ..Occasion::default()
                };
                Request::Http(metric, occasion)
            }
            (Some(Source::Plugin(plugin)), _) => Request::Plugin(PluginRequest {
                plugin,
                metric: whole.unwrap_or_default(),
                unfinished: self.resumed.clone(),
                retention: self.retention,
            }),
            _ => return Err("no provider specified".to_owned()),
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
pub(super) struct Unjudged<'a> {
    field: &'static str,
    source: &'a str,
    error: Error,
}

impl Prepared {
    /// Masks these too: what was sent to authenticate, such as a token or the base64 of a password.
    pub fn hide(&mut self, credentials: Vec<String>) {
        self.secrets.hide(credentials);
    }

    pub fn judge(&self, reading: &Reading, now: Timestamp) -> Outcome {
        self.report(self.phase_of(reading, &Meter::FULL, now), reading, now)
    }

    /// The same, or None if the conditions take more than a moment.
    pub fn judge_quickly(&self, reading: &Reading, now: Timestamp) -> Option<Outcome> {
        match self.phase_of(reading, &Meter::QUICK, now) {
            Err(Unjudged { error: Error::TooMuchWork, .. }) => None,
            judged => Some(self.report(judged, reading, now)),
        }
    }

    /// The provider is at work, and is to be asked again `after` so long.
    pub fn pending(&self, metadata: &StringMap, after: SignedDuration, now: Timestamp) -> Outcome {
        Outcome::Measured(Measurement {
            phase: AnalysisPhase::Running,
            started_at: Some(whole_seconds(self.started_at)),
            resume_at: Some(whole_seconds(later(now, after))),
            metadata: masked(metadata, &self.secrets.masker()),
            ..Measurement::default()
        })
    }

    /// For a person to read: the field and text of each condition that is set, and whether it holds, if it can be told.
    pub fn conditions(&self, result: &MetricValue, now: Timestamp) -> Vec<(&'static str, String, Option<bool>)> {
        let all = [("successCondition", &self.success_condition), ("failureCondition", &self.failure_condition)];
        let holds = |field, source| evaluate(field, source, result, &Meter::FULL, now).ok().flatten();
        let set = all.into_iter().filter(|(_, source)| !source.is_empty());
        set.map(|(field, source)| (field, self.mask(source), holds(field, source))).collect()
    }

    pub fn mask(&self, text: &str) -> String {
        self.secrets.masker().mask(text, MAX_VALUE_BYTES)
    }

    /// The request failed, in these words.
    pub fn failed(&self, error: &str, now: Timestamp) -> Outcome {
        Outcome::Measured(finished(AnalysisPhase::Error, &self.secrets.masker(), error, self.started_at, now))
    }

    fn report(&self, judged: Result<AnalysisPhase, Unjudged<'_>>, reading: &Reading, now: Timestamp) -> Outcome {
        let (masker, result) = (self.secrets.masker(), &reading.value);
        let (phase, error) = match judged {
            Ok(phase) => (phase, None),
            Err(unjudged) => (AnalysisPhase::Error, Some(unjudged.message(result, &masker))),
        };
        // A pass that rests on no data must not look like any other.
        let caveat = reading.lacks_data.then_some(MetricValue::NO_DATA);
        let caveat = caveat.or(result.caveat().filter(|_| phase != AnalysisPhase::Successful));
        let message: Vec<&str> = caveat.into_iter().chain(error.as_deref()).collect();
        let printed = || result.text_up_to(MAX_VALUE_BYTES + LOOKAHEAD_BYTES);
        Outcome::Measured(Measurement {
            value: masker.mask(&reading.text.clone().unwrap_or_else(printed), MAX_VALUE_BYTES),
            metadata: masked(&reading.metadata, &masker),
            ..finished(phase, &masker, &message.join(": "), self.started_at, now)
        })
    }

    fn phase_of(&self, reading: &Reading, meter: &Meter, now: Timestamp) -> Result<AnalysisPhase, Unjudged<'_>> {
        reading.verdict.map_or_else(
            || phase_by([&self.success_condition, &self.failure_condition], &reading.value, meter, now),
            Ok,
        )
    }
}

pub(super) fn phase_by<'a>(
    [success, failure]: [&'a str; 2],
    result: &MetricValue,
    meter: &Meter,
    now: Timestamp,
) -> Result<AnalysisPhase, Unjudged<'a>> {
    let holds = |field, source| evaluate(field, source, result, meter, now);
    Ok(match (holds("successCondition", success)?, holds("failureCondition", failure)?) {
        (_, Some(true)) | (Some(false), None) => AnalysisPhase::Failed,
        (Some(false), Some(false)) => AnalysisPhase::Inconclusive,
        (Some(true) | None, _) => AnalysisPhase::Successful,
    })
}

pub(super) fn masked(metadata: &StringMap, masker: &Masker) -> StringMap {
    let limit = |key| if key == "warnings" { MAX_MESSAGE_BYTES } else { MAX_METADATA_BYTES };
    metadata.iter().map(|(key, text)| (key, masker.mask(text, limit(key)))).collect()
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

pub(super) fn finished(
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
