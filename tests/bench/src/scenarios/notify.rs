//! The reference update of a fleet with no notification config, and then with every Rollout on the stock triggers.

use anyhow::Result;
use rollweir_tests::Inbox;

use crate::bench::Bench;
use crate::fleet::{Fleet, reference_app};
use crate::report::Report;
use crate::requests::{breakdown, count};

pub async fn run(bench: &Bench, size: usize) -> Result<Report> {
    let (controller, inbox) = (bench.launch(bench.budget(), &[]).await?, Inbox::start().await);
    let fleet = Fleet::new(0..size, reference_app);
    fleet.deploy(bench).await?;
    bench.until_quiet(&mut bench.world.audit()).await?;
    let update = async |version: u32| {
        let mut audit = bench.world.audit();
        fleet.update(bench, version, |_| {}).await?;
        bench.until_quiet(&mut audit).await
    };
    let silent = update(2).await?;
    let silent_mib = controller.resident_mib();
    bench.world.configure_notifications(inbox.stock_config()).await;
    bench.until_quiet(&mut bench.world.audit()).await?;
    let told = update(3).await?;

    let [without, with] = [&silent, &told].map(|requests| count(requests, |it| !it.is_event()) / size as f64);
    let messages = inbox.messages("all");
    let mut report = Report::default();
    report.add("requests per update besides events, with no config", without);
    report.add("more with the stock triggers", with - without).at_most(1.0);
    report.add("messages per update", messages.len() as f64 / size as f64);
    report
        .add(
            "of them completions",
            messages.iter().filter(|it| it.contains("has released")).count() as f64 / size as f64,
        )
        .at_least(1.0);
    report.add("more memory with the stock triggers, MiB", controller.resident_mib() - silent_mib);
    report.requests_per_update = breakdown(&told, size);
    Ok(report)
}
