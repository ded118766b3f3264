//! The loop that polls for the Lease as a standby and renews it as the leader, one request a round.

use std::time::Duration;

use k8s_openapi::api::coordination::v1::Lease;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::contest::{Contest, Verdict};
use super::error::LeaderError;
use super::lease::LeaseClient;
use crate::flags::ElectionFlags;
use crate::preflight::root_cause;

/// Well inside the 30 seconds that a pod is given to end.
const RELEASE_LIMIT: Duration = Duration::from_secs(5);

/// The instant until which this pod may write.
pub type Gate = watch::Sender<Option<Instant>>;

pub struct Campaign {
    lease: LeaseClient,
    timing: ElectionFlags,
    gate: Gate,
    contest: Contest,
    /// The Lease as our last renewal left it. Unknown while a request is out, and after one fails.
    ours: Option<Lease>,
    /// What was last logged about our standing, so that each change is logged once.
    standing: String,
}

enum Setback {
    Passing(String),
    Final(LeaderError),
}

impl Campaign {
    pub fn new(lease: LeaseClient, timing: ElectionFlags, gate: Gate) -> Self {
        let contest = Contest::new(lease.identity.clone());
        Self { lease, timing, gate, contest, ours: None, standing: String::new() }
    }

    pub async fn run(mut self, resign: CancellationToken) -> Result<(), LeaderError> {
        let ended = resign.run_until_cancelled(self.contend()).await;
        self.gate.send_replace(None);
        if let Some(error) = ended {
            return Err(error);
        }
        if self.contest.has_led() {
            match timeout(RELEASE_LIMIT, self.release()).await {
                Ok(Ok(())) => tracing::info!("released the Lease"),
                _ => tracing::warn!("could not release the Lease; a standby takes over when it runs out"),
            }
        }
        Ok(())
    }

    async fn contend(&mut self) -> LeaderError {
        loop {
            let next_round = Instant::now() + self.timing.retry_period;
            let round = timeout(self.patience(), self.round()).await;
            match round.unwrap_or_else(|_| Err(Setback::Passing("no answer in time".to_owned()))) {
                Ok(expires) => sleep_until(expires.map_or(next_round, |expires| expires.min(next_round))).await,
                Err(Setback::Final(error)) => return error,
                Err(Setback::Passing(cause)) => {
                    self.report_setback(&cause);
                    sleep_until(next_round).await;
                }
            }
        }
    }

    /// While writes are allowed, a dead connection is given up soon enough to try another.
    fn patience(&self) -> Duration {
        if self.may_write() { self.timing.renew_deadline / 2 } else { self.timing.renew_deadline }
    }

    fn may_write(&self) -> bool {
        self.gate.borrow().is_some_and(|until| Instant::now() < until)
    }

    /// Returns when another's hold runs out, if another has it.
    async fn round(&mut self) -> Result<Option<Instant>, Setback> {
        if let Some(ours) = self.ours.take() {
            return self.claim(Some(ours)).await.map(|()| None);
        }
        let found = self.lease.read().await.map_err(|error| self.setback(&error))?;
        let record = found.as_ref().map(|lease| self.lease.record(lease));
        let holder = record.as_ref().map(|record| record.holder.clone()).filter(|holder| !holder.is_empty());
        let holder = holder.unwrap_or_else(|| "another controller".to_owned());
        match self.contest.observe(record, Instant::now()) {
            Verdict::Claim => self.claim(found).await.map(|()| None),
            Verdict::Deposed => Err(Setback::Final(LeaderError::Deposed(holder))),
            Verdict::Wait { expires } => {
                self.report_standing(format!("standing by while {holder} holds the Lease"));
                Ok(Some(expires))
            }
        }
    }

    async fn claim(&mut self, last: Option<Lease>) -> Result<(), Setback> {
        let sent = Instant::now();
        self.ours = Some(self.lease.claim(last).await.map_err(|error| self.setback(&error))?);
        self.contest.won();
        self.gate.send_replace(Some(sent + self.timing.renew_deadline));
        self.report_standing(format!("leading as {}", self.lease.identity));
        Ok(())
    }

    async fn release(&mut self) -> kube::Result<()> {
        loop {
            let last = match self.ours.take() {
                Some(ours) => Some(ours),
                None => self.lease.read().await?,
            };
            let Some(ours) = last.filter(|last| self.lease.record(last).holder == self.lease.identity) else {
                return Ok(());
            };
            match self.lease.release(ours).await {
                // A renewal that was cut short may have landed meanwhile.
                Err(kube::Error::Api(status)) if status.code == 409 => {}
                released => return released.map(drop),
            }
        }
    }

    /// A refusal is final only at start: an API server that is coming back refuses everything for a moment.
    fn setback(&self, error: &kube::Error) -> Setback {
        let kube::Error::Api(status) = error else { return Setback::Passing(root_cause(error)) };
        let starting = self.standing.is_empty();
        match status.code {
            404 if starting && status.message.starts_with("namespaces") => {
                Setback::Final(LeaderError::NoNamespace(self.lease.namespace.clone()))
            }
            403 | 422 if starting => {
                Setback::Final(LeaderError::Refused { lease: self.name(), reason: status.message.clone() })
            }
            _ => Setback::Passing(status.message.clone()),
        }
    }

    fn report_setback(&mut self, cause: &str) {
        tracing::warn!(lease = %self.name(), "a request for the Lease failed: {cause}");
        if self.contest.has_led() && !self.may_write() {
            self.report_standing("writing nothing until the Lease is renewed".to_owned());
        }
    }

    fn report_standing(&mut self, standing: String) {
        if self.standing != standing {
            tracing::info!(lease = %self.name(), "{standing}");
            self.standing = standing;
        }
    }

    fn name(&self) -> String {
        format!("{}/{}", self.lease.namespace, self.lease.name)
    }
}
