//! What a metric plugin is asked, and what its answer comes to.

use jiff::{SignedDuration, Timestamp};
use rollweir_api::analysis::Measurement;
use rollweir_api::{AnalysisPhase, StringMap};
use rollweir_expr::{Document, MetricValue, NotADocument};
use rollweir_queries::Reading;
use serde_json::Value;

use super::probe::{MAX_VALUE_BYTES, Outcome, Prepared, finished, masked};
use crate::time::{later, whole_seconds};

const MAX_KEYS: usize = 32;
const MAX_KEY_BYTES: usize = 128;
const RESUME_AFTER: SignedDuration = SignedDuration::from_secs(10);

/// It may hold Secrets, so it must not be logged.
pub struct PluginRequest {
    pub plugin: String,
    pub metric: Value,
    pub unfinished: Option<Box<Measurement>>,
    pub retention: usize,
}

#[derive(Clone, Debug, Default)]
pub struct PluginMeasurement {
    /// None leaves the verdict to the conditions.
    pub phase: Option<AnalysisPhase>,
    pub value: String,
    pub message: String,
    pub metadata: StringMap,
    pub resume_after: Option<SignedDuration>,
    pub result_metadata: StringMap,
}

impl Prepared {
    pub fn take_in(&self, answer: PluginMeasurement, now: Timestamp) -> Outcome {
        let (masker, metadata) = (self.secrets.masker(), self.with_sound_keys(&answer.metadata));
        let outcome = match answer.phase {
            Some(phase) => Outcome::Measured(Measurement {
                value: masker.mask(&answer.value, MAX_VALUE_BYTES),
                metadata: masked(&metadata, &masker),
                finished_at: phase.is_final().then(|| whole_seconds(now)),
                resume_at: (!phase.is_final())
                    .then(|| whole_seconds(later(now, answer.resume_after.unwrap_or(RESUME_AFTER)))),
                ..finished(phase, &masker, &answer.message, self.started_at, now)
            }),
            None if answer.value.is_empty() => self.failed("the plugin gave neither a phase nor a value", now),
            None => match Document::parse(answer.value) {
                Ok(document) => self.judge(&Reading { metadata, ..MetricValue::Json(document).into() }, now),
                Err(NotADocument::Text(text)) => {
                    self.judge(&Reading { metadata, ..MetricValue::Text(text).into() }, now)
                }
                Err(NotADocument::TooDeep) => self.failed("the plugin's value is nested too deeply", now),
            },
        };
        match outcome {
            Outcome::Measured(measurement) if !answer.result_metadata.is_empty() => {
                Outcome::Described(measurement, masked(&self.with_sound_keys(&answer.result_metadata), &masker))
            }
            outcome => outcome,
        }
    }

    /// Keys are neither masked nor cut.
    fn with_sound_keys(&self, metadata: &StringMap) -> StringMap {
        let masker = self.secrets.masker();
        metadata
            .iter()
            .filter(|(key, _)| key.len() <= MAX_KEY_BYTES && !masker.finds_any_in(key))
            .take(MAX_KEYS)
            .collect()
    }
}
