//! The controller's main job, in a cluster where much else is wrong.

use std::time::Duration;

use futures::future::join_all;
use rollweir_tests::{App, Bound, OddObjects, OrFail, Signal, Value, World, is_promoted, json, name_of, odd_apps};

use super::{hold_replica_set_updates, until_condition};

const TOTAL: Bound = Bound { qps: 40.0, burst: 80.0 };
const EACH: usize = 25;
/// Traefik reports on only five routes a second, to all tests together.
const SERVED: usize = 3;

/// The controllers here serve all namespaces, so they must leave other tests' objects alone.
async fn create_for(instance: &str, world: &World, objects: Vec<Value>) {
    for mut object in objects {
        object["metadata"]["labels"] = json!({"argo-rollouts.argoproj.io/controller-instance-id": instance});
        world.create(object).await;
    }
}

fn canaries() -> Vec<App> {
    let steps = json!([{"setWeight": 20}, {"pause": {"duration": 1}}, {"setWeight": 50}, {"pause": {"duration": 1}}]);
    let pair = |n| {
        let gateway = App::gateway(&format!("gateway-{n}"));
        let served = gateway.clone().replicas(2).pod_delays(1.0, 1.0).strategy(json!({"scaleDownDelaySeconds": 3}));
        [
            if n < SERVED { served } else { gateway.unserved().replicas(1) },
            App::istio_subset(&format!("istio-{n}")).replicas(1),
        ]
    };
    (0..EACH).flat_map(pair).map(|app| app.steps(steps.clone())).collect()
}

async fn until_finished(world: &World, count: usize) {
    let is_finished = |it: &&&Value| is_promoted(it) && it["status"]["replicas"] == it["spec"]["replicas"];
    world
        .until_list("Rollout", &format!("{count} to finish"), |all| all.iter().filter(is_finished).count() >= count)
        .await;
}

#[tokio::test]
async fn fifty_canaries_finish_within_the_bound_beside_odd_objects_a_slow_webhook_and_a_failover() {
    let (mut world, odd_world, slow_world) =
        tokio::join!(World::new("fleet"), World::new("fleet-odd"), World::new("fleet-slow"));
    world.patience *= 2;
    let instance = world.namespace.clone();
    let contender = || world.controller().cluster_wide().budget(TOTAL.qps, 80).args(&["--instance-id", &instance]);
    let mut leaders_requests = world.audit();
    let leader = contender().start().await;
    leader.until_logged("leading as").await;
    let identity = world.sandbox.identity(&world.namespace, "standby").await.or_fail();
    let mut standbys_requests = world.sandbox.audit_log(&identity.user).or_fail();
    let standby = contender().kubeconfig(&identity.kubeconfig).start().await;

    let apps = canaries();
    let stuck: Vec<_> = (0..40).map(|n| App::plain(&format!("stuck-{n}")).replicas(0)).collect();
    join_all(apps.iter().map(|app| create_for(&instance, &world, app.objects(&world.namespace)))).await;
    join_all(stuck.iter().map(|app| create_for(&instance, &slow_world, app.objects(&slow_world.namespace)))).await;
    tokio::join!(
        until_finished(&world, apps.len()),
        slow_world.until_list("Rollout", "all", |all| all.iter().all(|it| is_promoted(it)))
    );
    let gateways: Vec<_> = (0..SERVED).map(|n| world.gateway(&format!("gateway-{n}"))).collect();
    join_all(gateways.iter().map(|gateway| gateway.until_share("v1", 1.0))).await;
    let traffic: Vec<_> = gateways.iter().map(|gateway| gateway.steady()).collect();

    let odd = OddObjects::start().await;
    create_for(&instance, &odd_world, odd.objects(&odd_world.namespace)).await;
    // More writes than may be unanswered at once, and all in the recovery lane.
    hold_replica_set_updates(&slow_world, name_of(&slow_world.list("ReplicaSet").await[0]), Duration::from_secs(25))
        .await;
    join_all(stuck.iter().map(|app| slow_world.scale(&app.name, 1))).await;

    let is_under_way = |it: &&Value| it["status"]["currentStepIndex"].as_u64() >= Some(2) && !is_promoted(it);
    let is_updated = |it: &&Value| it["status"]["currentPodHash"] != it["status"]["stableRS"];
    tokio::join!(
        world
            .until_list("Rollout", "one to be half way", |all| all.iter().any(|it| is_updated(it) && is_under_way(it))),
        join_all(apps.iter().map(|app| world.set_image(&app.name, "app:v2")))
    );
    assert!(!standby.log().contains("leading as"), "the leader lost its Lease");
    leader.signal(Signal::SIGKILL);
    standby.until_logged("leading as").await;
    until_finished(&world, apps.len()).await;

    for (gateway, traffic) in gateways.iter().zip(traffic) {
        gateway.until_share("v2", 1.0).await;
        traffic.assert_none_failed("the update");
    }
    for (app, field) in odd_apps() {
        until_condition(&odd_world, &app.name, "InvalidSpec", field).await;
    }
    // A standby polls the Lease on a budget of its own.
    let mut requests = leaders_requests.requests().or_fail();
    requests.extend(standbys_requests.requests().or_fail().into_iter().skip_while(|request| !request.is_write()));
    requests.sort_by_key(|request| request.at);
    TOTAL.check(&requests).or_fail();
    assert!(!(leader.log() + &standby.log()).contains("panicked"));
}
