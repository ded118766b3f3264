//! How long a watch pauses after an error.

use std::time::Duration;

use kube::runtime::utils::Backoff;
use tokio::time::Instant;

const FIRST: Duration = Duration::from_millis(500);
/// The lease is back within seconds of an outage's end, and caches must not trail it by much.
const LONGEST: Duration = Duration::from_secs(4);
/// An error that follows this much peace starts over at the first pause.
const PEACE: Duration = Duration::from_secs(60);

/// kube's own grows to 30 s, and yet starts over at each new list, so that a list that always fails never backs off.
#[derive(Debug, Default)]
pub struct WatchBackoff {
    last: Option<(Instant, Duration)>,
}

impl Iterator for WatchBackoff {
    type Item = Duration;

    fn next(&mut self) -> Option<Duration> {
        let recent = self.last.filter(|(at, _)| at.elapsed() < PEACE);
        let pause = recent.map_or(FIRST, |(_, pause)| LONGEST.min(pause * 2));
        self.last = Some((Instant::now(), pause));
        Some(pause)
    }
}

impl Backoff for WatchBackoff {
    fn reset(&mut self) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn pauses_grow_to_a_cap_and_only_peace_ends_that() {
        let mut backoff = WatchBackoff::default();
        let pauses: Vec<u128> = backoff.by_ref().take(5).map(|pause| pause.as_millis()).collect();
        assert_eq!(pauses, [500, 1000, 2000, 4000, 4000]);
        backoff.reset();
        assert_eq!(backoff.next(), Some(LONGEST));
        tokio::time::advance(PEACE).await;
        assert_eq!(backoff.next(), Some(FIRST));
    }
}
