//! Waiting for a condition.

use std::time::{Duration, Instant};

use crate::{Error, Result};

/// How long any wait lasts before it fails. It is long because it costs nothing when all is well.
pub const PATIENCE: Duration = Duration::from_secs(180);

const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);

/// Calls `probe` until it gives a value.
pub async fn poll<T, F: Future<Output = Option<T>>>(what: &str, mut probe: impl FnMut() -> F) -> Result<T> {
    let start = Instant::now();
    let mut pause = FIRST_PAUSE;
    while start.elapsed() < PATIENCE {
        if let Some(value) = probe().await {
            return Ok(value);
        }
        tokio::time::sleep(pause).await;
        pause = (pause * 2).min(LONGEST_PAUSE);
    }
    Err(Error::Timeout(what.to_owned()))
}
