//! Gets the plugin's program, and keeps it running.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Error, Result, bail};
use rollweir_process::child::locate;
use rollweir_protocol::SOCKET_VARIABLE;
use tokio::time::{Instant, sleep};

use crate::bridge::{Bridge, State};
use crate::brief::Kind;
use crate::download;
use crate::process::{ExitedAtOnce, Process};

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// Someone else's server is not asked as often.
const LONGEST_PAUSE_IN_DOWNLOADS: Duration = Duration::from_secs(300);
/// A run that lasted this long resets the back-off.
const STEADY: Duration = Duration::from_secs(30);

pub async fn keep_running(bridge: Arc<Bridge>) {
    // The controller removes this folder, with the program and its socket, however we end.
    let socket = PathBuf::from(std::env::var_os(SOCKET_VARIABLE).unwrap_or_default());
    let (folder, mut pause) = (socket.parent().unwrap_or(Path::new("")), FIRST_PAUSE);
    let command = loop {
        match command(&bridge, folder).await {
            Ok(command) => break command,
            Err(error) => rest(&bridge, error, &mut pause, LONGEST_PAUSE_IN_DOWNLOADS).await,
        }
    };
    let mut kinds = bridge.brief.listed.as_ref().map_or(Kind::ALL.into(), |listed| vec![listed.kind]);
    loop {
        let began = Instant::now();
        let Err(error) = run(&bridge, &command, folder, &mut kinds).await;
        pause = if began.elapsed() >= STEADY { FIRST_PAUSE } else { pause.min(LONGEST_PAUSE) };
        rest(&bridge, error, &mut pause, LONGEST_PAUSE).await;
    }
}

async fn rest(bridge: &Bridge, error: Error, pause: &mut Duration, longest: Duration) {
    tracing::warn!("{error:#}; trying again in {pause:?}");
    bridge.state.send_replace(State::Down(format!("{error:#}")));
    sleep(std::mem::replace(pause, longest.min(*pause * 2))).await;
}

async fn command(bridge: &Bridge, folder: &Path) -> Result<(PathBuf, Vec<String>)> {
    if let Some((program, arguments)) = bridge.brief.command.as_ref().and_then(|command| command.split_first()) {
        let found = locate(program).with_context(|| format!("its program {program} was not found"))?;
        return Ok((found, arguments.to_vec()));
    }
    let Some(listed) = &bridge.brief.listed else { bail!("it has no command, and no entry in argo-rollouts-config") };
    let (program, client) = (folder.join("plugin"), bridge.session.borrow().client());
    download::fetch(&bridge.brief, listed, client, &program).await.context("cannot get its program")?;
    Ok((program, listed.arguments()))
}

/// A plugin does not say of which kind it is, but exits at once unless it is taken for the right one.
async fn run(
    bridge: &Bridge,
    (program, arguments): &(PathBuf, Vec<String>),
    folder: &Path,
    kinds: &mut Vec<Kind>,
) -> Result<std::convert::Infallible> {
    let mut first_exit = None;
    for kind in kinds.clone() {
        match Process::start(program, arguments, kind, folder, &bridge.throttling).await {
            Ok(mut process) => {
                *kinds = vec![kind];
                bridge.state.send_replace(State::Running(kind, process.plugin.clone()));
                return Err(process.ended().await);
            }
            Err(error) if error.is::<ExitedAtOnce>() => first_exit = first_exit.or(Some(error)),
            Err(error) => return Err(error),
        }
    }
    Err(first_exit.context("it is of no known kind")?)
}
