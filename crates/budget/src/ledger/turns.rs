//! Whose turn it is, among the accounts whose own limits allow them a permit.
//!
//! 1. An account that is owed its minimum rate.
//! 2. A lane that has been passed over for too long.
//! 3. The most urgent lane's lowest rank, unless its account is too far ahead of its share by weight.

use super::account::Account;
use super::{AccountId, Seconds};
use crate::Lane;

/// How many permits (at weight 1) rank may put an account ahead of another.
const LEAD: f64 = 4.0;

/// A minimum that was served this many permits late is still made up for.
const MINIMUM_SLACK: f64 = 4.0;

/// How many permits may go to more urgent lanes before this one gets one.
fn patience(lane: Lane) -> u32 {
    match lane {
        Lane::Lease | Lane::Recovery => u32::MAX,
        Lane::Progress => 8,
        Lane::Bulk => 16,
        Lane::Housekeeping => 32,
    }
}

pub(super) type Contender<'a> = (AccountId, &'a mut Account);

#[derive(Debug, Default)]
pub(super) struct Turns {
    /// Per lane, the highest service at which a permit was given.
    front: [f64; 5],
}

impl Turns {
    /// An account earns no credit while it has nothing to send.
    pub fn join(&self, account: &mut Account, lane: Lane) {
        let queue = account.queue_mut(lane);
        if queue.waiters.is_empty() {
            queue.service = queue.service.max(self.front[lane as usize]);
        }
    }

    /// Picks the queue that gets the next permit, and charges it for the turn.
    pub fn next(&mut self, contenders: &mut [Contender], pool_qps: f64, now: Seconds) -> Option<(AccountId, Lane)> {
        let (winner, served) = owed_minimum(contenders, pool_qps, now)
            .or_else(|| most_overdue(contenders))
            .or_else(|| self.by_rank_and_weight(contenders))?;
        for (id, account) in contenders {
            for lane in Lane::ALL {
                let queue = account.queue_mut(lane);
                if (*id, lane) == (winner, served) {
                    queue.passed_over = 0;
                } else if lane > served && !queue.waiters.is_empty() {
                    queue.passed_over = queue.passed_over.saturating_add(1);
                }
            }
        }
        Some((winner, served))
    }

    fn by_rank_and_weight(&mut self, contenders: &mut [Contender]) -> Option<(AccountId, Lane)> {
        let lane = contenders.iter().filter_map(|(_, account)| account.wanting_lanes().next()).min()?;
        let front = &mut self.front[lane as usize];
        let mut rivals: Vec<_> =
            contenders.iter_mut().filter(|(_, account)| account.wanting_lanes().next() == Some(lane)).collect();
        let mut least = f64::INFINITY;
        for (_, account) in &mut rivals {
            // Nor does it earn more than the lead while its own ceiling holds it back.
            let queue = account.queue_mut(lane);
            queue.service = queue.service.max(*front - LEAD);
            least = least.min(queue.service);
        }
        let (id, account) = rivals
            .into_iter()
            .filter(|(_, account)| account.queue(lane).service <= least + LEAD)
            .min_by_key(|(_, account)| account.queue(lane).waiters.keys().next().copied())?;
        let weight = account.terms?.weight;
        let queue = account.queue_mut(lane);
        *front = front.max(queue.service);
        queue.service += 1.0 / weight;
        Some((*id, lane))
    }
}

fn owed_minimum(contenders: &mut [Contender], pool_qps: f64, now: Seconds) -> Option<(AccountId, Lane)> {
    let (id, account) = contenders
        .iter_mut()
        .filter(|(_, account)| account.minimum_due <= now && account.terms.is_some_and(|terms| terms.min_qps > 0.0))
        .min_by(|(_, a), (_, b)| a.minimum_due.total_cmp(&b.minimum_due))?;
    account.minimum_due = account.minimum_due.max(now - MINIMUM_SLACK / pool_qps) + 1.0 / account.terms?.min_qps;
    let lane = overdue(account).map(|(_, lane)| lane).or_else(|| account.wanting_lanes().next())?;
    Some((*id, lane))
}

fn most_overdue(contenders: &[Contender]) -> Option<(AccountId, Lane)> {
    let overdue = contenders.iter().filter_map(|(id, account)| Some((overdue(account)?, *id)));
    overdue.max().map(|((_, lane), id)| (id, lane))
}

/// The account's lane that is furthest past its patience, and by how many permits.
fn overdue(account: &Account) -> Option<(u32, Lane)> {
    let excess = |lane| Some((account.queue(lane).passed_over.checked_sub(patience(lane))?, lane));
    account.wanting_lanes().filter_map(excess).max()
}
