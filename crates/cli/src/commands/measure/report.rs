//! What one measurement asked, found and came to, with its Secrets masked.

use jiff::Timestamp;
use rollweir_api::AnalysisPhase;
use rollweir_engine::analysis::{Outcome, Prepared};
use rollweir_queries::{Metric, Reading};
use serde::Serialize;

use crate::output::{Cell, Table};

/// More than the masking shows, so that it is the one to cut.
const MAX_RESULT_BYTES: usize = 8192;

#[derive(Default, Serialize)]
pub struct Report {
    metric: String,
    /// None for a metric that was passed over.
    pub phase: Option<AnalysisPhase>,
    #[serde(skip_serializing_if = "String::is_empty")]
    query: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    result: String,
    conditions: Vec<Condition>,
    #[serde(skip_serializing_if = "String::is_empty")]
    message: String,
}

#[derive(Serialize)]
struct Condition {
    field: &'static str,
    condition: String,
    /// None if it gave an error.
    holds: Option<bool>,
}

impl Report {
    pub fn passed_over(name: &str) -> Self {
        Self { phase: None, ..Self::failed(name, "a Job is not run; try `create analysisrun`".to_owned()) }
    }

    pub fn failed(name: &str, message: String) -> Self {
        Self { metric: name.to_owned(), phase: Some(AnalysisPhase::Error), message, ..Self::default() }
    }

    pub fn of(name: &str, metric: &Metric, prepared: &Prepared, reading: anyhow::Result<Reading>) -> Self {
        let (query, now) = (prepared.mask(&metric.query.text()), Timestamp::now());
        let reading = match reading {
            Ok(reading) => reading,
            Err(error) => return Self { query, ..Self::failed(name, prepared.mask(&format!("{error:#}"))) },
        };
        let (phase, message) = match prepared.judge(&reading, now) {
            Outcome::Measured(measurement) | Outcome::Described(measurement, _) => {
                (measurement.phase, measurement.message)
            }
            Outcome::Unresolved(message) => (AnalysisPhase::Error, message),
        };
        let conditions = prepared.conditions(&reading.value, now).into_iter().filter(|_| reading.verdict.is_none());
        Self {
            metric: name.to_owned(),
            phase: Some(phase),
            query,
            result: prepared.mask(&reading.value.text_up_to(MAX_RESULT_BYTES)),
            conditions: conditions.map(|(field, condition, holds)| Condition { field, condition, holds }).collect(),
            message,
        }
    }

    pub fn describe(&self) -> String {
        let phase = self.phase.map_or("not measured".to_owned(), |phase| phase.to_string());
        let conditions = self.conditions.iter().map(|Condition { field, condition, holds }| {
            (*field, format!("{} is {}", condition.trim(), holds.map_or("an error".to_owned(), |it| it.to_string())))
        });
        let lines = [("Metric", self.metric.clone()), ("Query", self.query.clone()), ("result", self.result.clone())];
        let lines = lines.into_iter().chain(conditions).chain([("Verdict", phase), ("Message", self.message.clone())]);
        let mut table = Table::default();
        for (label, text) in lines.filter(|(_, text)| !text.is_empty()) {
            table.field(label, Cell::new(Vec::from_iter(text.lines().map(str::trim)).join(" ")));
        }
        table.flush()
    }
}
