//! Reads the reply to a query.

use std::collections::BTreeMap;

use rollweir_expr::MetricValue;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::http::Reply;
use crate::{Error, Reading};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<'a> {
    status: String,
    #[serde(borrow)]
    data: Option<&'a RawValue>,
    error_type: Option<String>,
    error: Option<String>,
    warnings: Option<Vec<String>>,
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

pub fn read(reply: &Reply) -> Result<Reading, Error> {
    let envelope = match parse::<Envelope<'_>>(&reply.body) {
        Ok(Envelope { status, error_type, error: Some(message), .. }) if status == "error" => {
            return Err(Error::Refused { kind: error_type.unwrap_or(status), message });
        }
        parsed => reply.require_success().and(parsed)?,
    };
    let data = envelope.data.filter(|_| envelope.status == "success");
    let data = data.ok_or_else(|| Error::Unparsable("it has no data".to_owned()))?;
    let quoted: Vec<_> = envelope.warnings.iter().flatten().map(|warning| format!("\"{warning}\"")).collect();
    let warnings = (!quoted.is_empty()).then(|| ("warnings".to_owned(), quoted.join(", ")));
    Ok(Reading { value: value(parse(data.get().as_bytes())?)?, metadata: BTreeMap::from_iter(warnings) })
}

fn value(data: Data<'_>) -> Result<MetricValue, Error> {
    let result = data.result.get().as_bytes();
    match data.result_type.as_str() {
        "scalar" => Ok(MetricValue::Float(parse::<Sample>(result)?.0)),
        "vector" | "matrix" => {
            let all = parse::<Option<Vec<Series>>>(result)?.unwrap_or_default();
            // A histogram is no number, and counting it as zero or as absent could open a gate.
            if all.iter().any(|series| series.histogram.is_some()) {
                return Err(Error::UnsupportedResult("native histogram".to_owned()));
            }
            let samples = all.into_iter().flat_map(|series| series.values.into_iter().flatten().chain(series.value));
            Ok(MetricValue::Floats(samples.map(|sample| sample.0).collect()))
        }
        _ => Err(Error::UnsupportedResult(data.result_type)),
    }
}

fn parse<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T, Error> {
    serde_json::from_slice(json).map_err(|error| Error::not_json_of("the JSON of a Prometheus query", &error))
}
