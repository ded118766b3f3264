//! Odd objects, huge replies and a slow webhook, and what they cost the Lease, the memory and others' aborts.

use std::time::{Duration, Instant};

use anyhow::Result;
use futures::future::join_all;
use rollweir_tests::{App, OddObjects, Value, World, is_promoted};

use super::urgent;
use crate::bench::{Bench, seconds_between};
use crate::report::Report;

const WEBHOOK_DELAY: Duration = Duration::from_secs(25);
/// More than may be unanswered at once.
const STUCK: usize = 40;
const BETWEEN_ABORTS: Duration = Duration::from_millis(250);
/// The default retry period, and half as much again.
const RENEWAL_LIMIT_SECONDS: f64 = 3.0;

pub async fn run(bench: &Bench, size: usize) -> Result<Report> {
    let (world, sandbox) = (&bench.world, &bench.world.sandbox);
    let (odd_world, slow_world) =
        tokio::join!(World::in_sandbox(sandbox.clone(), "odd"), World::in_sandbox(sandbox.clone(), "slow"));
    let controller = bench.launch(bench.budget(), &[]).await?;
    bench.say(&format!("pausing {size} canaries"));
    let names: Vec<_> = (0..size).map(|n| format!("app-{n}")).collect();
    join_all(names.iter().map(|name| urgent::pause_at_20(world, App::gateway(name).unserved().replicas(2)))).await;
    let stuck: Vec<_> = (0..STUCK).map(|n| App::plain(&format!("stuck-{n}")).replicas(0)).collect();
    join_all(stuck.iter().map(|app| slow_world.create_app(app))).await;
    slow_world.until_list("Rollout", "all to rest", |all| all.iter().all(|it| is_promoted(it))).await;
    sandbox.slow_webhook(&slow_world.namespace, "UPDATE", "replicasets", WEBHOOK_DELAY).await?;
    bench.until_quiet(&mut world.audit()).await?;

    bench.say("aborting them amid the odd objects");
    let (mut audit, odd) = (world.audit(), OddObjects::start().await);
    join_all(stuck.iter().map(|app| slow_world.scale(&app.name, 1))).await;
    let objects = odd.objects(&odd_world.namespace);
    let (created, aborts) = tokio::join!(bench.create_all(&objects), abort_in_turn(world, &names));
    created?;
    let has_ended = |run: &&Value| !matches!(run["status"]["phase"].as_str(), None | Some("Pending" | "Running"));
    odd_world.until_list("AnalysisRun", "all to end", |runs| runs.iter().all(has_ended)).await;

    let requests = audit.requests()?;
    let renewals: Vec<_> = requests.iter().filter(|it| it.resource == "leases" && it.code == Some(200)).collect();
    let longest_gap = renewals.windows(2).map(|pair| seconds_between(pair[0].at, pair[1].at)).fold(f64::NAN, f64::max);
    let mut report = Report::default();
    let slowest = |seconds: fn(&Abort) -> f64| aborts.iter().map(seconds).fold(0.0, f64::max);
    report.add("from an abort to weight 0, the slowest, s", slowest(|it| it.command + it.reaction)).at_most(1.0);
    report.add("until the API server has taken an abort, the slowest, s", slowest(|it| it.command));
    report.add("from then to weight 0, the slowest, s", slowest(|it| it.reaction));
    report.add("between two renewals of the Lease, the longest, s", longest_gap).at_most(RENEWAL_LIMIT_SECONDS);
    report.add("memory at the peak, MiB", controller.peak_mib()).at_most(150.0);
    Ok(report)
}

/// In seconds. The odd objects slow the API server too, and no controller can act before it has taken the command.
struct Abort {
    command: f64,
    reaction: f64,
}

async fn abort_in_turn(world: &World, names: &[String]) -> Vec<Abort> {
    let mut aborts = Vec::new();
    for name in names {
        tokio::time::sleep(BETWEEN_ABORTS).await;
        let start = Instant::now();
        world.abort(name).await;
        let command = start.elapsed().as_secs_f64();
        urgent::until_weight_is_gone(world, name, "HTTPRoute").await;
        aborts.push(Abort { command, reaction: start.elapsed().as_secs_f64() - command });
    }
    aborts
}
