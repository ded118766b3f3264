//! What breaks a whole cluster, and so takes a sandbox of its own.

use rollweir_tests::{Bound, OrFail, World};

use super::fleet::{FAST_TRAFFIC, Fleet};

const QPS: f64 = 20.0;
const BURST: u32 = 10;

/// One test, because a sandbox is slow to start.
#[tokio::test]
async fn a_fleet_outlasts_a_restart_of_the_api_server_and_a_missing_crd_is_named() {
    let world = World::isolated("outage").await;
    restart_mid_fleet(&world).await;
    start_without_a_crd(&world).await;
}

async fn restart_mid_fleet(world: &World) {
    let mut audit = world.audit();
    // The Lease runs out during the restart. With nobody to take it, the same process carries on.
    let timing = ["--leader-election-renew-deadline=2s", "--leader-election-retry-period=500ms"];
    let controller = world.controller().config(FAST_TRAFFIC).budget(QPS, BURST).args(&timing).start().await;
    let fleet = Fleet::deploy(world, 6).await;

    fleet.begin_update().await;
    world.sandbox.restart_api_server().await.or_fail();

    fleet.finish().await;
    controller.until_ready().await;
    Bound { qps: QPS, burst: BURST.into() }.check(&audit.requests().or_fail()).or_fail();
}

async fn start_without_a_crd(world: &World) {
    let crd = "CustomResourceDefinition/experiments.argoproj.io";
    world.delete(crd).await;
    world.until_gone(crd).await;

    let controller = world.controller().spawn();
    assert!(!controller.until_exit().await.success());
    let log = controller.log();
    assert!(log.contains("experiments") && log.contains("rollweir crds | kubectl create"), "{log}");
}
