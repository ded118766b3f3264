//! Keeps an update that has met a backlog as sparing as it was then.

use jiff::{SignedDuration, Timestamp};

/// A backlog ends when the fleet's last updates begin. They are still many, and would spend all that the others saved.
const LASTS: SignedDuration = SignedDuration::from_secs(60);

#[derive(Default)]
pub struct Thrift {
    last_backlog: Option<Timestamp>,
}

impl Thrift {
    /// Whether a pass acts as under a backlog. `has_turn` says that an earlier pass began an update which goes on.
    pub fn applies(&mut self, backlog: bool, has_turn: bool, now: Timestamp) -> bool {
        let earlier = self.last_backlog.filter(|seen| has_turn && now.duration_since(*seen) < LASTS);
        self.last_backlog = backlog.then_some(now).or(earlier);
        self.last_backlog.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    #[test]
    fn it_outlasts_the_backlog_by_a_minute() {
        let mut thrift = Thrift::default();
        let passes = [(0, false), (1, true), (10, true), (69, false), (70, false)];
        let applies = passes.map(|(second, backlog)| thrift.applies(backlog, true, at(second)));
        assert_eq!(applies, [false, true, true, true, false]);
    }

    #[test]
    fn the_next_update_does_not_inherit_it() {
        let mut thrift = Thrift::default();
        assert!(thrift.applies(true, true, at(0)));
        assert!(!thrift.applies(false, false, at(1)));
        assert!(!thrift.applies(false, true, at(2)));
    }
}
