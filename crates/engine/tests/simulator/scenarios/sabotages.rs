//! Each script breaks no rule as it is, and breaks one under a sabotage.

use serde_json::{Value, json};

use super::deployed;
use crate::sabotage::Sabotage::{self, *};
use crate::story::{Story, Style, analysis};
use crate::world::World;

const HALF_IS_ENOUGH: Sabotage =
    Misreads(r#"{"strategy": {"canary": {"replicaProgressThreshold": {"type": "Percent", "value": 50}}}}"#);

fn check(story: Story, before: impl Fn(&mut World), sabotage: Sabotage, after: impl Fn(&mut World), breach: &str) {
    for sabotage in [None, Some(sabotage)] {
        let mut world = deployed(story.clone(), 1);
        before(&mut world);
        assert_eq!(world.violation, None, "{}", world.report());
        world.controller.sabotage = sabotage;
        after(&mut world);
        world.run_seconds(20);
        let is_as_expected = world.violation.as_ref().map(|it| it.contains(breach)) == sabotage.map(|_| true);
        assert!(is_as_expected, "{}\n{sabotage:?} gave {:?}", world.report(), world.violation);
    }
}

fn routed(strategy: Value) -> Story {
    Story::calm(Style::Services, 20, strategy)
}

fn half_way() -> Story {
    routed(json!({"steps": [{"setWeight": 50}, {"pause": {}}]}))
}

fn nothing(_: &mut World) {}

fn update(world: &mut World) {
    world.set_image("v2");
    world.run_seconds(20);
}

fn fail_analysis(world: &mut World) {
    world.set_image("v2");
    world.run_until_it(|world| world.cluster.runs().next().is_some());
    let run = world.cluster.runs().next().unwrap().metadata.name.clone();
    world.patch(rollweir_engine::plan::Kind::AnalysisRun, &run, json!({"status": {"phase": "Failed"}}));
    world.run_to_rest();
    world.patch_status(json!({"abort": false}));
    world.run_to_rest();
}

#[test]
fn a_fixed_size_counts_only_while_its_step_is_in_force() {
    let steps = json!([{"setWeight": 50}, {"pause": {}}, {"setCanaryScale": {"replicas": 1}}]);
    check(routed(json!({"steps": steps})), nothing, HALF_IS_ENOUGH, update, "got weight");
}

#[test]
fn a_threshold_counts_with_its_value() {
    let mut story = half_way();
    story.spec["strategy"]["canary"]["replicaProgressThreshold"] = json!({"type": "Percent", "value": 100});
    check(story, nothing, HALF_IS_ENOUGH, update, "got weight");
}

#[test]
fn a_weight_needs_the_minimum_of_pods() {
    let story = routed(json!({"steps": [{"setWeight": 5}, {"pause": {}}], "minPodsPerReplicaSet": 3}));
    let sabotage = Misreads(r#"{"strategy": {"canary": {"minPodsPerReplicaSet": null}}}"#);
    check(story, nothing, sabotage, update, "got weight");
}

#[test]
fn an_old_fault_of_a_pod_excuses_no_early_switch() {
    let flap = |world: &mut World| {
        world.break_pods();
        world.run_seconds(60);
    };
    check(routed(json!({})), flap, HALF_IS_ENOUGH, update, "got weight");
}

#[test]
fn an_old_failed_run_is_no_abort() {
    let steps = json!([{"analysis": analysis()}, {"setWeight": 50}, {"pause": {}}, {"setWeight": 5}, {"pause": {}}]);
    let story = routed(json!({"steps": steps}));
    check(story.clone(), fail_analysis, AbortsAgain, World::promote, "a retry was lost");
    let lose_pods = |world: &mut World| {
        fail_analysis(world);
        let stable = world.cluster.rollout().status.stable_rs.clone();
        world.lose_pods(&stable, 8);
        world.run_seconds(20);
    };
    check(story, lose_pods, HALF_IS_ENOUGH, World::promote, "got weight");
}

#[test]
fn a_progress_deadline_that_has_not_passed_is_no_abort() {
    let mut story = half_way();
    story.spec["progressDeadlineAbort"] = true.into();
    check(story, update, AbortsAgain, World::promote, "a retry was lost");
}

#[test]
fn a_write_that_changes_the_hash_is_judged() {
    let abort_before_the_status = |world: &mut World| {
        world.unanswered = Some("patch the status".into());
        update(world);
        world.patch_status(json!({"abort": true}));
        world.unanswered = None;
    };
    check(half_way(), nothing, NewHashDropsAbort, abort_before_the_status, "an abort was lost");
    let gated = routed(json!({"steps": [{"analysis": analysis()}, {"pause": {}}]}));
    check(gated, nothing, NewHashSkipsStep, update, "a gate opened");
}

#[test]
fn a_rollback_beyond_the_window_takes_its_gates() {
    let mut story = Story::calm(Style::BlueGreen, 2, json!({"prePromotionAnalysis": analysis()}));
    story.spec["rollbackWindow"] = json!({"revisions": 1});
    let go_on = |world: &mut World| {
        for image in ["v2", "v3"] {
            world.set_image(image);
            world.run_to_rest();
        }
    };
    let sabotage = Misreads(r#"{"rollbackWindow": {"revisions": 9}}"#);
    check(story, go_on, sabotage, |world| world.set_image("v1"), "a gate opened");
}

#[test]
fn a_rollback_after_the_delay_takes_its_gates() {
    let story = Story::calm(Style::BlueGreen, 2, json!({"prePromotionAnalysis": analysis()}));
    let go_back = |world: &mut World| {
        world.run_seconds(60);
        world.set_image("v1");
    };
    check(story, update, DeadlinesNeverPass, go_back, "a gate opened");
}

#[test]
fn pods_stay_for_the_delay_of_the_spec() {
    let sabotage = Misreads(r#"{"strategy": {"canary": {"scaleDownDelaySeconds": 6}}}"#);
    check(routed(json!({})), nothing, sabotage, update, "its delay");
}

#[test]
fn aborted_pods_stay_for_the_delay_of_the_spec() {
    let sabotage = Misreads(r#"{"strategy": {"canary": {"abortScaleDownDelaySeconds": 6}}}"#);
    check(half_way(), update, sabotage, |world| world.patch_status(json!({"abort": true})), "its delay");
}

#[test]
fn pods_within_the_revision_limit_stay() {
    let story = Story::calm(Style::BlueGreen, 2, json!({"scaleDownDelayRevisionLimit": 1}));
    let sabotage = Misreads(r#"{"strategy": {"blueGreen": {"scaleDownDelayRevisionLimit": 0}}}"#);
    check(story, nothing, sabotage, update, "its delay");
}

#[test]
fn sizes_are_judged_at_every_pause() {
    let pause = |world: &mut World| {
        update(world);
        world.judge_pause();
    };
    let plain = Story::calm(Style::Plain, 10, json!({"steps": [{"setWeight": 50}, {"pause": {}}]}));
    let sabotage = Misreads(r#"{"strategy": {"canary": {"steps": [{"setWeight": 20}, {"pause": {}}]}}}"#);
    check(plain, nothing, sabotage, pause, "paused with");
    let previewed = Story::calm(Style::BlueGreen, 4, json!({"autoPromotionEnabled": false, "previewReplicaCount": 1}));
    let sabotage = Misreads(r#"{"strategy": {"blueGreen": {"previewReplicaCount": 3}}}"#);
    check(previewed, nothing, sabotage, pause, "paused with");
}

#[test]
fn after_a_crash_a_silent_router_may_get_only_the_stored_weight() {
    check(Story { router_observes: false, ..half_way() }, update, MisremembersWeight, World::crash, "got weight");
}
