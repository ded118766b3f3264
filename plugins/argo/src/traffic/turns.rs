//! Lets only a few Rollouts' calls into the plugin at once, the most urgent first.
//!
//! A plugin's own limiter serves requests as they come. With a whole fleet waiting in it, an abort would wait too.

use std::collections::BTreeSet;
use std::time::Duration;

use rollweir_plugin_sdk::v1::{Lane, Priority};
use tokio::sync::watch;
use tokio::time::{Instant, timeout};

const USUAL: usize = 8;
/// For aborts, and for a plugin that is only slow.
const MOST: usize = 32;
const LONG_WAIT: Duration = Duration::from_secs(3);

type Ticket = (i32, u64, u64);

#[derive(Default)]
struct Line {
    inside: usize,
    waiting: BTreeSet<Ticket>,
    arrivals: u64,
}

#[derive(Clone, Default)]
pub struct Turns(watch::Sender<Line>);

/// Dropping it leaves the line, or the plugin.
pub struct Turn(Turns, Ticket);

impl Turns {
    pub async fn take(&self, priority: Priority, is_throttled: impl Fn() -> bool) -> Turn {
        let (ticket, began) = ((priority.lane, priority.rank, self.0.borrow().arrivals), Instant::now());
        let (turn, mut changes) = (Turn(self.clone(), ticket), self.0.subscribe());
        self.0.send_if_modified(|line| {
            line.arrivals += 1;
            !line.waiting.insert(ticket)
        });
        loop {
            let is_wide = priority.lane() == Lane::Recovery || (began.elapsed() >= LONG_WAIT && !is_throttled());
            let has_entered = self.0.send_if_modified(|line| {
                let may = line.inside < if is_wide { MOST } else { USUAL } && line.waiting.first() == Some(&ticket);
                line.inside += usize::from(may);
                may && line.waiting.remove(&ticket)
            });
            if has_entered {
                return turn;
            }
            let _ = timeout(LONG_WAIT, changes.changed()).await;
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.0.0.send_modify(|line| line.inside -= usize::from(!line.waiting.remove(&self.1)));
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[tokio::test]
    async fn an_abort_passes_a_full_line_and_the_rest_go_by_rank() {
        let turns = Turns::default();
        let take = |lane: Lane, rank| turns.take(Priority { lane: lane.into(), rank }, || true).boxed();
        let mut inside: Vec<_> = (0..USUAL).map(|_| take(Lane::Progress, 0).now_or_never().unwrap()).collect();
        let (mut late, mut early) = (take(Lane::Progress, 9), take(Lane::Progress, 1));
        assert!((&mut late).now_or_never().is_none() && (&mut early).now_or_never().is_none());
        assert!(take(Lane::Recovery, 0).now_or_never().is_some());
        inside.pop();
        assert!((&mut late).now_or_never().is_none());
        assert!(early.now_or_never().is_some() && late.now_or_never().is_some());
    }
}
