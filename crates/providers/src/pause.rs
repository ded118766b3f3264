//! Reads from a reply's headers how long the server wants to be left alone.

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::StatusCode;
use reqwest::header::HeaderMap;

/// Some servers give the reset as a moment, and some as a span. No span is this long.
const EARLIEST_MOMENT: f64 = 1e9;

pub fn pause_asked(status: StatusCode, headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let text = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let number = |name: &str| text(name)?.parse::<f64>().ok();
    let is_refused = status == StatusCode::TOO_MANY_REQUESTS;
    let date = || Some(DateTimeParser::new().parse_timestamp(text("retry-after")?).ok()?.as_second() as f64);
    let retry = number("retry-after").or_else(date).filter(|_| is_refused);
    let reset = ["x-ratelimit", "ratelimit"].into_iter().find_map(|prefix| {
        let is_spent = is_refused || number(&format!("{prefix}-remaining")) == Some(0.0);
        number(&format!("{prefix}-reset")).filter(|_| is_spent)
    });
    let stated = retry.or(reset)?;
    Duration::try_from_secs_f64(if stated < EARLIEST_MOMENT { stated } else { stated - now.as_second() as f64 }).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_spans_and_moments_and_only_from_a_spent_limit() {
        let now: Timestamp = "2026-03-09T14:30:00Z".parse().unwrap();
        for (status, headers, seconds) in [
            (429, "retry-after: 7", Some(7)),
            (429, "retry-after: Mon, 09 Mar 2026 14:31:00 GMT", Some(60)),
            (429, "x-ratelimit-reset: 9", Some(9)),
            (200, "x-ratelimit-remaining: 0\nx-ratelimit-reset: 1773066630", Some(30)),
            (200, "ratelimit-remaining: 0\nratelimit-reset: 4", Some(4)),
            (200, "x-ratelimit-remaining: 5\nx-ratelimit-reset: 9\nretry-after: 7", None),
            (429, "retry-after: soon", None),
            (429, "retry-after: -1", None),
            (429, "retry-after: NaN", None),
        ] {
            let pairs = headers.lines().filter_map(|line| line.split_once(": "));
            let map = pairs.map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
            let asked = pause_asked(StatusCode::from_u16(status).unwrap(), &map, now);
            assert_eq!(asked, seconds.map(Duration::from_secs), "{headers}");
        }
    }
}
