//! Reads the reply to a query.

use std::fmt;

use rollweir_expr::MetricValue;
use serde::de::{IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::reply::parse_json;
use crate::{Error, Reading, Reply};

const MAX_WARNINGS_BYTES: usize = 64 << 10;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<'a> {
    status: String,
    #[serde(borrow)]
    data: Option<&'a RawValue>,
    error_type: Option<String>,
    error: Option<String>,
    #[serde(borrow)]
    warnings: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Data<'a> {
    result_type: String,
    #[serde(borrow)]
    result: &'a RawValue,
}

/// An element of a vector has `value`, and one of a matrix `values`.
#[derive(Deserialize)]
struct Series {
    value: Option<Sample>,
    values: Option<Vec<Sample>>,
    #[serde(alias = "histograms")]
    histogram: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(try_from = "(IgnoredAny, String)")]
struct Sample(f64);

impl TryFrom<(IgnoredAny, String)> for Sample {
    type Error = std::num::ParseFloatError;

    fn try_from((_time, value): (IgnoredAny, String)) -> Result<Self, Self::Error> {
        value.parse().map(Self)
    }
}

/// The samples of all series, which are read one at a time so that a million empty ones take no memory.
#[derive(Default)]
struct Samples {
    numbers: Vec<f64>,
    has_histogram: bool,
}

impl<'de> Deserialize<'de> for Samples {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for Samples {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list of series")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut all: A) -> Result<Self, A::Error> {
        while let Some(series) = all.next_element::<Series>()? {
            self.has_histogram |= series.histogram.is_some();
            self.numbers.extend(series.values.into_iter().flatten().chain(series.value).map(|sample| sample.0));
        }
        Ok(self)
    }
}

pub fn read(reply: &Reply) -> Result<Reading, Error> {
    let envelope = match parse::<Envelope<'_>>(&reply.body) {
        Ok(Envelope { status, error_type, error: Some(message), .. }) if status == "error" => {
            return Err(Error::Refused { kind: error_type.unwrap_or(status), message });
        }
        parsed => reply.require_success().and(parsed)?,
    };
    let data = envelope.data.filter(|_| envelope.status == "success");
    let data = data.ok_or_else(|| Error::Unparsable("it has no data".to_owned()))?;
    let warnings = envelope.warnings.map(|list| quoted(list.get())).transpose()?;
    let warnings = warnings.filter(|text| !text.is_empty()).map(|text| ("warnings".to_owned(), text));
    let value = value(parse(data.get().as_bytes())?)?;
    let lacks_data = value == MetricValue::Floats(Vec::new());
    Ok(Reading { metadata: warnings.into_iter().collect(), lacks_data, ..value.into() })
}

fn quoted(warnings: &str) -> Result<String, Error> {
    if warnings.len() > MAX_WARNINGS_BYTES {
        return Ok(format!("{} bytes of warnings", warnings.len()));
    }
    let warnings: Vec<String> = parse(warnings.as_bytes())?;
    Ok(warnings.iter().map(|warning| format!("\"{warning}\"")).collect::<Vec<_>>().join(", "))
}

fn value(data: Data<'_>) -> Result<MetricValue, Error> {
    let result = data.result.get().as_bytes();
    match data.result_type.as_str() {
        "scalar" => Ok(MetricValue::Float(parse::<Sample>(result)?.0)),
        "vector" | "matrix" => {
            let all = parse::<Option<Samples>>(result)?.unwrap_or_default();
            // A histogram is no number, and counting it as zero or as absent could open a gate.
            if all.has_histogram {
                return Err(Error::UnsupportedResult("native histogram".to_owned()));
            }
            Ok(MetricValue::Floats(all.numbers))
        }
        _ => Err(Error::UnsupportedResult(data.result_type)),
    }
}

fn parse<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T, Error> {
    parse_json(json, "the JSON of a Prometheus query")
}
