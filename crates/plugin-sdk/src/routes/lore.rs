//! What calls have taught us about one Rollout and one object, beyond what the object shows.

use std::collections::BTreeSet;
use std::time::Duration;

use tokio::time::Instant;

use super::marks::RolloutName;

/// This many writes of the same state pass for repairs. More are a fight.
const FREE_WRITES: u32 = 3;
const LONGEST_PAUSE: Duration = Duration::from_secs(16);
/// Longer than that pause and the controller's own, of 30 s, together.
const PEACE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct Lore {
    /// The parts of the object that are this Rollout's alone.
    pub stakes: BTreeSet<String>,
    /// The Rollout that has a part which this one wants.
    pub rival: Option<RolloutName>,
    /// A write has tried to record that the stakes are contested. Where that fails, the Rollout goes on without.
    pub has_told_of_contest: bool,
    /// The digest of a fault that the server itself has borne out.
    pub confirmed_fault: Option<u64>,
    /// The canary weight, if it was last set from a higher one.
    pub fell_to: Option<u32>,
    /// Its last write came to no known end.
    pub was_unanswered: bool,
    /// It counts as the Rollout's own although it has no owner.
    pub is_adopted: bool,
    pub shares: Shares,
    pub writes: Writes,
}

/// Whether the server keeps the share of requests that a mirror is to copy.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Shares {
    #[default]
    Untried,
    Kept,
    /// In a trial at this time, which is repeated later in case the CRD has been upgraded.
    DroppedInTrial(Instant),
    /// In a real write, which a trial did not foresee.
    Dropped,
}

impl Shares {
    pub fn are_dropped(self) -> bool {
        matches!(self, Self::DroppedInTrial(_) | Self::Dropped)
    }

    /// What is left of the finding as a new call begins.
    pub fn for_next_call(self, wants_a_share: bool) -> Self {
        match self {
            Self::DroppedInTrial(time) if time.elapsed() >= PEACE => Self::Untried,
            _ if !wants_a_share => Self::Untried,
            _ => self,
        }
    }
}

/// The latest run of writes towards one wanted state. Another state, such as an abort's, is never held back.
#[derive(Default)]
pub(super) struct Writes {
    state: u64,
    count: u32,
    last: Option<Instant>,
}

impl Writes {
    pub fn note(&mut self, state: u64) {
        let goes_on = self.state == state && self.last.is_some_and(|last| last.elapsed() < PEACE);
        *self =
            Self { state, count: if goes_on { self.count.saturating_add(1) } else { 1 }, last: Some(Instant::now()) };
    }

    /// Whether the last write of this state has yet to show that it lasts.
    pub fn are_paused(&self, state: u64) -> bool {
        let Some(excess) = self.count.checked_sub(FREE_WRITES + 1).filter(|_| self.state == state) else {
            return false;
        };
        let pause = Duration::from_secs(2_u64.saturating_pow(excess)).min(LONGEST_PAUSE);
        self.last.is_some_and(|last| last.elapsed() < pause)
    }
}
