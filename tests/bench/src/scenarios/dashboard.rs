//! The dashboard on a large fleet of which a twenty-fifth is updating, in Chromium and with twenty more viewers.

use std::time::Duration;

use anyhow::{Context, Result};
use futures::future::try_join_all;
use jiff::Timestamp;
use rollweir_tests::{App, Browser, Dashboard, json};

use crate::bench::{AMPLE, Bench};
use crate::fleet::{Fleet, reference_app};
use crate::report::Report;
use crate::subject::Running;

const VIEWERS: usize = 20;
const SAMPLES: usize = 5;
const QPS: f64 = 20.0;

pub async fn run(bench: &Bench, size: usize) -> Result<Report> {
    let moving = Fleet::new(0..size.div_ceil(25), reference_app);
    let resting = Fleet::new(moving.members.len()..size, |index| App::plain(&format!("app-{index}")).replicas(0));
    let deployer = bench.launch(AMPLE, &[]).await?;
    tokio::try_join!(moving.deploy(bench), resting.deploy(bench))?;
    drop(deployer);
    let (_controller, _) = bench.launch_to_rest(bench.budget()).await?;

    let (world, mut audit) = (&bench.world, bench.world.audit());
    let (dashboard, browser) =
        (Dashboard::start(world, &world.identity.kubeconfig, &[]).await, Browser::start(world).await);
    dashboard.request("rollouts", None).bearer_auth(dashboard.key()).send().await?.error_for_status()?;
    browser.open(&dashboard.address).await;
    browser.until_says(".chips", &["Healthy"]).await;
    let paths = (0..VIEWERS).map(|index| match moving.members.get(index).filter(|_| index % 2 == 0) {
        Some((namespace, app)) => format!("rollouts/{namespace}/{}?watch=1", app.name),
        None => "rollouts?watch=1".to_owned(),
    });
    let viewers = try_join_all(paths.map(async |path| {
        let mut response = dashboard
            .request(&path, None)
            .bearer_auth(dashboard.key())
            .timeout(Duration::from_secs(3600))
            .send()
            .await?;
        while response.chunk().await?.is_some() {}
        anyhow::Ok(())
    }));
    let measure = async {
        tokio::time::sleep(Duration::from_secs(10)).await;
        let (namespace, app) = resting.members.last().context("the fleet is too small")?;
        let (mut loads, mut lags) = (Vec::new(), Vec::new());
        for sample in 0..SAMPLES {
            browser.open(&dashboard.url("")).await;
            loads.push(
                browser.evaluate(&when_shown("Page 1 of", "performance.now()")).await.as_f64().context("no time")?
                    / 1000.0,
            );
            browser.click("//input[@type='search']").await;
            browser.press(&format!("sample={sample}")).await;
            let label = json!({"metadata": {"labels": {"sample": sample.to_string()}}});
            bench.cluster.within(namespace).patch(&format!("Rollout/{}", app.name), &label).await?;
            let changed = Timestamp::now().as_millisecond() as f64;
            lags.push(
                (browser.evaluate(&when_shown(&app.name, "Date.now()")).await.as_f64().context("no time")? - changed)
                    / 1000.0,
            );
        }
        anyhow::Ok([loads, lags].map(|mut times| *times.select_nth_unstable_by(SAMPLES / 2, f64::total_cmp).1))
    };
    let [load, lag] = tokio::select! {
        both = async { tokio::try_join!(moving.update(bench, 2, |_| {}), measure) } => both?.1,
        ended = viewers => anyhow::bail!("the viewers were cut off: {:?}", ended.err()),
    };

    let mut requests = audit.requests()?;
    requests.retain(|request| request.process == "kubectl-rollweir");
    let mut report = Report::default();
    report.add("until the fleet page shows its rows, at the median, s", load).at_most(1.0);
    report.add("until a change shows, at the median, s", lag).at_most(1.0);
    report.add("memory of the server at the peak, MiB", Running::of(dashboard.process).peak_mib()).at_most(150.0);
    report.add("watches for all viewers", requests.iter().filter(|it| it.verb == "watch").count() as f64).at_most(6.0);
    let excess = rollweir_tests::Bound { qps: QPS, burst: 2.0 * QPS }.check(&requests).err();
    report.add("requests over its own bound", excess.map_or(0.0, |it| it.requests as f64 - it.allowed)).at_most(0.0);
    Ok(report)
}

/// JavaScript that waits for a frame with this text, and gives the time.
fn when_shown(text: &str, clock: &str) -> String {
    let is_shown = format!("document.querySelector('main').textContent.includes('{text}')");
    format!(
        "new Promise(done => {{ const look = () => {is_shown} ? done({clock}) : requestAnimationFrame(look); look() }})"
    )
}
