//! The reference update on NGINX and ALB beside Gateway API, one at a time on an idle cluster.

use anyhow::Result;
use rollweir_tests::{App, IngressRouter, Request};

use crate::bench::Bench;
use crate::fleet::{Fleet, with_reference_steps};
use crate::report::Report;
use crate::requests::count;

pub async fn run(bench: &Bench, size: usize) -> Result<Report> {
    let _controller = bench.launch(bench.budget(), &[]).await?;
    let (mut report, mut limits) = (Report::default(), None);
    let routers = [("Gateway API", None), ("NGINX", Some(IngressRouter::Nginx)), ("ALB", Some(IngressRouter::Alb))];
    for (first, (name, router)) in (0..).step_by(size).zip(routers) {
        let app = |index: usize| {
            let name = format!("app-{index}");
            with_reference_steps(router.map_or_else(|| App::gateway(&name).unserved(), |router| router.app(&name)))
        };
        let by_plugin = |request: &Request| request.process.contains("plugin");
        let mut audit = bench.world.audit();
        Fleet::new(first..first + size, app).deploy(bench).await?;
        let first_writes = count(&bench.until_quiet(&mut audit).await?, |it| by_plugin(it) && it.is_write());

        let mut audit = bench.world.audit();
        for index in first..first + size {
            bench.say(&format!("updating app-{index} on {name}"));
            Fleet::new(index..index + 1, app).update(bench, 2, |_| {}).await?;
        }
        let requests = bench.until_quiet(&mut audit).await?;
        let [all, plugin] = [count(&requests, |_| true), count(&requests, by_plugin)].map(|it| it / size as f64);
        let (most, most_by_plugin) = *limits.get_or_insert((all, plugin));
        report.add(format!("{name}: requests per update"), all).at_most(most);
        report.add(format!("{name}: of them the plugin's"), plugin).at_most(most_by_plugin);
        report.add(format!("{name}: the plugin's writes for a new Rollout"), first_writes / size as f64).at_most(1.0);
    }
    Ok(report)
}
