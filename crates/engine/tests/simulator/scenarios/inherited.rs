//! What Argo does too, and should not.

use std::time::Duration;

use rollweir_api::{ConditionType, PauseReason, Phase};
use rollweir_engine::plan::{Kind, Verb};
use serde_json::{Value, json};

use super::{deployed, paused_at_20};
use crate::story::{Story, Style, analysis, containers};
use crate::world::World;

impl World {
    fn has_warned(&self, reason: &str) -> bool {
        self.events
            .iter()
            .any(|event| event.reason == reason && event.level == rollweir_engine::plan::EventLevel::Warning)
    }
}

#[test]
fn a_pod_that_flaps_does_not_put_off_the_deadline() {
    let mut world = deployed(Story::calm(Style::Services, 4, json!({"steps": [{"setWeight": 50}]})), 1);
    world.patch_spec(json!({"progressDeadlineSeconds": 12, "progressDeadlineAbort": true}));
    world.set_image("never-ready");
    world.run_seconds(2);
    let canary = world.cluster.revision(&world.cluster.rollout().status.current_pod_hash).unwrap().clone();
    let pod = world.pods_of(&canary)[0].metadata.name.clone();
    for is_ready in [true, false].repeat(3) {
        world.set_ready(&pod, is_ready);
        world.run_seconds(3);
    }
    assert!(world.cluster.rollout().status.abort, "{}", world.report());
}

#[test]
fn pods_that_turn_ready_one_by_one_each_put_off_the_deadline() {
    let mut world = deployed(Story::calm(Style::Services, 4, json!({})), 1);
    world.patch_spec(json!({"progressDeadlineSeconds": 12, "progressDeadlineAbort": true}));
    world.set_image("never-ready");
    world.run_seconds(1);
    let canary = world.cluster.revision(&world.cluster.rollout().status.current_pod_hash).unwrap().clone();
    for pod in world.pods_of(&canary) {
        world.run_seconds(10);
        world.set_ready(&pod.metadata.name, true);
    }
    world.run_to_rest();
    assert_eq!(world.cluster.rollout().status.stable_rs, canary.hash());
}

#[test]
fn a_stable_revision_that_cannot_create_pods_does_not_hold_up_its_fix() {
    let mut world = deployed(Story::calm(Style::Plain, 4, json!({"steps": [{"setWeight": 25}, {"setWeight": 50}]})), 1);
    world.barren_revision = Some(world.cluster.rollout().status.stable_rs.clone());
    for pod in world.cluster.pods().cloned().collect::<Vec<_>>() {
        world.write(Kind::Pod, &pod.metadata.name, Verb::Delete { uid: pod.metadata.uid.clone() });
    }
    world.run_seconds(10);
    world.set_image("v2");
    world.run_to_rest();
    assert_eq!(
        (world.sizes(), &world.cluster.rollout().status.phase),
        (vec![0, 4], &Some(Phase::Healthy)),
        "{}",
        world.report()
    );
}

#[test]
fn a_restart_replaces_the_stable_pods_one_by_one_while_the_new_ones_never_turn_ready() {
    for style in [Style::Plain, Style::Services, Style::BlueGreen] {
        let strategy = if style == Style::BlueGreen { json!({}) } else { json!({"steps": [{"setWeight": 50}]}) };
        let mut world = deployed(Story::calm(style, 4, strategy), 1);
        world.set_image("never-ready");
        world.run_seconds(10);
        let ready = |world: &World| world.cluster.pods().filter(|pod| pod.is_ready()).count();
        let (before, asked_at) = (ready(&world), world.now);
        world.patch_spec(json!({"restartAt": asked_at}));
        for _ in 0..9000 {
            world.run_for(Duration::from_millis(10));
            assert!(ready(&world) + 1 >= before, "{}", world.report());
        }
        assert!(
            world.cluster.pods().all(|pod| pod.metadata.creation_timestamp >= Some(asked_at)),
            "{}",
            world.report()
        );
        assert_eq!((world.cluster.rollout().status.restarted_at, &world.violation), (Some(asked_at), &None));
    }
}

#[test]
fn a_restart_that_would_take_the_last_pod_that_serves_says_why_it_waits() {
    let mut world = deployed(Story::calm(Style::Services, 1, json!({"steps": [{"setWeight": 50}]})), 1);
    world.set_image("never-ready");
    world.run_seconds(10);
    world.patch_spec(json!({"restartAt": world.now}));
    world.run_seconds(60);
    assert!(world.condition(ConditionType::Waiting).starts_with("a restart waits"), "{}", world.report());
}

#[test]
fn an_edit_that_turns_a_canary_into_blue_green_with_a_new_image_passes_every_gate() {
    for unready in [0, 1, 3] {
        let mut world = deployed(Story::calm(Style::Plain, 3, json!({})), 1);
        let stable = world.cluster.rollout().status.stable_rs.clone();
        world.lose_pods(&stable, unready);
        world.run_seconds(1);
        world.story.style = Style::BlueGreen;
        world.create(Kind::Service, "active", json!({"selector": {"app": "app"}}));
        let blue_green =
            json!({"activeService": "active", "autoPromotionEnabled": false, "prePromotionAnalysis": analysis()});
        let template = json!({"spec": {"containers": containers("v2")}});
        world.patch_spec(json!({"strategy": {"canary": null, "blueGreen": blue_green}, "template": template}));
        world.run_to_rest();
        let status = &world.cluster.rollout().status;
        assert!(status.pause_condition(&PauseReason::BlueGreenPause).is_some(), "{}", world.report());
        assert_eq!((&status.stable_rs, world.cluster.runs().count()), (&stable, 1));
        // A Service is never narrowed to a revision with no pod.
        assert_eq!(world.cluster.selected_by("active"), if unready < 3 { &stable } else { "" });
    }
}

fn referring_to_a_deployment(style: Style, pods: i32, replicas: Value, scale_down: &str) -> World {
    let mut story = Story::calm(style, pods, json!({}));
    story.spec["workloadRef"] =
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "app", "scaleDown": scale_down});
    let mut world = World::new(story, 1);
    world.log = Some(Vec::new());
    world.deploy();
    world.patch_spec(json!({"replicas": replicas}));
    world.restart_controller();
    world.run_to_rest();
    world
}

#[test]
fn a_deployment_that_is_scaled_up_again_is_named_and_one_that_was_never_drained_is_drained() {
    for (first, left) in [("onsuccess", 2), ("never", 0)] {
        let mut world = referring_to_a_deployment(Style::Plain, 2, 2.into(), first);
        world.set_image("v2");
        world.run_to_rest();
        world.patch_spec(json!({"workloadRef": {"scaleDown": "onsuccess"}}));
        world.patch(Kind::Deployment, "app", json!({"spec": {"replicas": 2}}));
        world.run_to_rest();
        assert_eq!((world.deployment_size(), world.has_warned("WorkloadNotDrained")), (Some(left), left > 0));
        assert_eq!(world.condition(ConditionType::WorkloadNotDrained).contains("scaled up again"), left > 0);
    }
}

#[test]
fn a_deployment_is_not_drained_for_a_rollout_that_has_no_replicas() {
    for scale_down in ["onsuccess", "progressively"] {
        let mut world = referring_to_a_deployment(Style::Plain, 6, Value::Null, scale_down);
        assert_eq!((world.deployment_size(), world.sizes()), (Some(6), vec![1]), "{}", world.report());
        assert!(world.condition(ConditionType::WorkloadNotDrained).ends_with("set spec.replicas"));
        world.patch_spec(json!({"replicas": 6}));
        world.run_to_rest();
        assert_eq!(
            (world.deployment_size(), world.condition(ConditionType::WorkloadNotDrained)),
            (Some(0), String::new())
        );
    }
}

#[test]
fn nor_is_it_for_the_default_that_was_written_while_it_was_to_keep_its_pods() {
    let mut world = referring_to_a_deployment(Style::Plain, 6, Value::Null, "never");
    assert_eq!(world.cluster.rollout().spec.replicas, Some(1));
    world.patch_spec(json!({"workloadRef": {"scaleDown": "onsuccess"}}));
    world.run_to_rest();
    assert_eq!(world.deployment_size(), Some(6), "{}", world.report());
    assert!(world.condition(ConditionType::WorkloadNotDrained).ends_with("set spec.replicas"));
    world.patch_spec(json!({"replicas": 6}));
    world.run_to_rest();
    assert_eq!(world.deployment_size(), Some(0));
    assert!(!world.cluster.rollout().metadata.annotations.contains_key("rollweir.io/defaulted-replicas"));
}

#[test]
fn a_deployment_that_another_controller_may_have_drained_keeps_its_pods() {
    let mut world = referring_to_a_deployment(Style::Plain, 2, 2.into(), "never");
    world.set_image("v2");
    world.run_to_rest();
    world.patch(Kind::Rollout, "app", json!({"metadata": {"annotations": {"rollweir.io/undrained-workload": null}}}));
    world.patch_spec(json!({"workloadRef": {"scaleDown": "onsuccess"}}));
    world.run_to_rest();
    assert_eq!((world.deployment_size(), world.has_warned("WorkloadNotDrained")), (Some(2), true));
}

#[test]
fn a_deployment_keeps_its_traffic_while_the_rollout_has_no_replicas() {
    for style in [Style::PlainWithServices, Style::Services, Style::BlueGreen] {
        let mut world = referring_to_a_deployment(style, 6, Value::Null, "onsuccess");
        let service = style.services()[0];
        assert_eq!(world.cluster.selected_by(service), "", "{}", world.report());
        world.patch_spec(json!({"replicas": 6}));
        world.run_to_rest();
        assert_eq!((world.deployment_size(), world.cluster.selected_by(service).is_empty()), (Some(0), false));
    }
}

#[test]
fn a_canary_that_is_created_paused_makes_no_pods() {
    let mut story = Story::calm(Style::Plain, 2, json!({}));
    story.spec["paused"] = true.into();
    let mut world = World::new(story, 1);
    world.deploy();
    world.run_seconds(10);
    assert_eq!(world.cluster.pods().count(), 0);
}

#[test]
fn each_pod_that_comes_back_or_is_restarted_puts_off_the_deadline() {
    for restarts in [false, true] {
        let mut world = deployed(Story::calm(Style::Plain, 6, json!({"maxUnavailable": 2})), 1);
        world.patch_spec(json!({"progressDeadlineSeconds": 12}));
        world.run_to_rest();
        let pods = |world: &World| world.cluster.pods().cloned().collect::<Vec<_>>();
        let set_all = |world: &mut World, is_ready| {
            pods(world).iter().for_each(|pod| world.set_ready(&pod.metadata.name, is_ready));
        };
        world.pods_start_by_hand = true;
        if restarts {
            world.patch_spec(json!({"restartAt": world.now}));
        } else {
            set_all(&mut world, false);
        }
        for _ in 0..6 {
            world.run_seconds(10);
            assert_ne!(world.cluster.rollout().status.phase, Some(Phase::Degraded), "{}", world.report());
            let next = pods(&world).into_iter().find(|pod| !pod.is_ready() && !pod.metadata.is_deleting()).unwrap();
            world.set_ready(&next.metadata.name, true);
        }
    }
}

#[test]
fn a_paused_rollout_at_rest_follows_its_replicas_and_one_in_mid_update_does_not() {
    for style in [Style::Plain, Style::Services, Style::BlueGreen] {
        let mut world = deployed(Story::calm(style, 2, json!({})), 1);
        for replicas in [4, 1] {
            world.patch_spec(json!({"paused": true, "replicas": replicas}));
            world.run_to_rest();
            assert_eq!((world.sizes(), &world.violation), (vec![replicas], &None));
        }
    }
    let mut world = paused_at_20(Style::Plain);
    world.patch_spec(json!({"paused": true, "replicas": 10}));
    world.run_to_rest();
    assert_eq!(world.sizes(), [4, 1]);
}

#[test]
fn a_canary_that_was_paused_before_its_image_changed_follows_its_replicas() {
    for style in [Style::Plain, Style::Services] {
        let mut world = deployed(Story::calm(style, 2, json!({"steps": [{"setWeight": 50}, {"pause": {}}]})), 1);
        world.patch_spec(json!({"paused": true}));
        world.set_image("v2");
        for replicas in [2, 4, 1] {
            world.patch_spec(json!({"replicas": replicas}));
            world.run_to_rest();
            assert_eq!((world.sizes(), &world.violation), (vec![replicas, 0], &None));
        }
    }
}

#[test]
fn routing_that_names_no_router_runs_with_a_warning() {
    let routing = json!({"trafficRouting": {}, "steps": [{"setWeight": 50}, {"pause": {}}]});
    let mut world = deployed(Story::calm(Style::PlainWithServices, 2, routing), 1);
    // The referee would hold it to the limits of a canary without routing.
    world.story.style = Style::Services;
    world.events.clear();
    world.set_image("v2");
    world.run_seconds(1);
    assert!(world.has_warned("NoTrafficRouter"));
}

#[test]
fn an_autoscaler_can_be_shown_the_stable_pods_alone() {
    let annotate = |world: &mut World, value: &str| {
        world.patch(Kind::Rollout, "app", json!({"metadata": {"annotations": {"rollweir.io/autoscale": value}}}));
        world.run_to_rest();
        world.cluster.rollout().status.clone()
    };
    let mut world = deployed(Story::calm(Style::Services, 3, json!({"steps": [{"setWeight": 65}, {"pause": {}}]})), 1);
    world.set_image("v2");
    let status = annotate(&mut world, "all");
    assert_eq!((status.hpa_replicas, &*status.selector), (5, "app=app"));
    let status = annotate(&mut world, "stable");
    assert_eq!((status.hpa_replicas, status.replicas), (3, 5));
    assert_eq!(status.selector, format!("app=app,rollouts-pod-template-hash={}", status.stable_rs));
    assert!(annotate(&mut world, "canary").message.ends_with("must be stable or all"));
    assert!(annotate(&mut paused_at_20(Style::Plain), "stable").message.contains("needs trafficRouting"));
}
