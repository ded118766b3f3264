//! Whether so much work waits for budget that the controller should spend only on what moves a release on.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rollweir_budget::Pool;
use tokio::time::Instant;

/// How long it must take to serve all who wait.
const THRESHOLD: Duration = Duration::from_millis(500);
/// A backlog counts for this long after it was last seen, because each flicker would flush all that is held back.
const HOLD: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct Backlog {
    pool: Pool,
    last_seen: Arc<Mutex<Option<Instant>>>,
}

impl Backlog {
    pub fn new(pool: Pool) -> Self {
        Self { pool, last_seen: Arc::default() }
    }

    pub fn exists(&self) -> bool {
        let mut last_seen = self.last_seen.lock();
        if self.pool.backlog() >= THRESHOLD {
            *last_seen = Some(Instant::now());
        }
        last_seen.is_some_and(|seen| seen.elapsed() < HOLD)
    }
}
