//! Checks the budget's promise: at most `burst + qps × t` requests in every interval of t seconds.

use jiff::Timestamp;

use super::Request;

/// Added to every interval, because requests reach the server with jitter.
const JITTER_SECONDS: f64 = 0.25;

#[derive(Clone, Copy, Debug)]
pub struct Bound {
    pub qps: f64,
    pub burst: f64,
}

/// The interval that is furthest over the bound.
#[derive(Debug, thiserror::Error)]
#[error("{requests} requests arrived in the {seconds:.3} s from {from}, where {allowed:.1} are allowed")]
pub struct Excess {
    pub from: Timestamp,
    pub seconds: f64,
    pub requests: usize,
    pub allowed: f64,
}

impl Bound {
    pub fn check(self, requests: &[Request]) -> Result<(), Excess> {
        let mut times: Vec<Timestamp> = requests.iter().map(|request| request.at).collect();
        times.sort();
        let interval = |first: usize, last: usize| {
            let seconds = times[last].duration_since(times[first]).as_secs_f64();
            let allowed = self.burst + self.qps * (seconds + JITTER_SECONDS);
            Excess { from: times[first], seconds, requests: last - first + 1, allowed }
        };
        let mut worst: Option<Excess> = None;
        let mut first = 0;
        for last in 0..times.len() {
            // The worst interval that ends here extends the previous one, or starts here.
            if interval(first, last).overshoot() < interval(last, last).overshoot() {
                first = last;
            }
            let candidate = interval(first, last);
            if candidate.overshoot() > worst.as_ref().map_or(0.0, Excess::overshoot) {
                worst = Some(candidate);
            }
        }
        worst.map_or(Ok(()), Err)
    }
}

impl Excess {
    fn overshoot(&self) -> f64 {
        self.requests as f64 - self.allowed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BOUND: Bound = Bound { qps: 20.0, burst: 40.0 };

    fn at(milliseconds: impl IntoIterator<Item = i64>) -> Vec<Request> {
        let request = |ms| Request { at: Timestamp::from_millisecond(ms).unwrap(), ..Request::default() };
        milliseconds.into_iter().map(request).collect()
    }

    #[test]
    fn a_full_burst_and_then_the_full_rate_pass() {
        assert!(BOUND.check(&at([0; 40].into_iter().chain((1..2000).map(|n| n * 50)))).is_ok());
    }

    #[test]
    fn a_rate_slightly_too_high_fails_in_the_end() {
        assert!(BOUND.check(&at((0..5000).map(|n| n * 49))).is_err());
    }

    #[test]
    fn idle_time_saves_up_no_more_than_the_burst() {
        let excess = BOUND.check(&at([0].into_iter().chain([60_000; 46]))).unwrap_err();
        assert_eq!((excess.requests, excess.allowed), (46, 45.0));
    }

    #[test]
    fn it_agrees_with_trying_every_interval() {
        let mut random = fastrand::Rng::with_seed(1);
        let bound = Bound { qps: 4.0, burst: 3.0 };
        for _ in 0..300 {
            let mut times: Vec<i64> = (0..30).map(|_| random.i64(0..9000)).collect();
            times.sort();
            let exceeds = |i: usize, j: usize| (j - i + 1) as i64 * 250 > 1000 + times[j] - times[i];
            let exceeded = (0..30).any(|j| (0..=j).any(|i| exceeds(i, j)));
            assert_eq!(bound.check(&at(times.clone())).is_err(), exceeded, "{times:?}");
        }
    }
}
