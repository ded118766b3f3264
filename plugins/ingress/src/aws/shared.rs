//! Lets everyone who wants the same thing at about the same time share one read of it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};

/// However many ask, one thing is read no more often than this.
const LEAST_GAP: Duration = Duration::from_secs(1);
const KEPT: Duration = Duration::from_secs(3600);

type Slot<T> = Arc<Mutex<Option<Reading<T>>>>;

struct Reading<T> {
    began: Instant,
    outcome: Result<Arc<T>, String>,
}

pub struct Shared<T>(parking_lot::Mutex<HashMap<String, Slot<T>>>);

impl<T> Shared<T> {
    pub fn new() -> Self {
        Self(parking_lot::Mutex::default())
    }

    /// The outcome of a read that began no more than `age` before this call. `read` is given the last one's value.
    pub async fn get<F: Future<Output = Result<T, String>>>(
        &self,
        key: &str,
        age: Duration,
        read: impl FnOnce(Option<Arc<T>>) -> F,
    ) -> Result<Arc<T>, String> {
        let (asked, slot) = (Instant::now(), self.slot(key));
        let mut last = slot.lock().await;
        if let Some(Reading { began, outcome }) = &*last {
            if *began + if outcome.is_ok() { age } else { Duration::ZERO } >= asked {
                return outcome.clone();
            }
            sleep_until(*began + LEAST_GAP).await;
        }
        let began = Instant::now();
        let outcome = read(last.as_ref().and_then(|it| it.outcome.clone().ok())).await.map(Arc::new);
        last.insert(Reading { began, outcome }).outcome.clone()
    }

    fn slot(&self, key: &str) -> Slot<T> {
        let mut slots = self.0.lock();
        // Only when the map would grow, which keeps the cost per call constant.
        if slots.len() == slots.capacity() {
            let is_recent = |slot: &Slot<T>| {
                slot.try_lock().is_ok_and(|it| it.as_ref().is_some_and(|it| it.began.elapsed() < KEPT))
            };
            slots.retain(|_, slot| Arc::strong_count(slot) > 1 || is_recent(slot));
        }
        slots.entry(key.to_owned()).or_default().clone()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use tokio::task::JoinSet;
    use tokio::time::sleep;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_crowd_shares_reads_and_nobody_gets_one_that_began_before_they_asked() {
        let (shared, reads) = (Arc::new(Shared::new()), Arc::new(AtomicU32::new(0)));
        let ask = |index: u64| {
            let (shared, reads) = (shared.clone(), reads.clone());
            async move {
                sleep(Duration::from_millis(10 * index)).await;
                let (asked, read) = (Instant::now(), async |_| {
                    reads.fetch_add(1, Ordering::Relaxed);
                    let began = Instant::now();
                    sleep(Duration::from_millis(300)).await;
                    Ok(began)
                });
                assert!(*shared.get("edge", Duration::ZERO, read).await.unwrap() >= asked);
            }
        };
        JoinSet::from_iter((0..200).map(ask)).join_all().await;
        assert_eq!(reads.load(Ordering::Relaxed), 3);
    }
}
