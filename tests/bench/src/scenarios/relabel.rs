//! Relabelling live pods behind a slow admission webhook, at the default concurrency and one at a time.

use std::time::{Duration, Instant};

use anyhow::Result;
use rollweir_tests::{App, Value, World, eventually, json, name_of};

use crate::bench::{AMPLE, Bench};
use crate::report::Report;

const WEBHOOK_DELAY: Duration = Duration::from_millis(100);

pub async fn run(bench: &Bench, size: usize) -> Result<Report> {
    let world = &bench.world;
    let controller = bench.launch(AMPLE, &[]).await?;
    bench.say(&format!("starting {size} pods"));
    world.deploy(&App::plain("app").replicas(size.try_into()?).strategy(role("first"))).await;
    slow_down_pod_updates(world).await?;

    bench.say("relabelling at the default concurrency");
    let concurrent = relabel(world, "second").await;
    drop(controller);
    let _controller = bench.launch(AMPLE, &["--ephemeral-metadata-threads=1"]).await?;
    bench.say("relabelling one at a time");
    let serial = relabel(world, "third").await;

    let mut report = Report::default();
    report.add("at the default concurrency, s", concurrent);
    report.add("one at a time, s", serial);
    report.add("times faster", serial / concurrent).at_least(8.0);
    Ok(report)
}

fn role(role: &str) -> Value {
    json!({"stableMetadata": {"labels": {"role": role}}})
}

async fn slow_down_pod_updates(world: &World) -> Result<()> {
    world.sandbox.slow_webhook(&world.namespace, "UPDATE", "pods", WEBHOOK_DELAY).await?;
    let address = format!("Pod/{}?dryRun=All", name_of(&world.list("Pod?limit=1").await[0]));
    let is_slow = || async {
        let start = Instant::now();
        world.patch(&address, json!({"metadata": {"annotations": {"probe": "slow"}}})).await;
        (start.elapsed() >= WEBHOOK_DELAY).then_some(())
    };
    eventually("the webhook to take effect", is_slow).await;
    Ok(())
}

/// The seconds from the edit of the Rollout until no pod lacks the new label.
async fn relabel(world: &World, to: &str) -> f64 {
    let start = Instant::now();
    world.patch_spec("app", json!({"strategy": {"canary": role(to)}})).await;
    world.until_list(&format!("Pod?labelSelector=role!={to}"), "all relabelled", |pods| pods.is_empty()).await;
    start.elapsed().as_secs_f64()
}
