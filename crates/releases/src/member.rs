//! One Rollout, as the gates keep it in mind.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use rollweir_api::{Rollout, StringMap, names};
use rollweir_engine::rollout::{Clearance, Mark, Stage, Standing, Start};

/// How long a place that was granted stays taken without the status showing it. The write may be on its way.
const RESERVATION: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id {
    pub namespace: String,
    pub name: String,
}

pub type Members = BTreeMap<Id, Member>;

#[derive(Debug)]
pub struct Member {
    pub labels: StringMap,
    pub standing: Standing,
    pub asks: Option<Mark>,
    /// This and the next are finer than the status has them, if we saw them happen.
    pub arrived_at: Timestamp,
    pub aborted_at: Option<Timestamp>,
    pub reserved_until: Option<Timestamp>,
    pub clearance: Clearance,
    /// In the line of the limit that holds it.
    pub place: Option<usize>,
}

impl Id {
    pub fn of(rollout: &Rollout) -> Self {
        Self { namespace: rollout.metadata.namespace.to_string(), name: rollout.metadata.name.clone() }
    }
}

impl Member {
    pub fn new(rollout: &Rollout, standing: Standing, now: Timestamp) -> Self {
        // Until its first pass says otherwise, it keeps the place that it had under the last leader.
        let is_in_line = standing.stage == Stage::Queued && !rollout.spec.paused;
        Self {
            labels: rollout.metadata.labels.clone(),
            asks: is_in_line.then_some(Mark::Start),
            arrived_at: standing.arrived_at.unwrap_or(now),
            aborted_at: if let Stage::Aborted(time) = standing.stage { time } else { None },
            reserved_until: None,
            clearance: Clearance::default(),
            place: None,
            standing,
        }
    }

    /// Says whether anything has changed that a decision goes by.
    pub fn update(&mut self, rollout: &Rollout, standing: Standing, now: Timestamp) -> bool {
        let (before, stage) = (&self.standing, standing.stage);
        if *before == standing && self.labels == rollout.metadata.labels {
            return false;
        }
        if before.stage != stage {
            self.aborted_at = matches!(stage, Stage::Aborted(Some(_))).then_some(now);
        }
        // It has not started until the status shows the update under way.
        let still_asks = stage == Stage::Queued && self.asks_to_start();
        if (before.stage, &before.hash) != (stage, &standing.hash) && !still_asks {
            let is_retry = matches!(before.stage, Stage::Aborted(_));
            if !self.asks_to_start() && (is_retry || before.hash != standing.hash) {
                self.arrived_at = now;
            }
            (self.asks, self.reserved_until, self.clearance.start) = (None, None, Start::Undecided);
        }
        (self.standing, self.labels) = (standing, rollout.metadata.labels.clone());
        true
    }

    pub fn ask(&mut self, asks: Option<Mark>, now: Timestamp) -> bool {
        if self.asks == asks {
            return false;
        }
        if asks == Some(Mark::Start) && self.standing.stage != Stage::Queued {
            self.arrived_at = now;
        }
        (self.asks, self.clearance.start) = (asks, Start::Undecided);
        true
    }

    pub fn reserve(&mut self, now: Timestamp) {
        self.reserved_until = now.checked_add(RESERVATION).ok();
    }

    pub fn group(&self) -> Option<&str> {
        group(&self.labels)
    }

    pub fn asks_to_start(&self) -> bool {
        self.asks == Some(Mark::Start)
    }

    /// Whether it counts towards the limits.
    pub fn has_place(&self) -> bool {
        matches!(self.standing.stage, Stage::Running(_)) || self.reserved_until.is_some()
    }

    /// The surge pods that it has, or has been allowed.
    pub fn pods(&self) -> u64 {
        self.standing.surplus.max(if self.has_place() { self.standing.surge } else { 0 }).into()
    }

    /// Whether there is nothing to keep in mind.
    pub fn is_idle(&self) -> bool {
        self.standing.stage == Stage::AtRest
            && self.asks.is_none()
            && self.pods() == 0
            && !self.has_place()
            && self.group().is_none()
    }
}

pub fn group(labels: &StringMap) -> Option<&str> {
    labels.get(names::GROUP_LABEL).filter(|name| !name.is_empty())
}
