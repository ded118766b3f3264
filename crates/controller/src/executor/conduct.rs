//! Keeps an object whose passes panic or are slow from taking the thread that all others need (rule L).
//!
//! After each such pass the object rests, whatever wakes it. After three in a row it is set aside: it gets one trial
//! when it is edited, and one a minute.

use std::collections::HashMap;
use std::time::Duration;

use tokio::time::Instant;

use super::Edition;
use crate::key::Key;

const STRIKES: u32 = 3;
/// A slow object gets a tenth of the thread at most.
const REST_PER_COST: u32 = 10;
const REST_AFTER_PANIC: Duration = Duration::from_secs(1);
const TRIAL_PERIOD: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Panic,
    /// In CPU time, which neither a busy machine nor a CPU limit inflates. An abort is never given up for it.
    Slow {
        cost: Duration,
        is_aborting: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Standing {
    MayPass,
    Resting { until: Instant },
    SetAside { cause: String, trial_at: Instant },
}

#[derive(Default)]
pub struct Conduct(HashMap<Key, Record>);

struct Record {
    strikes: u32,
    fault: Fault,
    edition: Option<Edition>,
    at: Instant,
}

impl Conduct {
    /// Returns whether the object is now set aside.
    pub fn strike(&mut self, key: &Key, fault: Fault, edition: Option<Edition>, now: Instant) -> bool {
        let strikes = self.0.get(key).map_or(0, |record| record.strikes).saturating_add(1);
        self.0.entry(key.clone()).insert_entry(Record { strikes, fault, edition, at: now }).get().is_set_aside()
    }

    pub fn clear(&mut self, key: &Key) {
        self.0.remove(key);
    }

    pub fn standing(&self, key: &Key, edition: Option<Edition>, now: Instant) -> Standing {
        let Some(record) = self.0.get(key) else { return Standing::MayPass };
        let (until, trial_at) = (record.at + record.fault.rest(), record.at + TRIAL_PERIOD);
        if now < until {
            Standing::Resting { until }
        } else if record.is_set_aside() && record.edition == edition && now < trial_at {
            Standing::SetAside { cause: record.fault.cause(), trial_at }
        } else {
            Standing::MayPass
        }
    }
}

impl Record {
    fn is_set_aside(&self) -> bool {
        self.strikes >= STRIKES && !matches!(self.fault, Fault::Slow { is_aborting: true, .. })
    }
}

impl Fault {
    fn rest(self) -> Duration {
        match self {
            Self::Panic => REST_AFTER_PANIC,
            Self::Slow { cost, .. } => cost * REST_PER_COST,
        }
    }

    fn cause(self) -> String {
        let why = match self {
            Self::Panic => "panics, which is a bug; its log has the details".to_owned(),
            Self::Slow { cost, .. } => format!("takes {cost:.0?} of CPU, which is over --pass-limit"),
        };
        format!("the controller has set this object aside, so that it holds up no other: planning for it {why}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);
    const FIRST: Option<Edition> = Some(Edition { generation: 1, is_aborted: false });

    fn after_strikes(count: usize, fault: Fault) -> (Conduct, Key, Instant) {
        let (mut conduct, key, now) = (Conduct::default(), Key::new("shop", "web"), Instant::now());
        (0..count).for_each(|_| _ = conduct.strike(&key, fault, FIRST, now));
        (conduct, key, now)
    }

    #[test]
    fn a_slow_pass_is_followed_by_a_rest_that_no_edit_ends() {
        let (conduct, key, now) = after_strikes(2, Fault::Slow { cost: SECOND, is_aborting: false });
        assert_eq!(conduct.standing(&key, None, now), Standing::Resting { until: now + SECOND * 10 });
        assert_eq!(conduct.standing(&key, FIRST, now + SECOND * 10), Standing::MayPass);
    }

    #[test]
    fn the_third_panic_sets_it_aside_until_an_edit_or_a_trial() {
        let (mut conduct, key, now) = after_strikes(3, Fault::Panic);
        let standing = conduct.standing(&key, FIRST, now + SECOND);
        assert!(matches!(standing, Standing::SetAside { cause, .. } if cause.contains("panics")));
        let aborted = Some(Edition { generation: 1, is_aborted: true });
        assert_eq!(conduct.standing(&key, aborted, now + SECOND), Standing::MayPass);
        assert_eq!(conduct.standing(&key, FIRST, now + TRIAL_PERIOD), Standing::MayPass);
        conduct.clear(&key);
        assert_eq!(conduct.standing(&key, FIRST, now), Standing::MayPass);
    }

    #[test]
    fn a_slow_abort_is_never_set_aside() {
        let (conduct, key, now) = after_strikes(9, Fault::Slow { cost: SECOND, is_aborting: true });
        assert_eq!(conduct.standing(&key, FIRST, now + SECOND * 10), Standing::MayPass);
    }
}
