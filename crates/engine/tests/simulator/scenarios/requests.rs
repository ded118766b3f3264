//! What an update costs, and what a wait for budget may not cost.

use std::time::Duration;

use rollweir_api::{ConditionType, Phase};
use serde_json::json;

use super::{deployed, paused_at_20};
use crate::story::{Story, Style, containers};

#[test]
fn the_reference_update_stays_within_its_requests() {
    let steps =
        json!([{"setWeight": 20}, {"pause": {"duration": "2s"}}, {"setWeight": 50}, {"pause": {"duration": "2s"}}]);
    for style in [Style::Services, Style::Subsets] {
        for (backlog, limit) in [(true, 17), (false, 26)] {
            for seed in 0..10 {
                let story = Story::calm(style, 5, json!({"steps": steps, "scaleDownDelaySeconds": 1}));
                let mut world = deployed(Story { backlog, ..story }, seed);
                world.set_image("v2");
                world.run_to_rest();
                assert_eq!((world.sizes(), &world.violation), (vec![0, 5], &None));
                assert!(world.requests.len() <= limit, "{} requests\n{}", world.requests.len(), world.report());
            }
        }
    }
}

#[test]
fn a_wait_for_the_budget_of_a_plugin_is_named_unless_that_adds_to_a_backlog() {
    for backlog in [false, true] {
        let mut world = paused_at_20(Style::Subsets);
        world.story.backlog = backlog;
        world.router.is_frozen = true;
        world.notify();
        world.run_seconds(1);
        world.controller.memory.set_router_note("fake", Some("plugin fake waits for budget".into()));
        world.run_seconds(20);
        assert_eq!(world.condition(ConditionType::Waiting), if backlog { "" } else { "plugin fake waits for budget" });
    }
}

#[test]
fn a_restart_writes_nothing_for_a_rollout_that_has_never_had_a_pod() {
    for style in [Style::Subsets, Style::Services, Style::PingPong, Style::BlueGreen] {
        for (replicas, image) in [(0, "v1"), (2, "never-ready")] {
            let mut story = Story::calm(style, replicas, json!({}));
            story.spec["template"]["spec"]["containers"] = containers(image);
            let mut world = deployed(story, 1);
            world.judge_rest();
            assert_eq!(world.violation, None, "{}", world.report());
        }
    }
}

#[test]
fn time_spent_waiting_for_budget_does_not_count_towards_the_deadline() {
    let mut world = deployed(Story::calm(Style::Plain, 2, json!({})), 1);
    world.patch_spec(json!({"progressDeadlineSeconds": 20}));
    world.set_image("never-ready");
    world.run_seconds(5);
    world.controller.memory.waited_for_budget(Duration::from_secs(30));
    world.run_seconds(40);
    assert_eq!(world.cluster.rollout().status.phase, Some(Phase::Progressing));
    assert!(world.condition(ConditionType::Waiting).starts_with("pods of ReplicaSet"));
    world.run_seconds(10);
    assert_eq!(world.cluster.rollout().status.phase, Some(Phase::Degraded));
}

#[test]
fn a_wait_for_pods_is_named_after_five_seconds_even_under_a_backlog() {
    let mut world = deployed(Story { backlog: true, ..Story::calm(Style::Plain, 2, json!({})) }, 1);
    world.set_image("never-ready");
    world.run_seconds(4);
    assert!(world.condition(ConditionType::Waiting).starts_with("waiting for its turn"));
    world.run_seconds(2);
    assert!(world.condition(ConditionType::Waiting).starts_with("pods of ReplicaSet"));
}

#[test]
fn under_a_backlog_the_first_request_of_an_update_says_that_it_waits() {
    for style in [Style::Plain, Style::Services, Style::BlueGreen] {
        let mut world = deployed(Story { backlog: true, ..Story::calm(style, 2, json!({})) }, 1);
        world.set_image("v2");
        world.run_until_it(|world| !world.requests.is_empty());
        let rollout = world.cluster.rollout();
        assert_eq!(world.requests[0], "patch the status of Rollout app");
        assert_eq!(rollout.status.observed_generation, rollout.metadata.generation.to_string());
        assert!(rollout.status.message.contains("waiting for its turn"), "{}", rollout.status.message);
        world.run_to_rest();
        assert_eq!((&*world.condition(ConditionType::Waiting), &world.violation), ("", &None));
    }
}

#[test]
fn an_edit_is_acknowledged_first_even_if_the_backlog_forms_after_it_was_planned() {
    let mut world = deployed(Story::calm(Style::Services, 2, json!({})), 1);
    let acknowledges = |world: &crate::world::World| {
        let snapshot = rollweir_engine::rollout::Snapshot { backlog: false, ..world.snapshot() };
        rollweir_engine::rollout::plan(&snapshot, &mut Default::default(), world.now).acknowledges
    };
    assert!(!acknowledges(&world));
    world.set_image("v2");
    world.run_until_it(|world| !world.requests.is_empty());
    assert!(acknowledges(&world));
}

#[test]
fn a_pause_that_has_ended_ahead_of_the_status_stays_ended_through_a_crash_and_a_promotion() {
    let steps = json!({"steps": [{"setWeight": 20}, {"pause": {"duration": 10}}, {"setWeight": 60}, {"pause": {}}]});
    for is_promoted in [false, true] {
        let mut world = deployed(Story { backlog: true, ..Story::calm(Style::Services, 5, steps.clone()) }, 1);
        world.set_image("v2");
        world.run_until_it(|world| world.sizes() == [5, 3]);
        assert_eq!(world.cluster.rollout().status.current_step_index, Some(1));
        world.requests.clear();
        if is_promoted {
            world.promote()
        } else {
            world.crash()
        }
        world.run_to_rest();
        assert!(world.requests.iter().all(|it| !it.contains("ReplicaSet")), "{}", world.report());
        assert_eq!((world.cluster.rollout().status.current_step_index, &world.violation), (Some(3), &None));
    }
}

#[test]
fn a_backlog_merges_writes_but_not_what_they_tell_of() {
    let (pause, analysis) = (json!({"pause": {"duration": "2s"}}), json!({"analysis": crate::story::analysis()}));
    let weight = |weight: i32| json!({"setWeight": weight});
    let steps = json!([weight(20), pause, weight(50), pause, pause, analysis, weight(80), pause]);
    for style in [Style::Plain, Style::Services, Style::Subsets] {
        let [calm, crowded] = [false, true].map(|backlog| {
            let mut world = deployed(Story { backlog, ..Story::calm(style, 5, json!({"steps": steps})) }, 1);
            world.events.clear();
            world.set_image("v2");
            world.run_to_rest();
            let mut told = Vec::from_iter(world.events.iter().map(|event| event.reason.to_string()));
            told.sort();
            told
        });
        assert_eq!(calm, crowded, "{style:?}");
        assert_eq!(calm.iter().filter(|reason| *reason == "RolloutPaused").count(), 4, "{style:?}");
    }
}
