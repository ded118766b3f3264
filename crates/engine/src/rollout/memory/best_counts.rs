//! The most pods that an update has had, so that a pod which comes and goes does not put off the deadline for ever.

/// Numbers of pods, in each of which a rise is progress.
pub type PodCounts = [i32; 7];

#[derive(Clone, Debug, Default)]
pub struct BestCounts {
    /// A hash of what the pods are wanted for. The counts start again when that changes.
    goal: u64,
    seen: PodCounts,
    /// The best that had been seen when the status last told of progress.
    credited: PodCounts,
}

impl BestCounts {
    pub fn record(&mut self, goal: u64, counts: PodCounts, is_credited: bool) {
        if self.goal != goal {
            *self = Self { goal, seen: counts, credited: counts };
        }
        self.seen.iter_mut().zip(counts).for_each(|(best, count)| *best = count.max(*best));
        if is_credited {
            self.credited = self.seen;
        }
    }

    pub fn has_new_best(&self) -> bool {
        self.seen != self.credited
    }
}
