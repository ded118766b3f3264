//! An abort acts from any state.

use std::time::Duration;

use rollweir_api::{ConditionType, Phase};
use rollweir_engine::plan::Kind;
use rollweir_engine::traffic::Verdict;
use serde_json::json;

use super::{deployed, paused_at_20};
use crate::story::{Story, Style, analysis};

#[test]
fn an_abort_moves_the_weight_before_anything_else() {
    let mut world = paused_at_20(Style::Subsets);
    world.patch_status(json!({"abort": true}));
    world.run_for(Duration::from_millis(20));
    assert_eq!(world.router.live.canary.weight, 0, "{}", world.report());
}

#[test]
fn a_dead_plugin_is_named_and_an_abort_still_leaves_the_canary() {
    let mut world = paused_at_20(Style::Services);
    world.router.outage = Some(Verdict::Unavailable("plugin fake is unavailable: it crashed".into()));
    world.notify();
    world.run_seconds(4);
    assert!(world.requests.is_empty());
    world.run_seconds(2);
    assert_eq!(world.condition(ConditionType::Waiting), "plugin fake is unavailable: it crashed");

    world.patch_status(json!({"abort": true}));
    world.run_seconds(120);
    assert_eq!(world.cluster.selected_by("canary"), world.cluster.selected_by("stable"));
    assert_eq!((world.sizes(), &world.cluster.rollout().status.phase), (vec![5, 1], &Some(Phase::Degraded)));
    world.end_outage();
    world.run_to_rest();
    assert_eq!((world.sizes(), world.condition(ConditionType::Waiting)), (vec![5, 0], String::new()));
}

#[test]
fn an_abort_after_a_restart_does_not_wait_for_a_gateway_that_never_acknowledges() {
    let mut world = paused_at_20(Style::Subsets);
    world.story.router_verifies = true;
    world.router.is_deaf = true;
    world.router.live = Default::default();
    world.restart_controller();
    world.run_seconds(10);
    world.patch_status(json!({"abort": true}));
    world.run_seconds(120);
    assert_eq!((world.router.written.canary.weight, world.sizes()), (0, vec![5, 1]));
}

#[test]
fn a_dynamic_abort_trades_pods_back_along_the_steps() {
    let steps = json!([{"setWeight": 20}, {"setWeight": 50}, {"setWeight": 80}, {"pause": {}}]);
    let mut world = deployed(Story::calm(Style::Services, 10, json!({"steps": steps, "dynamicStableScale": true})), 1);
    world.set_image("v2");
    world.run_to_rest();
    world.patch_status(json!({"abort": true}));
    let mut sizes = vec![world.sizes()];
    for _ in 0..60_000 {
        world.run_for(Duration::from_millis(1));
        sizes.extend(Some(world.sizes()).filter(|now| sizes.last() != Some(now)));
    }
    assert_eq!(sizes, [[2, 8], [5, 8], [5, 5], [8, 5], [8, 2], [10, 2], [10, 0]]);
}

#[test]
fn a_failed_analysis_aborts_although_the_spec_is_invalid() {
    let strategy = json!({"steps": [{"setWeight": 20}, {"analysis": analysis()}]});
    let mut world = deployed(Story::calm(Style::Subsets, 5, strategy), 1);
    world.set_image("v2");
    while world.cluster.runs().next().is_none() {
        world.run_for(Duration::from_millis(100));
    }
    world.patch_spec(json!({"minReadySeconds": -1}));
    let run = world.cluster.runs().next().unwrap().metadata.name.clone();
    world.patch(Kind::AnalysisRun, &run, json!({"status": {"phase": "Failed"}}));
    world.run_to_rest();
    assert_eq!((world.sizes(), world.router.live.canary.weight), (vec![5, 0], 0));
    assert!(world.condition(ConditionType::Progressing).ends_with("has failed"));
}

#[test]
fn an_abort_acts_although_the_spec_is_invalid() {
    let mut world = paused_at_20(Style::Services);
    world.patch_spec(json!({"strategy": {"canary": {"steps": [{"setWeight": 150}]}}}));
    world.run_to_rest();
    assert_eq!((world.sizes(), world.router.live.canary.weight), (vec![5, 1], 20));
    world.patch_status(json!({"abort": true}));
    world.run_to_rest();
    assert_eq!((world.sizes(), world.router.live.canary.weight), (vec![5, 0], 0));
}

#[test]
fn an_abort_given_before_the_update_is_announced_applies_to_it() {
    let mut world = deployed(Story::calm(Style::Plain, 4, json!({"steps": [{"setWeight": 50}]})), 1);
    world.set_image("v2");
    world.patch_status(json!({"abort": true}));
    world.run_to_rest();
    assert_eq!((world.sizes(), world.cluster.rollout().status.abort), (vec![4, 0], true));
}

#[test]
fn the_last_command_given_while_the_spec_is_invalid_is_the_one_that_counts() {
    for (commands, sizes) in [(&["abort", "promoteFull"][..], [0, 5]), (&["abort", "promoteFull", "abort"], [5, 0])] {
        let mut world = paused_at_20(Style::Services);
        world.patch_spec(json!({"minReadySeconds": -1}));
        for command in commands {
            world.patch_status(json!({*command: true}));
            world.run_to_rest();
        }
        world.patch_spec(json!({"minReadySeconds": null}));
        world.run_to_rest();
        assert_eq!((world.sizes(), &world.violation), (sizes.to_vec(), &None));
    }
}

#[test]
fn an_abort_leaves_the_canary_and_keeps_its_pods_when_an_edit_has_broken_the_routing() {
    for edit in [json!({"canaryService": "mistyped"}), json!({"trafficRouting": null, "scaleDownDelaySeconds": 1})] {
        let mut world = paused_at_20(Style::Services);
        world.router.outage = Some(Verdict::Blocked("no such backend".into()));
        world.patch_spec(json!({"strategy": {"canary": edit}}));
        world.run_seconds(10);
        world.patch_status(json!({"abort": true}));
        world.run_seconds(120);
        assert_eq!(world.cluster.selected_by("canary"), world.cluster.selected_by("stable"), "{}", world.report());
        assert_eq!((world.sizes(), &world.violation), (vec![5, 1], &None));
    }
}

#[test]
fn an_abort_after_a_restart_reaches_one_router_while_another_is_down() {
    let mut world = paused_at_20(Style::Subsets);
    world.router.dead_neighbour = Some("other");
    world.patch_spec(json!({"strategy": {"canary": {"trafficRouting": {"plugins": {"other": {}}}}}}));
    world.restart_controller();
    world.run_seconds(10);
    world.patch_status(json!({"abort": true}));
    world.run_seconds(120);
    assert_eq!((world.router.live.canary.weight, world.sizes()), (0, vec![5, 1]));
}
