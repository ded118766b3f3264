//! Whose Rollout it is, and what is left behind when it goes.

use std::future::ready;

use rollweir_tests::{App, Signal, Value, World, eventually, json};

use super::{HASH, hasty_controller, two_steps};

const INSTANCE: &str = "argo-rollouts.argoproj.io/controller-instance-id";
const MANAGED: &str = "argo-rollouts.argoproj.io/managed-by-rollouts";

fn is_released(service: &Value) -> bool {
    service["spec"]["selector"][HASH].is_null() && service["metadata"]["annotations"][MANAGED].is_null()
}

fn has_hash(rule: &Value) -> bool {
    rule["spec"]["subsets"][0]["labels"][HASH].is_string()
}

#[tokio::test]
async fn services_and_subsets_are_released_when_a_rollout_goes_even_while_no_controller_runs() {
    let world = World::new("cleanup").await;
    let controller = hasty_controller(&world).await;
    let apps = [App::istio_host("seen"), App::istio_host("missed"), App::istio_subset("subsets")];
    for app in apps {
        world.deploy(&app.replicas(1)).await;
    }
    world.until("DestinationRule/subsets", "to hold a hash", has_hash).await;
    world.until("Service/seen-stable", "to be managed", |it| !is_released(it)).await;
    world.delete("Rollout/seen").await;
    world.until("Service/seen-stable", "to be released", is_released).await;
    world.until("Service/seen-canary", "to be released", is_released).await;
    assert!(!is_released(&world.get("Service/missed-stable").await));

    controller.signal(Signal::SIGTERM);
    controller.until_exit().await;
    world.delete("Rollout/missed").await;
    world.delete("Rollout/subsets").await;
    let _controller = hasty_controller(&world).await;
    world.until_list("Service", "all to be released", |all| all.iter().all(|it| is_released(it))).await;
    world.until("DestinationRule/subsets", "to lose its hash", |it| !has_hash(it)).await;
}

#[tokio::test]
async fn a_rollout_moves_to_another_instance_mid_canary_untouched() {
    let world = World::new("instances").await;
    let _first = hasty_controller(&world).await;
    for app in [App::istio_host("hosts"), App::istio_subset("subsets")] {
        world.deploy(&app.replicas(2).steps(two_steps())).await;
    }
    for name in ["hosts", "subsets"] {
        world.set_image(name, "app:v2").await;
        world.until_paused_at(name, 1).await;
    }
    let specs = async || {
        let mut specs = Vec::new();
        for kind in ["ReplicaSet", "Service", "VirtualService", "DestinationRule"] {
            specs.extend(world.list(kind).await.into_iter().map(|mut it| it["spec"].take()));
        }
        specs
    };
    let before = specs().await;

    for name in ["hosts", "subsets"] {
        world.patch(&format!("Rollout/{name}"), json!({"metadata": {"labels": {INSTANCE: "next"}}})).await;
    }
    let _second = world.controller().args(&["--instance-id", "next"]).start().await;
    for name in ["hosts", "subsets"] {
        world.patch_spec(name, json!({"revisionHistoryLimit": 5})).await;
        world.until_paused_at(name, 1).await;
    }
    assert_eq!(specs().await, before);

    for name in ["hosts", "subsets"] {
        world.promote_full(name).await;
        world.until_finished(name).await;
    }
}

#[tokio::test]
async fn an_invalid_rollout_keeps_its_subsets_when_its_plugin_restarts() {
    let world = World::new("invalid-keeps").await;
    let controller = hasty_controller(&world).await;
    world.deploy(&App::istio_subset("app").replicas(1)).await;
    world.deploy(&App::istio_subset("gone").replicas(1)).await;
    world.until_list("DestinationRule", "to hold hashes", |all| all.iter().all(|it| has_hash(it))).await;
    world.patch_spec("app", json!({"minReadySeconds": -1})).await;
    world.until_phase("app", "Degraded").await;

    controller.signal_plugin("rollweir-plugin-istio", Signal::SIGKILL).await;
    world.delete("Rollout/gone").await;
    world.until("DestinationRule/gone", "to lose its hash", |it| !has_hash(it)).await;
    world.deploy(&App::istio_subset("later").replicas(1)).await;
    assert!(has_hash(&world.get("DestinationRule/app").await));
}

#[tokio::test]
async fn services_are_released_when_a_rollout_goes_that_was_given_to_an_instance_that_does_not_run() {
    let world = World::new("foreign").await;
    let mut audit = world.audit();
    let _controller = hasty_controller(&world).await;
    world.deploy(&App::istio_host("app").replicas(1)).await;
    world.patch("Rollout/app", json!({"metadata": {"labels": {INSTANCE: "absent"}}})).await;
    let mut has_asked = || audit.requests().unwrap().iter().any(|it| it.verb == "get" && it.resource == "rollouts");
    eventually("the controller to ask after it", || ready(has_asked().then_some(()))).await;
    assert!(!is_released(&world.get("Service/app-stable").await));
    world.delete("Rollout/app").await;
    world.until_list("Service", "all to be released", |all| all.iter().all(|it| is_released(it))).await;
}

#[tokio::test]
async fn a_rollout_that_is_replaced_at_once_lets_go_of_the_router_that_it_no_longer_names() {
    let world = World::new("replaced").await;
    let controller = hasty_controller(&world).await;
    world.deploy(&App::istio_subset("app").replicas(1)).await;
    world.until("DestinationRule/app", "to hold a hash", has_hash).await;
    controller.signal(Signal::SIGSTOP);
    world.delete("Rollout/app").await;
    world.create_app(&App::plain("app").replicas(1)).await;
    controller.signal(Signal::SIGCONT);
    world.until("DestinationRule/app", "to lose its hash", |it| !has_hash(it)).await;
}

#[tokio::test]
async fn two_rollouts_can_trade_services() {
    let world = World::new("trade").await;
    let controller = hasty_controller(&world).await;
    let shared = json!({"template": {"metadata": {"labels": {"team": "shop"}}}});
    for name in ["left", "right"] {
        let mut app = App::blue_green(name).replicas(1).spec(shared.clone());
        app.companions.iter_mut().for_each(|service| service["spec"]["selector"] = json!({"team": "shop"}));
        world.deploy(&app).await;
    }
    let trades = [("left", "right-preview"), ("right", "left-preview")];
    controller.signal(Signal::SIGSTOP);
    for (name, service) in trades {
        world.patch_spec(name, json!({"strategy": {"blueGreen": {"previewService": service}}})).await;
    }
    controller.signal(Signal::SIGCONT);
    for (name, service) in trades {
        let is_taken = |it: &Value| it["metadata"]["annotations"][MANAGED] == name;
        world.until(&format!("Service/{service}"), "to change hands", is_taken).await;
        world.until_finished(name).await;
    }
}
