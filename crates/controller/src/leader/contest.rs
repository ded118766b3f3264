//! The rules of the election, free of clocks and requests.
//!
//! Clocks are never compared across machines. A Lease has run out once *this* process has seen it unchanged for
//! the duration written in it, and a leader writes only until `renew_deadline` after it *sent* its last good
//! renewal, which is sooner.

use std::time::Duration;

use tokio::time::Instant;

/// What matters of the Lease as the server holds it.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// Empty once released.
    pub holder: String,
    pub duration: Duration,
    /// Differs after every renewal.
    pub renewal: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// Write our name into the Lease, guarded by the version just read.
    Claim,
    /// Another holds it, until `expires` unless it renews.
    Wait { expires: Instant },
    /// Another has had it since we led, so our caches and plans are worth nothing.
    Deposed,
}

#[derive(Debug)]
pub struct Contest {
    identity: String,
    has_led: bool,
    /// The last record, and when it was first seen.
    seen: Option<(Record, Instant)>,
}

impl Contest {
    pub fn new(identity: String) -> Self {
        Self { identity, has_led: false, seen: None }
    }

    /// The Lease was read at `now`, and is missing if there is no record.
    pub fn observe(&mut self, record: Option<Record>, now: Instant) -> Verdict {
        match record {
            Some(record) if record.holder == self.identity => return Verdict::Claim,
            Some(_) if self.has_led => return Verdict::Deposed,
            Some(record) if self.seen.as_ref().is_none_or(|(seen, _)| *seen != record) => {
                self.seen = Some((record, now));
            }
            // Deleting the Lease does not stop its holder, so what was last seen still has to run out.
            Some(_) | None => {}
        }
        match &self.seen {
            Some((record, since)) if !record.holder.is_empty() && now < *since + record.duration => {
                Verdict::Wait { expires: *since + record.duration }
            }
            _ => Verdict::Claim,
        }
    }

    /// The server accepted a claim.
    pub fn won(&mut self) {
        self.has_led = true;
        self.seen = None;
    }

    pub fn has_led(&self) -> bool {
        self.has_led
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LEASE: Duration = Duration::from_secs(15);
    const SECOND: Duration = Duration::from_secs(1);

    fn held(holder: &str, renewal: u32) -> Option<Record> {
        Some(Record { holder: holder.into(), duration: LEASE, renewal: renewal.to_string() })
    }

    #[test]
    fn a_missing_or_released_lease_is_claimed_at_once() {
        for record in [None, held("", 1)] {
            assert_eq!(Contest::new("us".into()).observe(record, Instant::now()), Verdict::Claim);
        }
    }

    #[test]
    fn a_lease_runs_out_a_whole_duration_after_its_last_change_was_seen() {
        let (mut contest, start) = (Contest::new("us".into()), Instant::now());
        assert_eq!(contest.observe(held("argo", 1), start), Verdict::Wait { expires: start + LEASE });
        let renewed = start + 14 * SECOND;
        let waiting = Verdict::Wait { expires: renewed + LEASE };
        assert_eq!(contest.observe(held("argo", 2), renewed), waiting);
        assert_eq!(contest.observe(held("argo", 2), renewed + 14 * SECOND), waiting);
        assert_eq!(contest.observe(held("argo", 2), renewed + LEASE), Verdict::Claim);
    }

    #[test]
    fn deleting_a_held_lease_does_not_hand_it_to_a_standby() {
        let (mut contest, start) = (Contest::new("us".into()), Instant::now());
        contest.observe(held("other", 1), start);
        assert_eq!(contest.observe(None, start + SECOND), Verdict::Wait { expires: start + LEASE });
        assert_eq!(contest.observe(None, start + LEASE), Verdict::Claim);
    }

    #[test]
    fn a_leader_carries_on_after_any_gap_unless_another_has_had_the_lease() {
        let (mut contest, start) = (Contest::new("us".into()), Instant::now());
        contest.won();
        assert_eq!(contest.observe(held("us", 1), start + 100 * LEASE), Verdict::Claim);
        assert_eq!(contest.observe(None, start), Verdict::Claim);
        assert_eq!(contest.observe(held("other", 2), start), Verdict::Deposed);
        assert_eq!(contest.observe(held("", 3), start), Verdict::Deposed);
    }
}
