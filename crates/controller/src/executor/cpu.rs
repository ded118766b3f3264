//! Measures the CPU time that a piece of work takes on this thread.

use std::future::poll_fn;
use std::pin::pin;
use std::time::Duration;

use nix::time::{ClockId, clock_gettime};

/// Leaves out the time in which `work` waits, and other tasks run.
pub async fn metered<T>(work: impl Future<Output = T>) -> (T, Duration) {
    let (mut work, mut cost) = (pin!(work), Duration::ZERO);
    let output = poll_fn(|context| {
        let began = thread_time();
        let polled = work.as_mut().poll(context);
        cost += thread_time().saturating_sub(began);
        polled
    });
    (output.await, cost)
}

fn thread_time() -> Duration {
    clock_gettime(ClockId::CLOCK_THREAD_CPUTIME_ID).map(Duration::from).unwrap_or_default()
}
