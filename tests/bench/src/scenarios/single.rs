//! Reference updates one at a time on an idle cluster, on Gateway API and Istio in turn.

use anyhow::{Context, Result};
use jiff::Timestamp;
use rollweir_sandbox::ADMIN;
use rollweir_tests::{Request, canary_weight};

use crate::bench::{Bench, seconds_between};
use crate::fleet::{Fleet, reference_app};
use crate::report::Report;
use crate::requests::{breakdown, count};

pub async fn run(bench: &Bench, size: usize) -> Result<Report> {
    let _controller = bench.launch(bench.budget(), &[]).await?;
    Fleet::new(0..size, reference_app).deploy(bench).await?;
    bench.until_quiet(&mut bench.world.audit()).await?;

    let mut audit = bench.world.audit();
    let (mut seconds, mut reactions) = (Vec::new(), Vec::new());
    for index in 0..size {
        bench.say(&format!("update {} of {size}", index + 1));
        let fleet = Fleet::new(index..index + 1, reference_app);
        let (update, reaction) = tokio::try_join!(fleet.update(bench, 2, |_| {}), reaction_at_half(bench, &fleet))?;
        seconds.push(update.seconds_to(1.0));
        reactions.push(reaction);
    }
    let requests = bench.until_quiet(&mut audit).await?;

    let mut report = Report::default();
    report.add("requests per update besides events", count(&requests, |it| !it.is_event()) / size as f64).at_most(26.0);
    report.add("events per update", count(&requests, Request::is_event) / size as f64).at_most(10.0);
    report.add("median time of an update, s", median(seconds));
    report.add("median from ReplicaSet status to route write, ms", 1000.0 * median(reactions)).at_most(20.0);
    report.requests_per_update = breakdown(&requests, size);
    Ok(report)
}

/// The seconds from the status write that makes the 50% step's pods available to the write of that weight.
async fn reaction_at_half(bench: &Bench, fleet: &Fleet) -> Result<f64> {
    let (namespace, app) = &fleet.members[0];
    let (mut ours, mut control_plane) = (bench.world.audit(), bench.world.sandbox.audit_log(ADMIN)?);
    let is_gateway = app.companions.iter().any(|object| object["kind"] == "HTTPRoute");
    let (kind, resource) = if is_gateway { ("HTTPRoute", "httproutes") } else { ("VirtualService", "virtualservices") };
    let mut routes = bench.cluster.within(namespace).watch(&format!("{kind}?fieldSelector=metadata.name={}", app.name));
    while let Some(change) = routes.recv().await {
        if change.into_present().iter().any(|route| canary_weight(route) == 50) {
            break;
        }
    }
    let last_write = |requests: Vec<Request>, resource: &str, before: Timestamp| {
        let is_it = |it: &&Request| it.resource == resource && it.is_write() && it.name.starts_with(&app.name);
        let time = requests.iter().filter(is_it).map(|request| request.at).rfind(|&at| at < before);
        time.with_context(|| format!("the audit log holds no write to {resource}"))
    };
    let route_write = last_write(ours.requests()?, resource, Timestamp::now())?;
    Ok(seconds_between(last_write(control_plane.requests()?, "replicasets/status", route_write)?, route_write))
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    f64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2])
}
