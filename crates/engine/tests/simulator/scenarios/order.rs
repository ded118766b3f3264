//! Which update an abort is meant for, when the controller finds it beside a new template.

use std::time::Duration;

use rollweir_api::Phase;
use rollweir_engine::plan::Kind;
use serde_json::json;

use super::{deployed, paused_at_20};
use crate::story::{Story, Style, analysis};
use crate::world::World;

impl World {
    /// Puts on record that the last edit and the abort came these many seconds from now.
    fn record_times(&mut self, edit: u64, abort: u64) {
        let entry = |seconds, fields| json!({"time": self.now + Duration::from_secs(seconds), "fieldsV1": fields});
        let entries =
            [entry(edit, json!({"f:spec": {"f:template": {}}})), entry(abort, json!({"f:status": {"f:abort": {}}}))];
        self.patch(Kind::Rollout, "app", json!({"metadata": {"managedFields": entries}}));
    }

    fn rests_aborted(&mut self) -> bool {
        self.run_to_rest();
        let status = &self.cluster.rollout().status;
        assert_eq!(status.phase, Some(if status.abort { Phase::Degraded } else { Phase::Paused }));
        status.abort
    }
}

#[test]
fn with_no_leader_an_abort_holds_unless_it_is_known_to_have_come_first() {
    // The times of the edit and the abort, how many edits there were, and whether the abort holds.
    for (times, edits, holds) in [
        (Some((1, 2)), 1, true),
        (Some((2, 2)), 1, true),
        (None, 1, true),
        (Some((2, 1)), 2, true),
        (Some((2, 1)), 1, false),
    ] {
        let mut world = paused_at_20(Style::Services);
        (3..3 + edits).for_each(|version| world.set_image(&format!("v{version}")));
        world.patch_status(json!({"abort": true}));
        times.into_iter().for_each(|(edit, abort)| world.record_times(edit, abort));
        world.restart_controller();
        assert_eq!(world.rests_aborted(), holds, "{times:?} after {edits} edits\n{}", world.report());
    }
}

#[test]
fn an_abort_that_has_been_acted_on_ends_with_its_update_unless_it_is_given_anew() {
    for is_given_anew in [false, true] {
        let mut world = paused_at_20(Style::Services);
        world.patch_status(json!({"abort": true}));
        world.run_to_rest();
        world.set_image("v3");
        if is_given_anew {
            world.record_times(1, 2);
        }
        world.restart_controller();
        assert_eq!(world.rests_aborted(), is_given_anew);
    }
}

#[test]
fn an_abort_of_a_template_that_is_held_as_invalid_outlasts_the_hold() {
    let mut world = paused_at_20(Style::Plain);
    world.set_image("v3");
    world.patch_spec(json!({"strategy": {"canary": {"stableService": "late"}}}));
    world.patch_status(json!({"abort": true}));
    world.record_times(0, 1);
    world.controller.is_up = false;
    world.run_seconds(5);
    world.restart_controller();
    world.run_to_rest();
    world.create(Kind::Service, "late", json!({"selector": {"app": "app"}}));
    assert!(world.rests_aborted());
}

#[test]
fn an_abort_that_was_taken_back_does_not_pass_an_older_failure_on_to_a_held_template() {
    let strategy = json!({"steps": [{"pause": {}}, {"analysis": analysis()}]});
    let mut world = deployed(Story::calm(Style::Plain, 5, strategy), 1);
    world.set_image("v2");
    world.run_to_rest();
    world.promote();
    world.run_until_it(|world| world.cluster.runs().next().is_some());
    world.set_image("v3");
    world.patch_spec(json!({"minReadySeconds": -1}));
    world.run_seconds(1);
    world.patch_status(json!({"abort": true}));
    world.patch_status(json!({"abort": false}));
    let run = world.cluster.runs().next().unwrap().metadata.name.clone();
    world.patch(Kind::AnalysisRun, &run, json!({"status": {"phase": "Failed"}}));
    assert!(world.rests_aborted());
    world.patch_spec(json!({"minReadySeconds": null}));
    assert_eq!((world.rests_aborted(), &world.violation), (false, &None), "{}", world.report());
}

#[test]
fn an_abort_does_not_wait_for_the_router_of_a_new_template() {
    let mut world = paused_at_20(Style::Services);
    world.router.is_frozen = true;
    world.restart_controller();
    world.set_image("v3");
    world.patch_status(json!({"abort": true}));
    world.run_for(Duration::from_millis(50));
    assert_eq!(world.cluster.selected_by("canary"), world.cluster.selected_by("stable"), "{}", world.report());
}

#[test]
fn an_abort_with_no_update_under_way_is_cleared() {
    for style in [Style::Plain, Style::Services, Style::BlueGreen] {
        let mut world = deployed(Story::calm(style, 2, json!({})), 1);
        world.patch_status(json!({"abort": true}));
        world.run_to_rest();
        let status = &world.cluster.rollout().status;
        assert_eq!((status.abort, &status.phase, world.requests.len()), (false, &Some(Phase::Healthy), 1));
    }
}

#[test]
fn an_abort_leaves_the_canary_although_no_strategy_can_be_read() {
    let mut world = paused_at_20(Style::Services);
    world.patch_spec(json!({"strategy": {"canary": null}}));
    world.patch_status(json!({"abort": true}));
    world.run_to_rest();
    assert_eq!(world.cluster.selected_by("canary"), world.cluster.selected_by("stable"), "{}", world.report());
}

#[test]
fn an_abort_of_a_workload_edit_that_is_held_outlasts_the_hold() {
    let mut story = Story::calm(Style::Plain, 5, json!({"steps": [{"setWeight": 20}, {"pause": {}}]}));
    story.spec["workloadRef"] = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "app"});
    let mut world = deployed(story, 1);
    world.set_image("v2");
    world.run_to_rest();
    world.patch_spec(json!({"minReadySeconds": -1}));
    world.set_image("v3");
    world.run_to_rest();
    world.patch_status(json!({"abort": true}));
    world.run_to_rest();
    world.patch_spec(json!({"minReadySeconds": null}));
    assert!(world.rests_aborted());
}

#[test]
fn a_full_promotion_of_a_template_that_is_held_as_invalid_outlasts_the_hold() {
    let mut world = paused_at_20(Style::Plain);
    world.set_image("v3");
    world.patch_spec(json!({"strategy": {"canary": {"stableService": "late"}}}));
    world.run_to_rest();
    world.patch_status(json!({"promoteFull": true}));
    world.create(Kind::Service, "late", json!({"selector": {"app": "app"}}));
    world.run_to_rest();
    assert_eq!((world.sizes(), &world.violation), (vec![0, 0, 5], &None));
}
