//! A plugin's account with the pool, and the grant that it holds during a session.

use crate::ledger::{AccountId, Outcome};
use crate::meter::{Meter, Source};
use crate::{AccountReport, Lane, LaneUsage, Mode, Pool, Terms};

/// Lasts as long as the plugin is configured, across its restarts.
pub struct Account {
    pool: Pool,
    id: AccountId,
}

impl Account {
    pub(crate) fn new(pool: Pool, id: AccountId) -> Self {
        Self { pool, id }
    }

    /// Puts the terms in force, in place of an [`Admission`] that has been dropped.
    ///
    /// A reserved plugin's limiter may start full, so this waits until the pool has paid for that burst.
    pub async fn admit(&self, terms: Terms) -> Admission {
        self.pool.change(|ledger, now| ledger.set_terms(self.id, terms, now));
        let admission = Admission { pool: self.pool.clone(), id: self.id, terms };
        if terms.grant.mode == Mode::Reserved {
            let (meter, mut payment) = (admission.meter(), Vec::new());
            for _ in 0..terms.grant.rate.burst {
                payment.push(meter.acquire(Lane::Recovery.into()).await);
            }
            self.pool.change(|ledger, now| ledger.carve(self.id, now));
            payment.iter_mut().for_each(|permit| permit.outcome = Outcome::Reserved);
        }
        admission
    }

    /// Its permits come only while there is an [`Admission`].
    pub fn meter(&self) -> Meter {
        Meter(Source::Pool(self.pool.clone(), self.id))
    }

    pub fn report(&self) -> Option<AccountReport> {
        self.pool.read(|ledger, now| ledger.account_report(self.id, now))
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        self.pool.change(|ledger, now| ledger.close_account(self.id, now));
    }
}

/// Terms that are in force. Dropping it ends them, and returns a reservation to the pool.
pub struct Admission {
    pool: Pool,
    id: AccountId,
    terms: Terms,
}

impl Admission {
    pub fn terms(&self) -> Terms {
        self.terms
    }

    /// The source of a pooled plugin's permits.
    pub fn meter(&self) -> Meter {
        Meter(Source::Pool(self.pool.clone(), self.id))
    }

    /// Changes the terms in place. Returns false if that takes a new session, as any change to a reservation does.
    pub fn amend(&mut self, terms: Terms) -> bool {
        if [self.terms, terms].iter().any(|terms| terms.grant.mode == Mode::Reserved) {
            return self.terms.grant == terms.grant;
        }
        self.terms = terms;
        self.pool.change(|ledger, now| ledger.set_terms(self.id, terms, now));
        true
    }

    /// Takes in what a reserved plugin says that it has used in this session.
    pub fn record_usage(&self, usage: LaneUsage) {
        self.pool.change(|ledger, _| ledger.record_usage(self.id, usage));
    }
}

impl Drop for Admission {
    fn drop(&mut self) {
        self.pool.change(|ledger, now| ledger.end_terms(self.id, now));
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::Instant;

    use super::*;
    use crate::{Grant, Rate};

    #[tokio::test(start_paused = true)]
    async fn a_reservation_is_paid_for_carved_out_and_returned() {
        let total = Rate { qps: 30.0, burst: 100 };
        let (pool, started) = (Pool::new(total), Instant::now());
        let left = || pool.report().accounts[0].grant.unwrap().rate;
        let grant = Grant { mode: Mode::Reserved, rate: Rate { qps: 10.0, burst: 40 } };
        let account = pool.account("istio");

        let admission = account.admit(Terms { grant, min_qps: 10.0, weight: 1.0 }).await;
        assert_eq!(started.elapsed().as_secs(), 4);
        assert_eq!(left(), Rate { qps: 20.0, burst: 60 });

        assert!(account.report().unwrap().unreported);
        for requests in [3, 5] {
            admission.record_usage(LaneUsage { requests, waiting: 2, ..LaneUsage::idle(Lane::Progress) });
        }
        let report = account.report().unwrap();
        assert_eq!((report.lanes.map(|usage| usage.requests), report.at_own_limit), ([0, 0, 5, 0, 0], true));

        assert!(!report.unreported);

        drop(admission);
        assert_eq!(left(), total);
    }
}
