//! Leader election on Argo's Lease, so that the two controllers can never run at once.
//!
//! The election publishes the instant until which this pod may write. The API client refuses writes after it and
//! every plugin call ends before it, so nothing has to notice a failed renewal in time.

mod campaign;
mod contest;
mod error;
mod lease;

use std::time::Duration;

use kube::Client;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use self::campaign::{Campaign, Gate};
pub use self::error::LeaderError;
use self::lease::LeaseClient;
use crate::flags::{ElectionFlags, Flags, controller_namespace};

const FOR_EVER: Duration = Duration::from_secs(30 * 365 * 24 * 3600);

/// This process's part in the election, which runs in a task of its own.
pub struct Leader {
    gate: Gate,
    resign: CancellationToken,
    campaign: Option<JoinHandle<Result<(), LeaderError>>>,
}

impl Leader {
    /// `client` must be in the lease lane, so that no backlog delays a renewal.
    pub fn start(
        flags: &Flags,
        client: Client,
        gate: Gate,
        admin_port: u16,
        has_freezes: watch::Sender<bool>,
    ) -> Result<Self, LeaderError> {
        let (timing, resign) = (flags.election, CancellationToken::new());
        if !timing.enabled {
            gate.send_replace(Some(Instant::now() + FOR_EVER));
            return Ok(Self { gate, resign, campaign: None });
        }
        check_timing(&timing)?;
        let namespace = controller_namespace();
        let lease =
            LeaseClient::new(client, namespace, &flags.instance_id, timing.lease_duration, admin_port, has_freezes);
        let campaign = tokio::spawn(Campaign::new(lease, timing, gate.clone()).run(resign.clone()));
        Ok(Self { gate, resign, campaign: Some(campaign) })
    }

    /// Waits until this process leads. Cancel-safe.
    pub async fn elected(&mut self) -> Result<(), LeaderError> {
        let mut validity = self.gate.subscribe();
        tokio::select! {
            _ = async { validity.wait_for(Option::is_some).await.is_ok() } => Ok(()),
            error = self.lost() => Err(error),
        }
    }

    /// Waits until this process can never lead again, and must exit. Cancel-safe.
    pub async fn lost(&mut self) -> LeaderError {
        let Some(campaign) = &mut self.campaign else { return std::future::pending().await };
        let ended = campaign.await;
        self.campaign = None;
        self.gate.send_replace(None);
        ended.ok().and_then(Result::err).unwrap_or(LeaderError::Stopped)
    }

    /// Forbids further writes, then gives the Lease up if it is held, so that a standby need not wait for it.
    pub async fn release(self) {
        self.resign.cancel();
        if let Some(campaign) = self.campaign {
            let _ = campaign.await;
        }
        self.gate.send_replace(None);
    }
}

fn check_timing(timing: &ElectionFlags) -> Result<(), LeaderError> {
    let order = [Duration::ZERO, timing.retry_period, timing.renew_deadline, timing.lease_duration];
    if order.is_sorted_by(|shorter, longer| shorter < longer) { Ok(()) } else { Err(LeaderError::Timing) }
}
