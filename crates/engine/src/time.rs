//! Sums of times and spans that cannot overflow, whatever a user asks for.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

/// As Kubernetes stores times.
pub fn whole_seconds(time: Timestamp) -> Timestamp {
    Timestamp::from_second(time.as_second()).unwrap_or(time)
}

/// To the next whole second, so that storing a deadline does not bring it forward.
pub fn round_up(time: Timestamp) -> Timestamp {
    Timestamp::from_second(time.as_second() + i64::from(time.subsec_nanosecond() > 0)).unwrap_or(time)
}

pub fn later(time: Timestamp, by: SignedDuration) -> Timestamp {
    time.saturating_add(by).unwrap_or(Timestamp::MAX)
}

pub fn after(start: Timestamp, wait: Duration) -> Timestamp {
    start.checked_add(wait).unwrap_or(Timestamp::MAX)
}

/// The wait after this many failures in a row.
pub fn back_off(failures: u32, limit: Duration) -> Duration {
    Duration::from_millis(125).saturating_mul(2u32.saturating_pow(failures)).min(limit)
}

/// A spec's number of seconds, of which a negative one means none.
pub fn seconds(count: i32) -> Duration {
    Duration::from_secs(count.try_into().unwrap_or(0))
}
