//! The clauses on Measure and Execute.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use rollweir_protocol::v1::{Operation, Phase};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::Clause;
use crate::check::probe::{Failed, Probe};
use crate::check::report::Report;

/// The check asks again sooner than the controller would, which a plugin must bear.
const AGAIN: Duration = Duration::from_secs(1);
const MAX_STATUS_BYTES: usize = 32 << 10;

pub async fn metric(probe: &Probe<'_>, report: &mut Report) -> bool {
    let works = report.record(Clause::Measure, measure(probe).await);
    if works {
        let answer = probe.measure(&json!([]), String::new()).await;
        report.record(Clause::InvalidConfig, refused(probe, answer.map(|it| (it.phase(), it.message))).await);
    }
    works
}

pub async fn step(probe: &Probe<'_>, report: &mut Report) -> bool {
    let Some(status) = report.require(Clause::Run, run(probe).await) else { return false };
    report.record(Clause::Run, Ok("it succeeds, also when it is run again".to_owned()));
    report.record(Clause::Abort, end(probe, Operation::Abort, status.clone()).await);
    report.record(Clause::Terminate, end(probe, Operation::Terminate, status).await);
    let answer = probe.execute(Operation::Run, &json!([]), String::new()).await;
    report.record(Clause::InvalidConfig, refused(probe, answer.map(|it| (it.phase(), it.message))).await);
    true
}

async fn measure(probe: &Probe<'_>) -> Result<String> {
    let (give_up, mut unfinished) = (Instant::now() + probe.setup.call_timeout, String::new());
    loop {
        let answer = probe.measure(&probe.setup.fixture.config, unfinished).await?;
        match answer.phase() {
            Phase::Unspecified if answer.value.is_empty() => bail!("it answered with neither a phase nor a value"),
            Phase::Unspecified => return Ok(format!("it measured {:.80}, for the conditions to judge", answer.value)),
            Phase::Error => bail!("it answered PHASE_ERROR: {}", answer.message),
            Phase::Running => ensure!(Instant::now() < give_up, "the measurement does not finish"),
            phase => return Ok(format!("it answered {}", phase.as_str_name())),
        }
        unfinished = json!({"phase": "Running", "value": answer.value, "metadata": answer.metadata}).to_string();
        sleep(AGAIN).await;
    }
}

/// Runs the step to its end, and once more from its last status, as after a crash. Returns the final status.
async fn run(probe: &Probe<'_>) -> Result<String> {
    let (give_up, mut status, mut successes) = (Instant::now() + probe.setup.call_timeout, String::new(), 0);
    loop {
        let answer = probe.execute(Operation::Run, &probe.setup.fixture.config, status.clone()).await?;
        let given = &answer.status_json;
        let is_object = serde_json::from_str::<Value>(given).is_ok_and(|it| it.is_object() || it.is_null());
        ensure!(
            given.is_empty() || (is_object && given.len() <= MAX_STATUS_BYTES),
            "status_json is no object of up to 32 KiB"
        );
        match answer.phase() {
            Phase::Successful if successes > 0 => return Ok(answer.status_json),
            Phase::Successful => successes += 1,
            Phase::Running | Phase::Unspecified => {
                ensure!(Instant::now() < give_up, "the step does not finish");
                status = answer.status_json;
                sleep(AGAIN).await;
            }
            phase => bail!("it answered {}: {}", phase.as_str_name(), answer.message),
        }
    }
}

async fn end(probe: &Probe<'_>, operation: Operation, status: String) -> Result<String> {
    // A step can be ended before its first answer has been stored.
    for status in [status, String::new()] {
        let answer = probe.execute(operation, &probe.setup.fixture.config, status).await?;
        let has_ended = matches!(answer.phase(), Phase::Successful | Phase::Unspecified);
        ensure!(has_ended, "it answered {}: {}", answer.phase().as_str_name(), answer.message);
    }
    Ok("it succeeds in one call, with a status and without".to_owned())
}

async fn refused(probe: &Probe<'_>, answer: Result<(Phase, String), Failed>) -> Result<String> {
    if let Ok((phase, message)) = answer {
        let is_refusal = matches!(phase, Phase::Error | Phase::Failed) && !message.is_empty();
        ensure!(is_refusal, "it answered {} {message:?} to a config that is a list", phase.as_str_name());
    }
    probe.exercise().await?;
    Ok("a config that is a list is refused, and the next call is served".to_owned())
}
