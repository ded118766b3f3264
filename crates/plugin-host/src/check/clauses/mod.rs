//! The clauses of the contract, and the order in which a plugin is taken through them.

mod budget;
mod lifecycle;
mod metrics_and_steps;
mod traffic;

use anyhow::{Error, Result};
use rollweir_protocol::v1::{Mode, Service};

use super::fixture::Fixture;
use super::probe::{Probe, Setup};
use super::report::Report;
use crate::process::Process;

#[derive(Clone, Copy, PartialEq)]
pub enum Clause {
    Handshake,
    GrantFirst,
    Ping,
    Apply,
    DryRun,
    Repeat,
    StaleSequence,
    OtherSession,
    InvalidConfig,
    Capabilities,
    Deadline,
    Release,
    Measure,
    Run,
    Abort,
    Terminate,
    PooledGrant,
    SessionEnd,
    NewSession,
    ReservedGrant,
    Shutdown,
}

impl Clause {
    #[rustfmt::skip]
    pub fn for_fixture(fixture: &Fixture) -> Vec<Self> {
        use Clause::*;
        let of_service: &[Self] = match fixture.service() {
            Service::Metric => &[Measure, InvalidConfig],
            Service::Step => &[Run, Abort, Terminate, InvalidConfig],
            _ => &[Apply, DryRun, Repeat, StaleSequence, OtherSession, InvalidConfig, Capabilities, Deadline, Release],
        };
        let last = [PooledGrant, SessionEnd, NewSession, ReservedGrant, Shutdown];
        [&[Handshake, GrantFirst, Ping], of_service, &last].concat()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Handshake => "handshake",
            Self::GrantFirst => "grant-first",
            Self::Ping => "ping",
            Self::Apply => "apply",
            Self::DryRun => "dry-run",
            Self::Repeat => "repeat",
            Self::StaleSequence => "stale-sequence",
            Self::OtherSession => "other-session",
            Self::InvalidConfig => "invalid-config",
            Self::Capabilities => "capabilities",
            Self::Deadline => "deadline",
            Self::Release => "release",
            Self::Measure => "measure",
            Self::Run => "run",
            Self::Abort => "abort",
            Self::Terminate => "terminate",
            Self::PooledGrant => "pooled-grant",
            Self::SessionEnd => "session-end",
            Self::NewSession => "new-session",
            Self::ReservedGrant => "reserved-grant",
            Self::Shutdown => "shutdown",
        }
    }
}

/// Runs two sessions, the first pooled and the second reserved as far as the plugin offers both.
pub async fn judge(setup: &Setup<'_>, report: &mut Report) {
    let started = async {
        let mut process = setup.spawn()?;
        let probe = setup.greet(&mut process, Mode::Pooled).await?;
        Ok::<_, Error>((process, probe))
    };
    let Some((mut process, probe)) = report.require(Clause::Handshake, started.await) else { return };
    report.record(Clause::Handshake, lifecycle::introduction(&probe.peer.offer, setup.fixture.service()));
    report.record(Clause::GrantFirst, budget::grant_first(&probe).await);
    if report.record(Clause::Ping, lifecycle::ping(&probe).await) && calls(&probe, report).await {
        let pooled = if probe.peer.mode == Mode::Pooled { budget::pooled(&probe).await } else { not_offered() };
        report.record(Clause::PooledGrant, pooled);
        report.record(Clause::SessionEnd, budget::session_end(&probe).await);
        second_session(setup, &mut process, report).await;
    }
    report.record(Clause::Shutdown, lifecycle::shutdown(setup, process).await);
}

/// The clauses of the plugin's service. False if it cannot even serve a plain call.
async fn calls(probe: &Probe<'_>, report: &mut Report) -> bool {
    match probe.setup.fixture.service() {
        Service::Metric => metrics_and_steps::metric(probe, report).await,
        Service::Step => metrics_and_steps::step(probe, report).await,
        _ => traffic_calls(probe, report).await,
    }
}

async fn traffic_calls(probe: &Probe<'_>, report: &mut Report) -> bool {
    if !report.record(Clause::Apply, traffic::apply(probe).await) {
        return false;
    }
    probe.peer.end_replay();
    report.record(Clause::DryRun, traffic::dry_run(probe).await);
    report.record(Clause::Repeat, traffic::repeat(probe).await);
    report.record(Clause::StaleSequence, traffic::stale_sequence(probe).await);
    report.record(Clause::OtherSession, traffic::other_session(probe).await);
    report.record(Clause::InvalidConfig, traffic::invalid_config(probe).await);
    report.record(Clause::Capabilities, traffic::capabilities(probe).await);
    report.record(Clause::Deadline, traffic::deadline(probe).await);
    report.record(Clause::Release, traffic::release(probe).await);
    true
}

async fn second_session(setup: &Setup<'_>, process: &mut Process, report: &mut Report) {
    let Some(probe) = report.require(Clause::NewSession, setup.greet(process, Mode::Reserved).await) else { return };
    if report.record(Clause::NewSession, lifecycle::new_session(&probe).await) {
        let reserved = if probe.peer.mode == Mode::Reserved { budget::reserved(&probe).await } else { not_offered() };
        report.record(Clause::ReservedGrant, reserved);
    }
}

fn not_offered() -> Result<String> {
    Ok("it does not offer this mode".to_owned())
}
