//! Lengths of time, as people type and read them.

use jiff::{SignedDuration, Timestamp};

/// The two largest units, such as `45s`, `3m20s` or `2d4h`.
pub fn span(length: SignedDuration) -> String {
    const UNITS: [(i64, char); 4] = [(86_400, 'd'), (3_600, 'h'), (60, 'm'), (1, 's')];
    let mut rest = length.as_secs().max(0);
    let counts = UNITS.map(|(seconds, unit)| {
        let count = rest / seconds;
        rest %= seconds;
        (count, unit)
    });
    let largest = counts.into_iter().skip_while(|(count, _)| *count == 0).take(2).filter(|(count, _)| *count > 0);
    let text: String = largest.map(|(count, unit)| format!("{count}{unit}")).collect();
    if text.is_empty() { "0s".to_owned() } else { text }
}

pub fn age(since: Option<Timestamp>, now: Timestamp) -> String {
    since.map(|since| span(now.duration_since(since))).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_two_units_at_most() {
        let shown = [-5, 45, 200, 3_605, 187_300].map(|seconds| span(SignedDuration::from_secs(seconds)));
        assert_eq!(shown, ["0s", "45s", "3m20s", "1h", "2d4h"]);
    }
}
