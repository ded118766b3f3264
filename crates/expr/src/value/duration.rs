//! Prints durations in Go's notation, such as `1h30m0s`.

pub const MICROSECOND: i64 = 1_000;
pub const MILLISECOND: i64 = 1_000 * MICROSECOND;
pub const SECOND: i64 = 1_000 * MILLISECOND;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;

pub fn format(nanoseconds: i64) -> String {
    let sign = if nanoseconds < 0 { "-" } else { "" };
    let length = nanoseconds.saturating_abs();
    let in_units = |length: i64, unit: i64| length as f64 / unit as f64;
    let (minutes, seconds) = (length % HOUR / MINUTE, in_units(length % MINUTE, SECOND));
    match length {
        0 => "0s".to_owned(),
        HOUR.. => format!("{sign}{}h{minutes}m{seconds}s", length / HOUR),
        MINUTE.. => format!("{sign}{minutes}m{seconds}s"),
        SECOND.. => format!("{sign}{seconds}s"),
        MILLISECOND.. => format!("{sign}{}ms", in_units(length, MILLISECOND)),
        MICROSECOND.. => format!("{sign}{}µs", in_units(length, MICROSECOND)),
        _ => format!("{sign}{length}ns"),
    }
}
