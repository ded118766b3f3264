//! A very large fleet at rest, measured at an eighth of its size and whole, to show how costs grow.

use anyhow::{Context, Result};
use rollweir_tests::{App, Request, World};

use super::urgent;
use crate::bench::{AMPLE, Bench, seconds_between};
use crate::fleet::{Fleet, reference_app};
use crate::report::Report;
use crate::requests::count;

const GROWTH: usize = 8;

pub async fn run(bench: &Bench, size: usize) -> Result<Report> {
    let updated = Fleet::new(size..size + 1, reference_app);
    let mut report = Report::default();
    let mut memory = Vec::new();
    // Its namespace sorts after the fleet's, so it comes last in every list.
    let last = World::in_sandbox(bench.world.sandbox.clone(), "last").await;
    for (version, added) in [(2, 0..size / GROWTH), (3, size / GROWTH..size)] {
        let total = added.end;
        let deployer = bench.launch(AMPLE, &[]).await?;
        Fleet::new(added, empty_app).deploy(bench).await?;
        updated.deploy(bench).await?;
        let aborted = format!("aborted-among-{total}");
        urgent::pause_at_20(&last, App::gateway(&aborted).unserved()).await;
        bench.until_quiet(&mut bench.world.audit()).await?;
        drop(deployer);

        let (controller, start) = bench.launch_to_rest(bench.budget()).await?;
        let named = |figure: &str| format!("with {total}: {figure}");
        report.add(named("from the start to the first write, s"), start.seconds);
        report.add(named("from the last list to the first write, s"), start.seconds_after_lists);
        report.add(named("from the last list to an empty queue, s"), start.seconds_to_empty_queue).at_most(10.0);
        report.add(named("CPU for a restart, s"), controller.cpu_seconds());
        report.add(named("writes of a restart"), count(&start.requests, Request::is_write)).at_most(0.0);
        report.add(named("memory, MiB"), controller.resident_mib()).at_most(200.0);
        report.add(named("of it data, MiB"), controller.data_mib());
        memory.push(controller.resident_mib());

        let (mut audit, cpu_before) = (bench.world.audit(), controller.cpu_seconds());
        updated.update(bench, version, |_| {}).await?;
        report.add(named("CPU for one update, ms"), 1000.0 * (controller.cpu_seconds() - cpu_before));
        report.add(named("requests of one update"), count(&bench.until_quiet(&mut audit).await?, |_| true));

        drop(controller);
        let seconds = abort_across_restart(bench, &last, &aborted).await?;
        report.add(named("from the last list to weight 0, for an abort that was waiting, s"), seconds).at_most(5.0);
    }
    report.add(format!("growth of memory with {GROWTH} times the fleet"), memory[1] / memory[0]).at_most(GROWTH as f64);
    Ok(report)
}

async fn abort_across_restart(bench: &Bench, world: &World, name: &str) -> Result<f64> {
    let mut audit = bench.world.audit();
    let (controller, _) = tokio::join!(bench.launch(bench.budget(), &[]), urgent::abort(world, name, "HTTPRoute"));
    drop(controller?);
    let requests = audit.requests()?;
    let route_write = requests.iter().find(|it| it.is_write() && it.resource == "httproutes" && it.name == name);
    let served = route_write.context("the route was not written")?.at;
    // Plugins and optional caches may list later, which is part of the wait.
    let is_core_list =
        |it: &&Request| it.verb == "list" && ["rollouts", "replicasets", "services"].contains(&&*it.resource);
    let listed = requests.iter().filter(is_core_list).rfind(|it| it.at < served).context("nothing was listed")?.at;
    Ok(seconds_between(listed, served))
}

/// No replicas. One in five has a route, on each router in turn.
fn empty_app(index: usize) -> App {
    if index.is_multiple_of(5) { reference_app(index) } else { App::plain(&format!("app-{index}")) }.replicas(0)
}
