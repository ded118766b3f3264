//! One process's standing with the pool: its terms, its waiting requests and what it has used.

use std::collections::BTreeMap;
use std::time::Duration;

use super::bucket::Bucket;
use super::{Seconds, Ticket};
use crate::{AccountReport, Lane, LaneUsage, MAX_UNANSWERED, Mode, Rate, Terms};

/// Slow bulk or housekeeping requests leave some of [`MAX_UNANSWERED`] to more urgent ones.
const MAX_UNANSWERED_IN_A_LOW_LANE: u32 = MAX_UNANSWERED * 3 / 4;

/// And all the other lanes together leave some to an abort.
const MAX_UNANSWERED_BELOW_RECOVERY: u32 = MAX_UNANSWERED * 7 / 8;

#[derive(Debug, Default)]
pub(super) struct Queue {
    /// When each began to wait, by rank and then arrival.
    pub waiters: BTreeMap<(u64, Ticket), Seconds>,
    /// Permits that went to more urgent lanes since this queue last had one.
    pub passed_over: u32,
    /// Permits received in turn, divided by the account's weight.
    pub service: f64,
    pub open: u32,
    pub requests: u64,
    pub waited: Duration,
}

#[derive(Debug)]
pub(super) struct Account {
    name: String,
    pub terms: Option<Terms>,
    /// It outlives sessions, so that restarting a plugin does not refill it.
    pub ceiling: Option<Bucket>,
    /// When the account's minimum rate next entitles it to a permit.
    pub minimum_due: Seconds,
    pub queues: [Queue; 5],
    /// Present once a reserved grant is paid for: the last usage that its holder reported.
    pub reservation: Option<[LaneUsage; 5]>,
    /// Whether its holder has reported any in this session.
    has_reported: bool,
}

impl Account {
    pub fn new(name: &str) -> Self {
        let queues = Default::default();
        Self {
            name: name.to_owned(),
            terms: None,
            ceiling: None,
            minimum_due: 0.0,
            queues,
            reservation: None,
            has_reported: false,
        }
    }

    pub fn queue(&self, lane: Lane) -> &Queue {
        &self.queues[lane as usize]
    }

    pub fn queue_mut(&mut self, lane: Lane) -> &mut Queue {
        &mut self.queues[lane as usize]
    }

    pub fn set_terms(&mut self, terms: Terms, total: Rate, now: Seconds) {
        let rate = terms.grant.rate;
        match &mut self.ceiling {
            _ if rate == total => self.ceiling = None,
            Some(ceiling) => ceiling.resize(rate, now),
            None => self.ceiling = Some(Bucket::empty(rate, now)),
        }
        self.minimum_due = self.minimum_due.min(now + 1.0 / terms.min_qps);
        self.terms = Some(terms);
    }

    pub fn end_terms(&mut self, now: Seconds) {
        // A reserved plugin may have spent its burst a moment ago, out of the ceiling's sight.
        if let Some(rate) = self.reserved() {
            self.ceiling = Some(Bucket::empty(rate, now));
        }
        self.terms = None;
        self.reservation = None;
        self.has_reported = false;
    }

    /// The rate that is carved out of the pool for this account.
    pub fn reserved(&self) -> Option<Rate> {
        self.reservation.and(self.terms).map(|terms| terms.grant.rate)
    }

    /// The lanes, the lease's aside, that have a waiter and room for another unanswered request. Most urgent first.
    pub fn wanting_lanes(&self) -> impl Iterator<Item = Lane> {
        let has_room = match self.terms.map(|terms| terms.grant.mode) {
            Some(Mode::Pooled | Mode::Metered) => self.unanswered() - self.queue(Lane::Lease).open < MAX_UNANSWERED,
            // These permits pay for the burst, and no request follows them.
            Some(Mode::Reserved) => true,
            None => false,
        };
        let below_recovery: u32 = self.queues[Lane::Progress as usize..].iter().map(|queue| queue.open).sum();
        Lane::ALL.into_iter().skip(1).filter(move |&lane| {
            let queue = self.queue(lane);
            let lane_has_room = (lane == Lane::Recovery || below_recovery < MAX_UNANSWERED_BELOW_RECOVERY)
                && (lane < Lane::Bulk || queue.open < MAX_UNANSWERED_IN_A_LOW_LANE);
            has_room && lane_has_room && !queue.waiters.is_empty()
        })
    }

    /// When the account's own limits allow it a permit that it wants.
    pub fn ready_at(&self) -> Option<Seconds> {
        self.wanting_lanes().next().map(|_| self.ceiling.as_ref().map_or(0.0, Bucket::ready_at))
    }

    pub fn waiting(&self) -> usize {
        self.queues.iter().map(|queue| queue.waiters.len()).sum()
    }

    fn unanswered(&self) -> u32 {
        self.queues.iter().map(|queue| queue.open).sum()
    }

    /// Takes in a reserved plugin's running totals.
    pub fn record_usage(&mut self, usage: LaneUsage) {
        let Some(reported) = &mut self.reservation else { return };
        let before = std::mem::replace(&mut reported[usage.lane as usize], usage);
        self.has_reported = true;
        let queue = self.queue_mut(usage.lane);
        queue.requests = queue.requests.saturating_add(usage.requests.saturating_sub(before.requests));
        queue.waited = queue.waited.saturating_add(usage.waited.saturating_sub(before.waited));
    }

    pub fn report(&self, now: Seconds) -> AccountReport {
        let lanes = Lane::ALL.map(|lane| self.usage(lane, now));
        let at_ceiling = self.reservation.is_some() || self.ceiling.as_ref().is_some_and(|own| own.ready_at() > now);
        AccountReport {
            name: self.name.clone(),
            grant: self.terms.map(|terms| terms.grant),
            min_qps: self.terms.map_or(0.0, |terms| terms.min_qps),
            weight: self.terms.map_or(0.0, |terms| terms.weight),
            unanswered: self.unanswered(),
            at_own_limit: at_ceiling && lanes.iter().any(|usage| usage.waiting > 0),
            unreported: self.reservation.is_some() && !self.has_reported,
            lanes,
        }
    }

    fn usage(&self, lane: Lane, now: Seconds) -> LaneUsage {
        let Queue { waiters, requests, waited, .. } = self.queue(lane);
        let (waiting, next_waited) = match &self.reservation {
            Some(reported) => (reported[lane as usize].waiting, reported[lane as usize].next_waited),
            None => {
                let since = waiters.first_key_value().map_or(now, |(_, since)| *since);
                (waiters.len() as u64, Duration::from_secs_f64(now - since))
            }
        };
        LaneUsage { lane, requests: *requests, waited: *waited, waiting, next_waited }
    }
}
