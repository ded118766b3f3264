//! The demo: two canaries and a rollback, live on a local cluster.

mod apps;
mod frame;
mod release;
mod scene;
mod screen;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use clap::Parser;
use rollweir_sandbox::Options;
use rollweir_tests::{Bound, Inbox, Sandbox, Value, World, items};

use crate::apps::{BAD_VERSION, ON_GATEWAY, ON_ISTIO};
use crate::scene::Scene;
use crate::screen::Screen;

const BUDGET: Bound = Bound { qps: 20.0, burst: 40.0 };
const FRAME_PERIOD: Duration = Duration::from_millis(250);

/// Rolls out a Gateway API and an Istio canary on a local cluster, and rolls back a bad version
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// Keep the cluster and the controller running afterwards, and print the kubeconfig and a dashboard's address
    #[arg(long)]
    keep: bool,
    /// Save the view as SVG, as it stands while the bad version is judged
    #[arg(long, value_name = "FILE")]
    picture: Option<PathBuf>,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let arguments = Arguments::parse();
    println!("Starting etcd, the Kubernetes API server and controller manager, and Traefik");
    let sandbox = Arc::new(Sandbox::attach_or_start(&Options::default())?);
    let world = World::in_sandbox(sandbox, "demo").await;
    let (mut audit, inbox) = (world.audit(), Inbox::start().await);
    world.configure_notifications(apps::notifications(&inbox)).await;

    println!("Starting Rollweir and Prometheus, and deploying v1 of two apps");
    let controller = world.controller().budget(BUDGET.qps, BUDGET.burst as u32).start();
    let (controller, prometheus) = tokio::join!(controller, world.sandbox.prometheus());
    apps::deploy(&world, &prometheus?).await;

    let (mut scene, mut screen) = (Scene::new(&world), Screen::new());
    let verdict = tokio::select! {
        verdict = play(&world) => verdict?,
        failure = keep_showing(&mut scene, &mut screen) => return failure,
    };
    screen.show(&scene.look().await?)?;

    println!("\nThe releases sent these messages to a local webhook:");
    for message in inbox.until("team", &format!("{ON_ISTIO} has released revision 3")).await {
        println!("  {}", message.replace(&format!("{}/", world.namespace), ""));
    }

    let requests = audit.requests()?;
    BUDGET.check(&requests)?;
    println!("\n{verdict}");
    println!("Apart from that version's own errors, {} requests failed.", scene.dropped);
    println!(
        "The audit log holds {} requests of the controller and its plugins, all within the budget.",
        requests.len()
    );
    if let Some(path) = &arguments.picture {
        let picture = scene.highlight.as_ref().context("the bad version was never seen")?.to_svg();
        std::fs::write(path, picture).with_context(|| format!("cannot write {}", path.display()))?;
    }
    if arguments.keep {
        keep(&world, &controller).await?;
    }
    Ok(())
}

async fn keep_showing(scene: &mut Scene<'_>, screen: &mut Screen) -> anyhow::Result<()> {
    loop {
        screen.show(&scene.look().await?)?;
        tokio::time::sleep(FRAME_PERIOD).await;
    }
}

/// Releases a good version and then a bad one, and says how the bad one was caught.
async fn play(world: &World) -> anyhow::Result<String> {
    for app in [ON_GATEWAY, ON_ISTIO] {
        world.set_image(app, "app:v2").await;
    }
    tokio::join!(world.until_finished(ON_GATEWAY), world.until_finished(ON_ISTIO));
    world.gateway(ON_GATEWAY).until_share("v2", 1.0).await;

    world.set_image(ON_ISTIO, "app:v3").await;
    world.set_image(ON_GATEWAY, &format!("app:{BAD_VERSION}")).await;
    world.until_phase(ON_GATEWAY, "Degraded").await;
    world.gateway(ON_GATEWAY).until_share("v2", 1.0).await;
    world.until_finished(ON_ISTIO).await;

    let failed = world.list("AnalysisRun").await.into_iter().find(|run| run["status"]["phase"] == "Failed");
    let failed = failed.context("the bad version was aborted, but not by a failed analysis")?;
    let measurements = items(&failed["status"]["metricResults"][0]["measurements"]);
    let rate = measurements.last().map(|measurement| &measurement["value"]).and_then(Value::as_str).unwrap_or_default();
    let rate = rate.trim_matches(['[', ']']);
    Ok(format!("Prometheus put the success rate of {BAD_VERSION} at {rate}, so it was rolled back."))
}

async fn keep(world: &World, controller: &rollweir_tests::Controller) -> anyhow::Result<()> {
    let admin = format!("--address={}", controller.address("metrics").context("the controller has no admin port")?);
    let dashboard = rollweir_tests::Dashboard::start(world, &world.sandbox.kubeconfig(), &[&admin]).await;
    println!("\nThe dashboard is at {}", dashboard.address);
    let (host, port) = (world.gateway(ON_GATEWAY).host, world.sandbox.gateway_port().unwrap_or_default());
    println!("\nThe cluster stays up until Ctrl-C. In another terminal:\n");
    println!("  export KUBECONFIG={}", world.sandbox.admin_kubeconfig(&world.namespace)?.display());
    println!("  {} get rollout {ON_GATEWAY}", rollweir_tests::binary("kubectl-rollweir").display());
    println!("  curl -H 'Host: {host}' http://127.0.0.1:{port}/");
    Ok(tokio::signal::ctrl_c().await?)
}
