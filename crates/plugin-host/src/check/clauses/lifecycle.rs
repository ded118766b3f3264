//! The clauses on how a session and a process begin and end.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use nix::sys::signal::Signal;
use rollweir_protocol::v1::{Mode, Offer, Service};
use tokio::time::timeout;

use crate::check::probe::{Probe, Setup};
use crate::process::Process;

/// After this long the controller takes a plugin for hung.
const PONG_LIMIT: Duration = Duration::from_secs(10);
const EXIT_LIMIT: Duration = Duration::from_secs(5);

pub fn introduction(offer: &Offer, service: Service) -> Result<String> {
    ensure!(offer.serves(service), "its Offer does not list {}", service.as_str_name());
    Ok(format!("{} {} speaks protocol version {}", offer.name, offer.version, offer.protocol_version))
}

pub async fn ping(probe: &Probe<'_>) -> Result<String> {
    probe.peer.grant();
    probe.peer.until(PONG_LIMIT, "it did not answer Ping with Pong", |record| record.pongs > 0).await?;
    Ok("it answers Ping with Pong".to_owned())
}

pub async fn new_session(probe: &Probe<'_>) -> Result<String> {
    ping(probe).await?;
    let served = match probe.setup.fixture.service() {
        Service::Traffic => probe.settle(probe.new_traffic()).await.map(drop),
        _ => Ok(probe.exercise().await?),
    };
    served.context("sequence numbers start again in a new session")?;
    probe.peer.end_replay();
    Ok("it serves a second session, whose sequence numbers start again".to_owned())
}

pub async fn shutdown(setup: &Setup<'_>, mut process: Process) -> Result<String> {
    process.signal(Signal::SIGTERM);
    timeout(EXIT_LIMIT, process.exited()).await.ok().context("it does not exit on SIGTERM")?;

    let mut process = setup.spawn()?;
    let _session = setup.greet(&mut process, Mode::Reserved).await?;
    process.close_input();
    timeout(EXIT_LIMIT, process.exited()).await.ok().context("it does not exit when its standard input closes")?;
    Ok("it exits on SIGTERM, and when its standard input closes".to_owned())
}
