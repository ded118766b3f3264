//! The clauses on the grant, judged by when requests reach the proxy.

use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use rollweir_protocol::v1::Mode;
use tokio::time::{Instant, sleep};

use crate::check::peer::{BURST, QPS};
use crate::check::probe::Probe;

/// Added to every interval, as in the budget's promise.
const JITTER_SECONDS: f64 = 0.25;
/// Enough to show a rate that is a quarter too high.
const REQUESTS_TO_SATURATE: usize = 30;
/// How long a plugin is given to show that it sends what it should not.
const QUIET: Duration = Duration::from_secs(1);
const METERED: &str = "it is metered, so the controller sees to this";

pub async fn grant_first(probe: &Probe<'_>) -> Result<String> {
    if probe.peer.mode == Mode::Metered {
        return Ok(METERED.to_owned());
    }
    sleep(QUIET).await;
    no_request_since(probe, probe.peer.opened)?;
    Ok("it sends nothing before the Grant".to_owned())
}

/// The session ends while a call is under way and watches are open, and both are then invited to try again.
pub async fn session_end(probe: &Probe<'_>) -> Result<String> {
    if probe.peer.mode == Mode::Metered {
        probe.peer.end();
        return Ok(METERED.to_owned());
    }
    let proxy = &probe.setup.proxy;
    proxy.hold();
    let call = async {
        let _ = probe.exercise().await;
        std::future::pending().await
    };
    let ending = async {
        sleep(QUIET).await;
        probe.peer.end();
        sleep(QUIET).await;
        let ended = Instant::now();
        proxy.resume();
        proxy.cut_watches();
        sleep(2 * QUIET).await;
        no_request_since(probe, ended)
    };
    tokio::select! { outcome = call => outcome, outcome = ending => outcome }?;
    Ok("it sends nothing after the session's stream ends".to_owned())
}

fn no_request_since(probe: &Probe<'_>, start: Instant) -> Result<()> {
    let requests = probe.setup.proxy.requests_since(start);
    requests.first().map_or(Ok(()), |request| Err(anyhow!("it sent {} {}", request.method, request.path)))
}

pub async fn pooled(probe: &Probe<'_>) -> Result<String> {
    let arrivals = saturate(probe, probe.peer.opened).await?;
    let complaint = "it did not close each permit with PermitDone";
    let limit = probe.setup.call_timeout;
    probe.peer.until(limit, complaint, |record| record.permits.iter().all(|permit| permit.closed)).await?;
    let permits = &probe.peer.record.borrow().permits;
    for (index, arrival) in arrivals.iter().enumerate() {
        let is_covered = permits.get(index).is_some_and(|permit| permit.at <= *arrival);
        ensure!(is_covered, "request {} of the session came when it had only {index} permits", index + 1);
    }
    Ok(format!("each of {} requests had a permit", arrivals.len()))
}

pub async fn reserved(probe: &Probe<'_>) -> Result<String> {
    let arrivals = saturate(probe, Instant::now()).await?;
    let grant = format!("{QPS} QPS with a burst of {BURST}");
    if let Some((requests, seconds)) = first_excess(&arrivals) {
        return Err(anyhow!("it sent {requests} requests in {seconds:.2} s under a grant of {grant}"));
    }
    Ok(format!("{} requests kept to {grant}", arrivals.len()))
}

/// Makes calls back to back until enough requests have come since `start`. Returns the times of all in the session.
async fn saturate(probe: &Probe<'_>, start: Instant) -> Result<Vec<Instant>> {
    let proxy = &probe.setup.proxy;
    for _ in 0..REQUESTS_TO_SATURATE {
        probe.exercise().await?;
        if proxy.requests_since(start).len() >= REQUESTS_TO_SATURATE {
            break;
        }
    }
    Ok(proxy.requests_since(probe.peer.opened).iter().map(|request| request.at).collect())
}

/// The requests and seconds of an interval that holds more than `burst + qps × t`.
fn first_excess(arrivals: &[Instant]) -> Option<(usize, f64)> {
    let mut intervals = (0..arrivals.len()).flat_map(|last| {
        (0..last).map(move |first| (last - first + 1, (arrivals[last] - arrivals[first]).as_secs_f64()))
    });
    intervals.find(|(requests, seconds)| *requests as f64 > f64::from(BURST) + QPS * (seconds + JITTER_SECONDS))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn burst_then_every(milliseconds: u64) -> Vec<Instant> {
        let start = Instant::now();
        let turns = (1..=REQUESTS_TO_SATURATE as u64).map(|request| request.saturating_sub(BURST.into()));
        turns.map(|turn| start + Duration::from_millis(turn * milliseconds)).collect()
    }

    #[test]
    fn the_full_grant_passes_and_a_quarter_more_does_not() {
        assert_eq!(first_excess(&burst_then_every(200)), None);
        assert!(first_excess(&burst_then_every(160)).is_some());
    }
}
