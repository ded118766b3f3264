//! A very large fleet at rest, measured at an eighth of its size and whole, to show how costs grow.

use anyhow::Result;
use rollweir_tests::{App, Request};

use crate::bench::{AMPLE, Bench};
use crate::fleet::{Fleet, reference_app};
use crate::report::Report;
use crate::requests::count;

const GROWTH: usize = 8;

pub async fn run(bench: &Bench, size: usize) -> Result<Report> {
    let updated = Fleet::new(size..size + 1, reference_app);
    let mut report = Report::default();
    let mut memory = Vec::new();
    for (version, added) in [(2, 0..size / GROWTH), (3, size / GROWTH..size)] {
        let total = added.end;
        let deployer = bench.launch(AMPLE, &[]).await?;
        Fleet::new(added, empty_app).deploy(bench).await?;
        updated.deploy(bench).await?;
        bench.until_quiet(&mut bench.world.audit()).await?;
        drop(deployer);

        let (controller, start) = bench.launch_to_rest(bench.budget()).await?;
        let named = |figure: &str| format!("with {total}: {figure}");
        report.add(named("from the start to the first write, s"), start.seconds);
        report.add(named("from the last list to the first write, s"), start.seconds_after_lists);
        report.add(named("from the last list to an empty queue, s"), start.seconds_to_empty_queue).at_most(10.0);
        report.add(named("CPU for a restart, s"), controller.cpu_seconds());
        report.add(named("writes of a restart"), count(&start.requests, Request::is_write)).at_most(0.0);
        report.add(named("memory, MiB"), controller.resident_mib());
        memory.push(controller.resident_mib());

        let (mut audit, cpu_before) = (bench.world.audit(), controller.cpu_seconds());
        updated.update(bench, version, |_| {}).await?;
        report.add(named("CPU for one update, ms"), 1000.0 * (controller.cpu_seconds() - cpu_before));
        report.add(named("requests of one update"), count(&bench.until_quiet(&mut audit).await?, |_| true));
    }
    report.add(format!("growth of memory with {GROWTH} times the fleet"), memory[1] / memory[0]).at_most(GROWTH as f64);
    Ok(report)
}

/// No replicas. One in five has a route, on each router in turn.
fn empty_app(index: usize) -> App {
    if index.is_multiple_of(5) { reference_app(index) } else { App::plain(&format!("app-{index}")) }.replicas(0)
}
