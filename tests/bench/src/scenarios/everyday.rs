//! A mixed fleet updated at once, with pods that take time to start, and one more update that comes late.

use std::time::{Duration, Instant};

use anyhow::Result;
use rollweir_sandbox::START_DELAY_ANNOTATION;
use rollweir_tests::{App, Endpoint, Request, is_observed, json};

use crate::bench::{AMPLE, Bench};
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
    let (update, late) = tokio::join!(fleet.update(bench, 2, |_| {}), late);
    let (update, mut requests) = (update?, bench.until_quiet(&mut audit).await?);
    let rate = requests.iter().filter(|it| it.at <= update.time_of(1.0)).count() as f64 / update.seconds_to(1.0);
    requests.retain(|request| request.namespace != bench.world.namespace);

    let mut report = Report::default();
    report.add("requests per update", count(&requests, |_| true) / size as f64).at_most(22.0);
    for (index, kind) in KINDS.into_iter().enumerate() {
        let is_of_kind = |it: &Request| {
            it.name
                .split('-')
                .nth(1)
                .and_then(|it| it.parse::<usize>().ok())
                .is_some_and(|it| it % KINDS.len() == index)
        };
        report.add(
            format!("of them for a {kind} update, without events"),
            count(&requests, |it| !it.is_event() && is_of_kind(it)) * KINDS.len() as f64 / size as f64,
        );
    }
    report.add("requests a second", rate);
    report.add("time of the fleet, s", update.seconds_to(1.0)).at_most(120.0);
    report.add("until the late update is acknowledged, s", late).at_most(2.0);
    report.requests_per_update = breakdown(&requests, size);
    Ok(report)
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
