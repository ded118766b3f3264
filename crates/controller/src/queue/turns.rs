//! Whose turn it is within the progress lane: what was started first finishes first, and namespaces take turns.
//!
//! This is start-time fair queuing. A namespace's updates go into successive rounds, and one that turns up late joins
//! at the round being served, however many rounds another namespace has booked.

use std::collections::HashMap;

/// An update's place in line. Lower goes first; the budget's pool orders requests by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Turn {
    round: u32,
    arrival: u32,
}

impl Turn {
    /// Never 0, which is left for what must lead the lane.
    pub fn rank(self) -> u64 {
        (u64::from(self.round) << 32) | u64::from(self.arrival)
    }
}

#[derive(Debug, Default)]
pub struct Turns {
    serving: u32,
    arrivals: u32,
    /// The last round each namespace has booked, while that lies ahead.
    booked: HashMap<String, u32>,
}

impl Turns {
    pub fn book(&mut self, namespace: &str) -> Turn {
        let round = self.booked.entry(namespace.to_owned()).or_insert(self.serving);
        *round = round.saturating_add(1);
        self.arrivals = self.arrivals.wrapping_add(1);
        Turn { round: *round, arrival: self.arrivals }
    }

    /// Notes that an update has been given budget.
    pub fn served(&mut self, turn: Turn) {
        if turn.round > self.serving {
            self.serving = turn.round;
            self.booked.retain(|_, round| *round > turn.round);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_namespace_waits_one_round_and_not_for_a_whole_fleet() {
        let mut turns = Turns::default();
        let fleet: Vec<Turn> = (0..100).map(|_| turns.book("big")).collect();
        turns.served(fleet[9]);
        let late = turns.book("small");
        assert!(fleet[10].rank() < late.rank() && late.rank() < fleet[11].rank());
    }

    #[test]
    fn what_has_started_outranks_all_that_comes_later() {
        let mut turns = Turns::default();
        let started = turns.book("a");
        turns.served(started);
        assert!(started.rank() > 0);
        assert!(["a", "b"].into_iter().all(|namespace| turns.book(namespace).rank() > started.rank()));
    }

    #[test]
    fn namespaces_with_nothing_booked_are_forgotten() {
        let mut turns = Turns::default();
        for namespace in 0..1000 {
            let turn = turns.book(&namespace.to_string());
            turns.served(turn);
        }
        assert!(turns.booked.is_empty());
    }
}
