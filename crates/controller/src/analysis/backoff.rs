//! Spaces out the tries after a request has failed.

use jiff::SignedDuration;
use rollweir_engine::plan::WriteError;

const FIRST_DELAY: SignedDuration = SignedDuration::from_millis(100);
const LONGEST_DELAY: SignedDuration = SignedDuration::from_secs(10);

#[derive(Default)]
pub struct Backoff {
    delay: SignedDuration,
}

impl Backoff {
    pub fn next_delay(&mut self) -> SignedDuration {
        self.delay = (self.delay * 2).clamp(FIRST_DELAY, LONGEST_DELAY);
        self.delay
    }
}

/// An unwell API server says nothing about a release, and a creation without an answer may have happened. So a
/// measurement repeats such a request rather than count an error.
pub async fn until_answered<T, F>(request: impl Fn() -> F) -> Result<T, WriteError>
where
    F: Future<Output = Result<T, WriteError>>,
{
    let mut backoff = Backoff::default();
    loop {
        match request().await {
            Err(WriteError::Unavailable(_)) => tokio::time::sleep(backoff.next_delay().unsigned_abs()).await,
            answer => return answer,
        }
    }
}
