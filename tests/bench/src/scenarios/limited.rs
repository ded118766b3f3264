//! Reference updates at once under a limit of ten, against ten of them with no limit.

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use anyhow::Result;
use rollweir_tests::{Value, condition};

use crate::bench::Bench;
use crate::fleet::{Fleet, reference_app};
use crate::report::Report;
use crate::requests::{breakdown, count};

const MAX_ACTIVE: usize = 10;

/// What a watch of the Rollouts shows of the places.
#[derive(Default)]
struct Places {
    in_flight: BTreeSet<String>,
    most: usize,
    freed_at: VecDeque<Instant>,
    longest_vacancy: Duration,
}

pub async fn run(bench: &Bench, size: usize) -> Result<Report> {
    let limit = format!("{{name: prod, selector: tier=prod, maxActive: {MAX_ACTIVE}}}");
    let config = bench.world.write("config.yaml", &format!("releases: {{limits: [{limit}]}}"));
    let _controller = bench.launch(bench.budget(), &[&format!("--config={}", config.display())]).await?;
    let in_prod = |index| reference_app(index).metadata(rollweir_tests::json!({"labels": {"tier": "prod"}}));
    let (limited, free) = (Fleet::new(0..size, in_prod), Fleet::new(size..size + MAX_ACTIVE, reference_app));
    tokio::try_join!(limited.deploy(bench), free.deploy(bench))?;
    bench.until_quiet(&mut bench.world.audit()).await?;

    let mut audit = bench.world.audit();
    free.update(bench, 2, |_| {}).await?;
    let unlimited = count(&bench.until_quiet(&mut audit).await?, |_| true) / MAX_ACTIVE as f64;

    let (mut audit, mut changes, mut places) = (bench.world.audit(), bench.cluster.watch("Rollout"), Places::default());
    let follow = async {
        while let Some(change) = changes.recv().await {
            change.into_present().iter().for_each(|rollout| places.see(rollout));
        }
    };
    let update = tokio::select! {
        update = limited.update(bench, 2, |_| {}) => update?,
        () = follow => anyhow::bail!("the watch of the Rollouts has ended"),
    };
    let requests = bench.until_quiet(&mut audit).await?;

    let mut report = Report::default();
    report.add("updates in flight at the most", places.most as f64).at_most(MAX_ACTIVE as f64);
    report.add("requests per update with no limit", unlimited);
    report.add("more under the limit", count(&requests, |_| true) / size as f64 - unlimited).at_most(2.0);
    report.add("until a freed place is taken, at the most, s", places.longest_vacancy.as_secs_f64()).at_most(1.0);
    report.add("time of the fleet, s", update.seconds_to(1.0));
    report.requests_per_update = breakdown(&requests, size);
    Ok(report)
}

impl Places {
    fn see(&mut self, rollout: &Value) {
        let (name, status) = (rollout["metadata"]["name"].to_string(), &rollout["status"]);
        if status["currentPodHash"] == status["stableRS"] {
            self.freed_at.extend(self.in_flight.remove(&name).then(Instant::now));
        } else if condition(rollout, "Progressing")["reason"] != "RolloutQueued" && self.in_flight.insert(name) {
            self.most = self.most.max(self.in_flight.len());
            let vacancy = self.freed_at.pop_front().map(|time| time.elapsed());
            self.longest_vacancy = self.longest_vacancy.max(vacancy.unwrap_or_default());
        }
    }
}
