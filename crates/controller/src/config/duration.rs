//! Durations as people write them in flags and in the file: `500ms`, `1m30s`, `30d`, or a bare number of seconds.

use std::time::Duration;

use jiff::{SignedDuration, Span, SpanRelativeTo};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};

/// Far enough for any use, and near enough that adding it to a clock cannot overflow.
const LONGEST: Duration = Duration::from_secs(100 * 365 * 24 * 3600);

pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let of_span = |span: Span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok();
    let duration = match text.trim().parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => text.trim().parse().ok().and_then(of_span),
    };
    (duration.filter(|duration| *duration <= LONGEST))
        .ok_or_else(|| format!("{text:?} is not a length of time; write one such as 500ms, 5s, 1h30m or 30d"))
}

pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
    let text = match serde_json::Value::deserialize(from)? {
        serde_json::Value::String(text) => text,
        other => other.to_string(),
    };
    parse_duration(&text).map_err(D::Error::custom)
}

pub fn serialize<S: Serializer>(duration: &Duration, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(&format_args!("{:#}", SignedDuration::try_from(*duration).unwrap_or(SignedDuration::MAX)))
}

pub mod optional {
    use super::{Deserializer, Duration, Serializer};

    /// Zero means none, as it does in Kubernetes' flags.
    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Duration>, D::Error> {
        super::deserialize(from).map(|duration| Some(duration).filter(|duration| !duration.is_zero()))
    }

    pub fn serialize<S: Serializer>(duration: &Option<Duration>, to: S) -> Result<S::Ok, S::Error> {
        super::serialize(&duration.unwrap_or_default(), to)
    }
}
