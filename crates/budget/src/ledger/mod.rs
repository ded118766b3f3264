//! The pool's decisions, with no clock and no I/O: it is told the time, and says who may send and when to ask again.

mod account;
mod backoff;
mod bucket;
mod turns;

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use self::account::Account;
use self::backoff::Backoff;
use self::bucket::Bucket;
use self::turns::Turns;
use crate::{
    AccountReport, CONTROLLER, Grant, Lane, LaneUsage, Mode, PERMIT_LIFETIME, PoolReport, Priority, Rate, Terms,
};

/// Time since the ledger was made. It never goes back.
pub(crate) type Seconds = f64;

/// Stands for one request, from asking until it is closed. Later ones are greater.
pub(crate) type Ticket = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct AccountId(u64);

impl AccountId {
    /// The process that keeps the ledger.
    pub const OWNER: Self = Self(0);
}

/// What became of a ticket.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Outcome {
    Sent,
    Unused,
    /// It paid for one request of a reserved burst.
    Reserved,
}

#[derive(Debug)]
struct TicketState {
    account: AccountId,
    priority: Priority,
    granted: Option<Seconds>,
}

#[derive(Debug)]
pub(crate) struct Ledger {
    total: Rate,
    /// The total, less reservations.
    shared: Bucket,
    backoff: Backoff,
    throttled: u64,
    turns: Turns,
    accounts: BTreeMap<AccountId, Account>,
    tickets: HashMap<Ticket, TicketState>,
    last_id: u64,
}

impl Ledger {
    /// Starts empty, so that a restart mints nothing.
    pub fn new(total: Rate) -> Self {
        let mut ledger = Self {
            total,
            shared: Bucket::empty(total, 0.0),
            backoff: Backoff::none(),
            throttled: 0,
            turns: Turns::default(),
            accounts: BTreeMap::from([(AccountId::OWNER, Account::new(CONTROLLER))]),
            tickets: HashMap::new(),
            last_id: 0,
        };
        ledger.resize(total, 0.0);
        ledger
    }

    /// For a burst that has been paid for elsewhere.
    pub fn fill(&mut self) {
        self.shared.fill();
    }

    pub fn drain(&mut self, now: Seconds) {
        self.shared.drain(now);
    }

    pub fn total(&self) -> Rate {
        self.total
    }

    pub fn resize(&mut self, total: Rate, now: Seconds) {
        let least = total.controller_minimum();
        let left = self.accounts.values().filter_map(Account::reserved).fold(total, |left, taken| Rate {
            qps: (left.qps - taken.qps).max(least.qps),
            burst: left.burst.saturating_sub(taken.burst).max(least.burst),
        });
        self.total = total;
        self.shared.resize(left, now);
        let terms = Terms { grant: Grant { mode: Mode::Pooled, rate: left }, min_qps: least.qps, weight: 1.0 };
        self.edit(AccountId::OWNER, |owner| owner.set_terms(terms, left, now));
    }

    /// The account gets no permit until it has terms.
    pub fn open_account(&mut self, name: &str) -> AccountId {
        self.last_id += 1;
        self.accounts.insert(AccountId(self.last_id), Account::new(name));
        AccountId(self.last_id)
    }

    pub fn close_account(&mut self, id: AccountId, now: Seconds) {
        self.accounts.remove(&id);
        self.resize(self.total, now);
    }

    pub fn set_terms(&mut self, id: AccountId, terms: Terms, now: Seconds) {
        let total = self.total;
        self.edit(id, |account| account.set_terms(terms, total, now));
    }

    /// Takes the account's reserved grant out of the pool. The account holds a permit for each request of the burst.
    pub fn carve(&mut self, id: AccountId, now: Seconds) {
        self.edit(id, |account| account.reservation = Some(Lane::ALL.map(LaneUsage::idle)));
        self.resize(self.total, now);
    }

    /// A reservation's rate and room return to the pool; its tokens do not.
    pub fn end_terms(&mut self, id: AccountId, now: Seconds) {
        self.edit(id, |account| account.end_terms(now));
        self.resize(self.total, now);
    }

    pub fn record_usage(&mut self, id: AccountId, usage: LaneUsage) {
        self.edit(id, |account| account.record_usage(usage));
    }

    pub fn throttled(&mut self, retry_after: Seconds, now: Seconds) {
        self.throttled += 1;
        self.backoff.throttled(retry_after, now);
    }

    pub fn ask(&mut self, id: AccountId, mut priority: Priority, now: Seconds) -> Ticket {
        if id != AccountId::OWNER {
            priority.lane = priority.lane.max(Lane::Recovery);
        }
        self.last_id += 1;
        let ticket = self.last_id;
        if let Some(account) = self.accounts.get_mut(&id) {
            self.turns.join(account, priority.lane);
            account.queue_mut(priority.lane).waiters.insert((priority.rank, ticket), now);
            self.tickets.insert(ticket, TicketState { account: id, priority, granted: None });
        }
        ticket
    }

    /// Ends a ticket, whether it is still waiting or has its permit.
    pub fn close(&mut self, ticket: Ticket, outcome: Outcome, now: Seconds) {
        let Some(TicketState { account, priority, granted }) = self.tickets.remove(&ticket) else { return };
        let Some(granted) = granted else {
            return self.edit(account, |account| stop_waiting(account, priority, ticket, now));
        };
        let refund = outcome == Outcome::Unused && now - granted <= PERMIT_LIFETIME.as_secs_f64();
        self.shared.close(granted, refund, now);
        self.edit(account, |account| {
            if let Some(ceiling) = &mut account.ceiling {
                ceiling.close(granted, refund, now);
            }
            let queue = account.queue_mut(priority.lane);
            queue.open -= 1;
            queue.requests += u64::from(outcome == Outcome::Sent);
        });
    }

    /// Gives out one permit, if one is due. Call it until it gives none.
    pub fn grant(&mut self, now: Seconds) -> Option<Ticket> {
        let (id, lane) = self.next_turn(now)?;
        let account = self.accounts.get_mut(&id)?;
        let &(rank, ticket) = account.queue(lane).waiters.keys().next()?;
        stop_waiting(account, Priority { lane, rank }, ticket, now);
        account.queue_mut(lane).open += 1;
        if let Some(ceiling) = &mut account.ceiling {
            ceiling.take(now);
        }
        self.shared.take(now);
        self.tickets.get_mut(&ticket)?.granted = Some(now);
        Some(ticket)
    }

    /// When [`Self::grant`] next gives a permit, if nothing else happens first.
    pub fn next_grant_at(&self) -> Option<Seconds> {
        if self.lease_waits() {
            return Some(self.shared.token_at());
        }
        let wanted_at = self.accounts.values().filter_map(Account::ready_at).reduce(f64::min)?;
        Some(wanted_at.max(self.backoff.ready_at()).max(self.shared.ready_at()))
    }

    /// How long the pool needs to serve those who wait for it, leaving out what a plugin's own ceiling holds back.
    pub fn backlog(&self, now: Seconds) -> Duration {
        let qps = self.shared.rate().qps * self.backoff.share(now);
        let held_back = |account: &Account| account.ceiling.as_ref().is_some_and(|own| own.ready_at() > now);
        let waiting: usize = self.accounts.values().filter(|account| !held_back(account)).map(Account::waiting).sum();
        Duration::try_from_secs_f64(waiting as f64 / qps).unwrap_or(Duration::MAX)
    }

    pub fn report(&self, now: Seconds) -> PoolReport {
        PoolReport {
            total: self.total,
            effective_qps: self.total.qps - self.shared.rate().qps * (1.0 - self.backoff.share(now)),
            throttled: self.throttled,
            accounts: self.accounts.values().map(|account| account.report(now)).collect(),
        }
    }

    pub fn account_report(&self, id: AccountId, now: Seconds) -> Option<AccountReport> {
        Some(self.accounts.get(&id)?.report(now))
    }

    fn next_turn(&mut self, now: Seconds) -> Option<(AccountId, Lane)> {
        if self.next_grant_at()? > now {
            return None;
        }
        if self.lease_waits() {
            return Some((AccountId::OWNER, Lane::Lease));
        }
        let ready = self.accounts.iter_mut().filter(|(_, account)| account.ready_at().is_some_and(|at| at <= now));
        let mut contenders: Vec<_> = ready.map(|(id, account)| (*id, account)).collect();
        let qps = self.shared.rate().qps;
        self.backoff.take(qps, now);
        self.turns.next(&mut contenders, qps, now)
    }

    fn lease_waits(&self) -> bool {
        self.accounts.get(&AccountId::OWNER).is_some_and(|owner| !owner.queue(Lane::Lease).waiters.is_empty())
    }

    fn edit(&mut self, id: AccountId, edit: impl FnOnce(&mut Account)) {
        if let Some(account) = self.accounts.get_mut(&id) {
            edit(account);
        }
    }
}

fn stop_waiting(account: &mut Account, priority: Priority, ticket: Ticket, now: Seconds) {
    let queue = account.queue_mut(priority.lane);
    if let Some(since) = queue.waiters.remove(&(priority.rank, ticket)) {
        queue.waited = queue.waited.saturating_add(Duration::from_secs_f64(now - since));
    }
}
