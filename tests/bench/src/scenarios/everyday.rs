//! A mixed fleet updated at once, with pods that take time to start, and one more update that comes late.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use rollweir_sandbox::START_DELAY_ANNOTATION;
use rollweir_tests::{App, Endpoint, Request, is_observed, json};

use super::status_writes;
use crate::bench::{AMPLE, Bench, seconds_between};
use crate::fleet::Fleet;
use crate::report::Report;
use crate::requests::{breakdown, count};

const KINDS: [&str; 5] = ["plain", "Gateway API", "Istio", "dynamicStableScale", "blue-green"];
const LATE: &str = "late";
const LATE_BY: Duration = Duration::from_secs(10);

pub async fn run(bench: &Bench, size: usize) -> Result<Report> {
    let (fleet, endpoint) = (Fleet::new(0..size, app), Endpoint::start().await);
    let metric = endpoint.metric("check", json!({"count": 2, "interval": "3s"}));
    bench
        .create_all(&[
            json!({"kind": "ClusterAnalysisTemplate", "metadata": {"name": "check"}, "spec": {"metrics": [metric]}}),
        ])
        .await?;
    let deployer = bench.launch(AMPLE, &[]).await?;
    bench.world.deploy(&App::plain(LATE).replicas(2)).await;
    fleet.deploy(bench).await?;
    bench.until_quiet(&mut bench.world.audit()).await?;
    drop(deployer);

    let (_controller, _) = bench.launch_to_rest(bench.budget()).await?;
    let mut audit = bench.world.audit();
    let late = async {
        tokio::time::sleep(LATE_BY).await;
        let pushed = Instant::now();
        bench.world.set_image(LATE, "app:v2").await;
        bench.world.until_rollout(LATE, "to be acknowledged", is_observed).await;
        pushed.elapsed().as_secs_f64()
    };
    let measured = async {
        // The watch below must have the statuses as they were.
        tokio::time::sleep(Duration::from_secs(1)).await;
        let (update, late) = tokio::join!(fleet.update(bench, 2, |_| {}), late);
        anyhow::Ok((update?, late, bench.until_quiet(&mut audit).await?))
    };
    let mut purposes = Vec::new();
    let (update, late, mut requests) = tokio::select! {
        measured = measured => measured?,
        never = status_writes::follow(&bench.cluster, &mut purposes) => match never {},
    };
    let is_start = |it: &&Request| it.verb == "create" && it.resource == "replicasets" && !it.name.starts_with(LATE);
    let last_start = requests.iter().rfind(is_start).map_or(update.began, |it| it.at);
    let rate =
        |from, to| requests.iter().filter(|it| (from..to).contains(&it.at)).count() as f64 / seconds_between(from, to);
    let rates = [rate(update.began, last_start), rate(last_start, update.time_of(1.0))];
    requests.retain(|request| request.namespace != bench.world.namespace);

    let mut report = Report::default();
    report.add("requests per update", count(&requests, |_| true) / size as f64).at_most(22.0);
    let others = requests.iter().filter(|it| !it.is_upkeep() && it.resource != "rollouts/status");
    let others = others.map(|it| (&it.name, format!("{} {}", it.verb, it.resource)));
    let mut by_kind = BTreeMap::<_, f64>::new();
    for (name, what) in others.chain(purposes.iter().map(|(name, purpose)| (name, (*purpose).to_owned()))) {
        if let Some(kind) = kind_of(name) {
            *by_kind.entry((kind, what)).or_default() += KINDS.len() as f64 / size as f64;
        }
    }
    for ((kind, what), count) in by_kind {
        report.add(format!("{kind}: {what}"), count);
    }
    report.add("until the last update has its ReplicaSet, s", seconds_between(update.began, last_start));
    report.add("requests a second until then", rates[0]);
    report.add("requests a second after that", rates[1]);
    report.add("time of the fleet, s", update.seconds_to(1.0)).at_most(120.0);
    report.add("until the late update is acknowledged, s", late).at_most(2.0);
    report.requests_per_update = breakdown(&requests, size);
    Ok(report)
}

/// By the name of any object of an update, which begins with its Rollout's.
fn kind_of(name: &str) -> Option<&'static str> {
    let index: usize = name.strip_prefix("app-")?.split(['-', '.']).next()?.parse().ok()?;
    Some(KINDS[index % KINDS.len()])
}

fn app(index: usize) -> App {
    let (name, pause) = (format!("app-{index}"), json!({"pause": {"duration": "5s"}}));
    let analysis = json!({"templates": [{"templateName": "check", "clusterScope": true}]});
    let steps =
        json!([{"setWeight": 10}, pause, {"setWeight": 40}, pause, {"analysis": analysis}, {"setWeight": 80}, pause]);
    let delayed = json!({"scaleDownDelaySeconds": 5});
    let app = match index % KINDS.len() {
        0 => App::plain(&name).steps(steps),
        1 => App::gateway(&name).unserved().steps(steps).strategy(delayed),
        2 => App::istio_subset(&name).steps(steps).strategy(delayed),
        3 => App::gateway(&name)
            .unserved()
            .steps(steps)
            .strategy(json!({"dynamicStableScale": true, "scaleDownDelaySeconds": null})),
        _ => App::blue_green(&name).strategy(delayed).strategy(json!({"prePromotionAnalysis": analysis})),
    };
    app.replicas([2, 3, 6, 20][index % 4])
        .spec(json!({"template": {"metadata": {"annotations": {START_DELAY_ANNOTATION: "1..7"}}}}))
}
