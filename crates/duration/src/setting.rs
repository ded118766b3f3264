//! Durations as people write them in our own settings: `500ms`, `1m30s`, `30d`, or a bare number of seconds.

use std::time::Duration;

use jiff::{Span, SpanRelativeTo};

use crate::go::parse_go;

/// Go's longest, about 292 years. Adding it to a clock cannot overflow.
const LONGEST: Duration = Duration::from_nanos(i64::MAX as u64);

pub fn parse_setting(text: &str) -> Result<Duration, String> {
    let trimmed = text.trim();
    let of_span = |span: Span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok();
    let with_units = || trimmed.parse().ok().and_then(of_span).or_else(|| parse_go(trimmed).ok());
    let duration = match trimmed.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => with_units().and_then(|signed| signed.try_into().ok()),
    };
    (duration.filter(|duration| *duration <= LONGEST))
        .ok_or_else(|| format!("{text:?} is not a length of time; write one such as 500ms, 5s, 1h30m or 30d"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_seconds_days_words_and_all_that_go_reads() {
        let seconds = [("0", 0), ("0.5", 500), (" 2 ", 2000), ("+2", 2000), ("4294967295", 4_294_967_295_000)];
        let spans = [("500ms", 500), ("1m 30s", 90_000), ("2 minutes", 120_000), ("PT1M", 60_000), ("1d", 86_400_000)];
        let go = [(".5s", 500), ("5.s", 5000), ("1s1m", 61_000), ("1.5m30s", 120_000), ("1000\u{3bc}s", 1)];
        for (text, milliseconds) in seconds.into_iter().chain(spans).chain(go) {
            assert_eq!(parse_setting(text), Ok(Duration::from_millis(milliseconds)), "{text}");
        }
    }

    #[test]
    fn refuses_what_is_negative_endless_or_of_no_fixed_length() {
        for text in ["", "soon", "-1", "-5s", "-.5s", "5s ago", "NaN", "inf", "1e18", "9999999h", "1mo"] {
            assert!(parse_setting(text).unwrap_err().contains("is not a length of time"), "{text}");
        }
    }
}
