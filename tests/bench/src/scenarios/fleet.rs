//! A whole fleet updated at once under the budget, and then at rest.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use rollweir_tests::{Bound, Request};
use tokio::sync::Notify;

use super::{fleet_plots, urgent};
use crate::bench::{AMPLE, Bench, seconds_between};
use crate::fleet::{Fleet, Update, reference_app};
use crate::report::Report;
use crate::requests::{breakdown, count};
use crate::subject::Running;

/// The backlog is taken to last until this share of the fleet is done.
const BACKLOG_ENDS_AT: f64 = 0.9;
/// The urgent changes come when the first Rollout is done, or after this long, whichever is sooner.
const URGENT_CHANGES_AFTER: Duration = Duration::from_secs(30);

pub async fn run(bench: &Bench, size: usize) -> Result<Report> {
    let fleet = Fleet::new(0..size, reference_app);
    let deployer = bench.launch(AMPLE, &[]).await?;
    urgent::prepare(&bench.world).await;
    fleet.deploy(bench).await?;
    bench.until_quiet(&mut bench.world.audit()).await?;
    drop(deployer);

    let (controller, start) = bench.launch_to_rest(bench.budget()).await?;
    let mut report = Report::default();
    measure_update(bench, &fleet, &controller, &mut report).await?;
    measure_rest(bench, &controller, &mut report).await?;
    report.add("memory at rest, MiB", controller.resident_mib()).at_most(45.0);
    report.add("of it data, MiB", controller.data_mib());
    // Last, because a scrape's buffers stay resident for some seconds.
    report.add("queue depth at rest", controller.metric("workqueue_depth").await.unwrap_or(f64::NAN)).at_most(0.0);
    report.add("memory at the peak, MiB", controller.peak_mib()).at_most(60.0);
    report.add("requests of a restart", count(&start.requests, |_| true));
    report.add("writes of a restart", count(&start.requests, Request::is_write)).at_most(0.0);
    Ok(report)
}

async fn measure_update(bench: &Bench, fleet: &Fleet, controller: &Running, report: &mut Report) -> Result<()> {
    bench.say("updating the fleet");
    let (mut audit, cpu_before) = (bench.world.audit(), controller.cpu_seconds());
    let under_way = Notify::new();
    let urgent_changes = async {
        let _ = tokio::time::timeout(URGENT_CHANGES_AFTER, under_way.notified()).await;
        let reactions = urgent::measure(&bench.world).await;
        // Prometheus would scrape amid the backlog too, and that counts towards the peak of memory.
        controller.metric("workqueue_depth").await;
        reactions
    };
    let (update, reactions) = tokio::join!(fleet.update(bench, 2, |_| under_way.notify_one()), urgent_changes);
    let (update, requests) = (update?, bench.until_quiet(&mut audit).await?);

    let of_fleet: Vec<_> = requests.iter().filter(|it| it.namespace != bench.world.namespace).cloned().collect();
    add_costs(report, &of_fleet, &update);
    add_use_of_budget(report, &requests, &update, bench.budget());
    report.add("time of the fleet, s", update.seconds_to(1.0));
    report.add("time of the median Rollout, s", update.seconds_to(0.5));
    report.add("time of the median Rollout, %", 100.0 * update.seconds_to(0.5) / update.seconds_to(1.0)).at_most(60.0);
    for (name, seconds) in reactions {
        report.add(name, seconds).at_most(1.0);
    }
    report.add("CPU for the update, s", controller.cpu_seconds() - cpu_before);
    report.plots.push(("requests", fleet_plots::requests(&requests, &update, bench.budget())));
    report.plots.push(("finished", fleet_plots::finished(&update)));
    Ok(())
}

fn add_costs(report: &mut Report, requests: &[Request], update: &Update) {
    let size = update.finished.len();
    let (during, after) = requests.split_at(requests.partition_point(|request| request.at <= update.time_of(1.0)));
    report.add("requests per update besides events", count(during, |it| !it.is_event()) / size as f64);
    report.add("requests per update", count(during, |_| true) / size as f64).at_most(17.5);
    let mut first_statuses = BTreeMap::new();
    for write in requests.iter().filter(|it| it.resource == "rollouts/status" && it.code == Some(200)) {
        first_statuses.entry(&write.name).or_insert(seconds_between(update.began, write.at));
    }
    report
        .add("until every update has had a status, s", first_statuses.into_values().fold(0.0, f64::max))
        .at_most(30.0);
    report.add("further requests per update until rest", count(after, |_| true) / size as f64);
    // A JSON patch whose guard fails gets 422.
    let conflicts = count(requests, |request| matches!(request.code, Some(409 | 422)));
    report.add("writes in conflict, %", 100.0 * conflicts / count(requests, Request::is_write)).at_most(1.0);
    report.requests_per_update = breakdown(requests, size);
}

fn add_use_of_budget(report: &mut Report, requests: &[Request], update: &Update, budget: Bound) {
    let excess = budget.check(requests).err().map_or(0.0, |excess| excess.requests as f64 - excess.allowed);
    report.add("requests over the bound in the worst interval", excess).at_most(0.0);
    let sent = requests.partition_point(|request| request.at <= update.time_of(BACKLOG_ENDS_AT));
    let allowed = budget.burst + budget.qps * update.seconds_to(BACKLOG_ENDS_AT);
    report.add("budget used during the backlog, %", 100.0 * sent as f64 / allowed).at_least(95.0);
}

async fn measure_rest(bench: &Bench, controller: &Running, report: &mut Report) -> Result<()> {
    let rest = Duration::from_secs(bench.settings.rest_seconds);
    if rest.is_zero() {
        return Ok(());
    }
    bench.say(&format!("watching it rest for {} s", rest.as_secs()));
    let (mut audit, cpu_before) = (bench.world.audit(), controller.cpu_seconds());
    tokio::time::sleep(rest).await;
    let cpu = controller.cpu_seconds() - cpu_before;
    report.add("requests at rest besides the lease and watches", count(&audit.requests()?, |_| true)).at_most(0.0);
    report.add("CPU at rest, % of a core", 100.0 * cpu / rest.as_secs_f64()).at_most(0.5);
    Ok(())
}
