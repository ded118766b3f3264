//! `status`: waits for a Rollout's verdict, for pipelines.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::{ArgAction, Args};
use rollweir_api::{Phase, Rollout, Workload};

use crate::cli::Context;
use crate::cluster::{Cluster, Query, decode};
use crate::health::Health;
use crate::live::Live;
use crate::output::{Cell, parse_time_span};
use crate::subject::{Subjects, parse_name};

/// 1 is a Degraded Rollout or an error, and 2 a wrong command line.
const TIMED_OUT: u8 = 3;

#[derive(Args)]
pub struct Status {
    #[command(flatten)]
    subjects: Subjects,
    /// With --watch=false, print the status and wait for nothing
    #[arg(long, short, value_name = "BOOL", action = ArgAction::Set, num_args = 0..=1, require_equals = true)]
    #[arg(default_value_t = true, default_missing_value = "true")]
    watch: bool,
    /// Give up after this long, such as 90s or 10m; 0 waits for ever
    #[arg(long, short, value_name = "TIME", default_value = "0", value_parser = parse_time_span)]
    timeout: Duration,
}

impl Status {
    pub async fn run(self, context: &Context) -> Result<ExitCode> {
        let name = self.subjects.one_rollout()?;
        let limit = if self.timeout.is_zero() { Duration::MAX } else { self.timeout };
        tokio::time::timeout(limit, self.follow(&name, context)).await.unwrap_or_else(|_| {
            eprintln!("error: timed out after {:?} waiting for Rollout {name:?} to be Healthy", self.timeout);
            Ok(TIMED_OUT.into())
        })
    }

    async fn follow(&self, name: &str, context: &Context) -> Result<ExitCode> {
        let cluster = context.connect().await?;
        let mut live = Live::start(&cluster, vec![Query::named("Rollout", name)]).await?;
        let read = |live: &Live| {
            decode(live.objects.named("Rollout", name).ok_or_else(|| cluster.not_found("Rollout", name))?)
        };
        let workload_generation = workload_generation(&cluster, &read(&live)?).await;
        let mut shown = None;
        loop {
            let health = health_since(&read(&live)?, workload_generation);
            if shown.as_ref() != Some(&health) {
                context.printer.show(&health, || format!("{}\n", Cell::state(&health)))?;
            }
            match health.phase {
                Phase::Degraded => return Ok(ExitCode::FAILURE),
                Phase::Healthy => return Ok(ExitCode::SUCCESS),
                _ if !self.watch => return Ok(ExitCode::SUCCESS),
                _ => shown = Some(health),
            }
            live.changed().await?;
        }
    }
}

/// Right after a change to the workload, nothing in the Rollout shows that its Healthy is out of date.
async fn workload_generation(cluster: &Cluster, rollout: &Rollout) -> Option<i64> {
    let reference = rollout.spec.workload_ref.as_ref()?;
    let name = parse_name(&reference.name).ok()?;
    let workload: Workload = cluster.get(reference.workload_kind()?.name(), &name).await.ok()?;
    Some(workload.metadata.generation)
}

fn health_since(rollout: &Rollout, workload_generation: Option<i64>) -> Health {
    let observed: Option<i64> = rollout.status.workload_observed_generation.parse().ok();
    if observed.is_some() && observed < workload_generation {
        Health::awaiting("the new workload")
    } else {
        Health::of(rollout)
    }
}
