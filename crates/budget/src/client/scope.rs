//! Lends a priority to every request that a piece of work sends, and times its waits for budget.

use std::cell::Cell;
use std::time::Duration;

use tokio::time::Instant;

use crate::Priority;

tokio::task_local! {
    static SCOPE: Scope;
}

struct Scope {
    priority: Priority,
    waited: Cell<Duration>,
    /// Waits that overlap are counted once.
    counted_until: Cell<Instant>,
}

/// Runs `work`, whose requests take `priority` in place of their client's, unless it sends them from another task.
/// Also returns how long it waited for budget.
pub async fn with_priority<T>(priority: Priority, work: impl Future<Output = T>) -> (T, Duration) {
    let scope = Scope { priority, waited: Cell::default(), counted_until: Cell::new(Instant::now()) };
    SCOPE.scope(scope, async { (work.await, SCOPE.with(|scope| scope.waited.get())) }).await
}

pub(super) fn priority() -> Option<Priority> {
    SCOPE.try_with(|scope| scope.priority).ok()
}

pub(super) fn waited_since(start: Instant) {
    // Outside a scope nobody is counting.
    let _ = SCOPE.try_with(|scope| {
        let now = Instant::now();
        let start = start.max(scope.counted_until.replace(now));
        scope.waited.set(scope.waited.get() + (now - start));
    });
}
