//! What other people's objects cost: a third each of Services, ReplicaSets and routes.

use anyhow::Result;
use rollweir_tests::{App, Value, json};

use crate::bench::Bench;
use crate::fleet::{Fleet, reference_app};
use crate::report::Report;

const PASSES_METRIC: &str = "rollout_reconcile_count";

pub async fn run(bench: &Bench, size: usize) -> Result<Report> {
    // One Rollout on each router, so that both plugins watch their routes.
    let fleet = Fleet::new(0..2, reference_app);
    let deployer = bench.launch(bench.budget(), &[]).await?;
    fleet.deploy(bench).await?;
    bench.until_quiet(&mut bench.world.audit()).await?;
    drop(deployer);

    let (controller, _) = bench.launch_to_rest(bench.budget()).await?;
    let passes = async || controller.metric(PASSES_METRIC).await.unwrap_or(f64::NAN);
    let passes_before = passes().await;
    let memory_before = controller.data_mib();
    let kib_each = |memory: f64| (memory - memory_before) * 1024.0 / size as f64;

    bench.say(&format!("creating {size} objects"));
    let mut audit = bench.world.audit();
    bench.create_all(&(0..size).map(|index| unrelated_object(index, &fleet.members[0].0)).collect::<Vec<_>>()).await?;
    bench.until_quiet(&mut audit).await?;

    let mut report = Report::default();
    report.add("data in memory without them, MiB", memory_before);
    report.add("memory for each as they appear, KiB", kib_each(controller.data_mib())).at_most(1.0);
    report.add("passes run for them", passes().await - passes_before).at_most(0.0);
    drop(controller);
    let (restarted, _) = bench.launch_to_rest(bench.budget()).await?;
    report.add("memory for each after a restart, KiB", kib_each(restarted.data_mib())).at_most(1.0);
    Ok(report)
}

fn unrelated_object(index: usize, namespace: &str) -> Value {
    let name = format!("other-{index}");
    let app = if index.is_multiple_of(2) { App::gateway(&name).unserved() } else { App::istio_host(&name) };
    let mut objects = app.objects(namespace);
    let rollout = &app.rollout["spec"];
    match index % 3 {
        0 => objects.swap_remove(0),
        1 => objects.swap_remove(app.companions.len() - 1),
        _ => json!({
            "kind": "ReplicaSet",
            "metadata": {"name": name, "namespace": namespace, "labels": {"app": name}},
            "spec": {"replicas": 0, "selector": rollout["selector"], "template": rollout["template"]},
        }),
    }
}
